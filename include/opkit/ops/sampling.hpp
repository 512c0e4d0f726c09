// Ops that sample an image at places which are data, and that make such places.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/opsets.hpp"
#include "opkit/ops/rules/sizes.hpp"

namespace opkit::ops {

/// Each point of `grid` lists its coordinates from the last axis to the first; -1 and 1 are the image's ends.
struct GridSample final {
  static constexpr std::string_view name = "GridSample";
  enum Input : std::uint8_t { X, grid };

  /// `bilinear` and `bicubic`, the names before opset 20, are read as `linear` and `cubic`.
  enum class Mode : std::uint8_t { linear, nearest, cubic, bilinear, bicubic };
  static constexpr std::array<std::string_view, 5> modes{"linear", "nearest", "cubic", "bilinear", "bicubic"};

  enum class PaddingMode : std::uint8_t { zeros, border, reflection };
  static constexpr std::array<std::string_view, 3> padding_modes{"zeros", "border", "reflection"};

  Mode mode = Mode::linear;
  PaddingMode padding_mode = PaddingMode::zeros;
  bool align_corners = false;  ///< Whether the ends are the centres of the outer pixels, or their edges.

  void describe(Schema& s) {
    s.since(16);
    const TypeVar t = s.type(classic).since(22, bf16);
    s.input("X", t);
    s.input("grid", s.type(floats).since(22, bf16));
    s.output("Y", t);
    s.choice("mode", mode, modes);
    s.choice("padding_mode", padding_mode, padding_modes);
    s.attribute("align_corners", align_corners);
  }

  Status upgrade(const SourceNode& written, Builder& b) {
    if (written.opset >= 20) return {};
    OPKIT_TRY(expect_rank(b, X, 4));
    if (mode == Mode::bilinear) mode = Mode::linear;
    if (mode == Mode::bicubic) mode = Mode::cubic;
    OPKIT_TRY(expect_choice_since(written, "mode", "linear", 20));
    return expect_choice_since(written, "mode", "cubic", 20);
  }

  Status infer(InferContext& ctx) const {
    if (mode == Mode::bilinear || mode == Mode::bicubic)
      return invalid("attribute mode is \"{}\", which opset 20 renamed", modes[static_cast<std::size_t>(mode)]);
    const Type& x = ctx.input(X);
    const Type& points = ctx.input(grid);
    OPKIT_TRY(expect_rank_at_least(ctx, X, 3));
    OPKIT_TRY(expect_rank(ctx, grid, x.rank()));
    OPKIT_TRY(ctx.match(points.dim(-1), x.rank() - 2, "the number of coordinates").status());
    OPKIT_TRY_ASSIGN(const Dim batch, ctx.match(points.dim(0), x.dim(0), "the grid's batch size"));
    for (const Dim size : x.dims.from(2))
      OPKIT_TRY(ctx.require(at_least(size, 1), "the image {} has no pixels", x));
    Dims result{batch, x.dim(1)};
    result.append(points.dims.between(1, x.rank() - 1));
    return ctx.set_shape(0, result);
  }
};

/// The grid that makes `GridSample` apply an affine map to images of the shape `size`.
struct AffineGrid final {
  static constexpr std::string_view name = "AffineGrid";
  enum Input : std::uint8_t { theta, size };

  bool align_corners = false;

  void describe(Schema& s) {
    s.since(20);
    const TypeVar t = s.type(floats | bf16);
    s.input("theta", t);
    s.input("size", i64);
    s.output("grid", t);
    s.attribute("align_corners", align_corners);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, theta, 3));
    const Type& matrices = ctx.input(theta);
    const Dim listed = ctx.input(size).size();
    const std::optional<std::int64_t> axes = (listed.is_known() ? listed - 2 : matrices.dim(1)).known();
    if (!axes) return {};
    if (*axes != 2 && *axes != 3) return invalid("it has {} spatial axes, expected 2 or 3", *axes);
    OPKIT_TRY_ASSIGN(const Dims image, read_list(ctx, size, *axes + 2));
    OPKIT_TRY(expect_shape(ctx, theta, {image[0], *axes, *axes + 1}));

    Dims result{image[0].is_known() ? image[0] : matrices.dim(0)};
    result.append(image.from(2));
    result.push_back(*axes);
    return ctx.set_shape(0, result);
  }
};

using samplers = registry<GridSample, AffineGrid>;

}  // namespace opkit::ops
