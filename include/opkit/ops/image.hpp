// Ops that make an image: from its blocks, or from an encoded file.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/window.hpp"

namespace opkit::ops {

/// Adds each column of `[batch, channels * block size, blocks]` into the place of its block in the image.
struct Col2Im final {
  static constexpr std::string_view name = "Col2Im";
  enum Input : std::uint8_t { input, image_shape, block_shape };

  Ints strides{};
  Ints dilations{};
  Ints pads{};

  void describe(Schema& s) {
    s.since(18);
    const TypeVar t = movable_types(s);
    s.input("input", t);
    s.input("image_shape", i64);
    s.input("block_shape", i64);
    s.output("output", t);
    s.attribute("strides", strides);
    s.attribute("dilations", dilations);
    s.attribute("pads", pads);
  }

  /// The blocks are the windows of a convolution over the output.
  Result<WindowAxes> axes(Span<Dim> output, Span<Dim> block) const {
    return Blocks{{.strides = strides, .dilations = dilations, .pads = pads}}.axes(output, block);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, input, 3));
    const Type& columns = ctx.input(input);
    const std::optional<Dims> image = ctx.dims(image_shape);
    if (!image) return {};
    if (image->empty()) return invalid("image_shape is empty");
    OPKIT_TRY_ASSIGN(const Dims block, read_list(ctx, block_shape, image->size()));
    for (const Dim size : block)
      OPKIT_TRY(ctx.require(at_least(size, 1), "block_shape is {}, expected positive sizes", block));
    constexpr std::string_view misfit = "{} does not hold the blocks of {} in an image of {}";
    const Dim cells = product(block);
    OPKIT_TRY(ctx.require(equals(modulo(columns.dim(1), cells), 0), misfit, columns, block, *image));

    Dims result{columns.dim(0), floor_divide(columns.dim(1), cells)};
    result.append(*image);
    OPKIT_TRY_ASSIGN(const WindowAxes windows, axes(result, block));
    Dim count = 1;
    for (const WindowAxis& axis : windows) count *= max(axis.output, 0);
    if (to_ints(*image) && to_ints(block) && !count.is_valid()) return invalid(misfit, columns, block, *image);
    OPKIT_TRY(ctx.require(equals(columns.dim(2), count), misfit, columns, block, *image));
    return ctx.set_shape(0, result);
  }

 private:
  struct Blocks : Window {
    Result<WindowAxes> axes(Span<Dim> output, Span<Dim> block) const {
      OPKIT_TRY(check_lists(block.size()));
      return slide(output, block, false);
    }
  };
};

/// Gives `[height, width, channels]`. opkit has no codecs: to run it, add a kernel with `sizes_outputs`.
struct ImageDecoder final {
  static constexpr std::string_view name = "ImageDecoder";

  enum class PixelFormat : std::uint8_t { RGB, BGR, Grayscale };
  static constexpr std::array<std::string_view, 3> pixel_formats{"RGB", "BGR", "Grayscale"};

  PixelFormat pixel_format = PixelFormat::RGB;

  void describe(Schema& s) {
    s.since(20);
    s.handles_unknown_rank = true;
    s.input("encoded_stream", u8);
    s.output("image", u8);
    s.choice("pixel_format", pixel_format, pixel_formats);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, 0, 1));
    return ctx.set_shape(0, {ctx.fresh_dim(), ctx.fresh_dim(), pixel_format == PixelFormat::Grayscale ? 1 : 3});
  }
};

using image_ops = registry<Col2Im, ImageDecoder>;

}  // namespace opkit::ops
