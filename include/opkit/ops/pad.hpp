// Ops that add to, or crop, the ends of axes.
#pragma once

#include <algorithm>
#include <array>

#include "opkit/core/border.hpp"
#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/opsets.hpp"
#include "opkit/ops/rules/walk.hpp"

namespace opkit::ops {

/// One axis of a padding. Negative amounts crop first, so a border never shows what was cropped.
struct PadExtent {
  std::int64_t skipped = 0;  ///< Input elements that are cropped from the start.
  std::int64_t kept = 0;
  std::int64_t before = 0;  ///< Output elements ahead of the kept ones.

  static PadExtent of(std::int64_t input_size, std::int64_t amount_before, std::int64_t output_size) {
    const std::int64_t cropped = -std::clamp<std::int64_t>(amount_before, -input_size, 0);
    const std::int64_t added = std::clamp<std::int64_t>(amount_before, 0, output_size);
    return {cropped, std::min(input_size - cropped, output_size - added), added};
  }
};

struct Pad final {
  static constexpr std::string_view name = "Pad";
  enum Input : std::uint8_t { data, pads, constant_value, axes };

  using Mode = Border;
  static constexpr std::array<std::string_view, 4> modes{"constant", "reflect", "edge", "wrap"};

  Mode mode = Mode::constant;

  void describe(Schema& s) {
    const TypeVar t = with_newer_types(s.type(floats).since(11, numbers).since(13, classic | bf16), 21);
    s.input("data", t);
    s.input("pads", i64).attribute_before(11).attribute_since(2);
    s.input("constant_value", t).optional().attribute_before(11, "value");
    s.input("axes", indices).optional().since(18);
    s.output("output", t);
    s.choice("mode", mode, modes);
    s.legacy_attribute("paddings").until(2).required();
  }

  Status upgrade(const SourceNode& written, Builder& b) {
    if (const Attribute* paddings = written.attribute("paddings"))
      b.set_input(pads, b.add_ints(paddings->integers));
    return expect_choice_since(written, "mode", "wrap", 19);
  }

  Status infer(InferContext& ctx) const {
    // ONNX Runtime takes an empty value for an absent one, and exporters rely on it.
    if (ctx.has_input(constant_value) && ctx.input(constant_value).size() != 0)
      OPKIT_TRY(expect_one_element(ctx, constant_value));
    Dims result = ctx.input(data).dims;
    const std::optional<Ints> listed = padded_axes(ctx);
    if (!listed) return ctx.set_shape(0, ctx.fresh_dims(result.size()));

    OPKIT_TRY_ASSIGN(const Ints padded, resolve_axes(*listed, result.size()));
    OPKIT_TRY_ASSIGN(const Dims amounts, read_list(ctx, pads, 2 * padded.size()));
    for (std::int64_t k = 0; k < padded.size(); ++k) {
      const Dim before = amounts[k];
      const Dim after = amounts[padded.size() + k];
      Dim& dim = result[padded[k]];
      if (mode != Mode::constant && (provably_less(0, before) || provably_less(0, after))) {
        OPKIT_TRY(ctx.require(at_least(dim + min(before, 0) + min(after, 0), 1),
                              "axis {} of {} has no element to pad with", padded[k], ctx.input(data)));
      }
      dim += before + after;
    }
    return ctx.set_shape(0, result);
  }

  /// For each axis, the amount ahead of it.
  static Ints amounts_before(std::int64_t rank, Span<std::int64_t> amounts, Span<std::int64_t> listed_axes) {
    Ints before(rank, 0);
    for (std::int64_t k = 0; k < amounts.size() / 2; ++k)
      before[listed_axes.empty() ? k : wrap_axis(listed_axes[k], rank)] = amounts[k];
    return before;
  }

  void infer_contents(InferContext& ctx) const {
    const std::optional<Ints> from = followed_shape(ctx);
    const std::optional<Ints> amounts = ctx.ints(pads);
    const std::optional<Ints> listed = padded_axes(ctx);
    const std::optional<Contents> value =
        ctx.has_input(constant_value) ? ctx.contents(constant_value) : Contents();
    if (!from || !amounts || !listed || !value) return;

    const Ints before = amounts_before(from->size(), *amounts, *listed);
    const Ints to = *ctx.output(0).static_shape();
    const Contents source = *ctx.contents(data);
    Contents result(element_count(to), value->empty() ? Scalar(0) : value->front());
    for (std::int64_t index = 0; index < result.size(); ++index) {
      if (const std::optional<std::int64_t> found = source_of(index, *from, before, to))
        result[index] = source[*found];
    }
    ctx.set_contents(0, result);
  }

 private:
  static std::optional<Ints> padded_axes(const NodeView& node) {
    return node.has_input(axes) ? node.ints(axes) : leading_axes(node.input(data).rank());
  }

  std::optional<std::int64_t> source_of(std::int64_t index, const Ints& from, const Ints& before,
                                        const Ints& to) const {
    const Ints strides = row_major_strides(from);
    std::int64_t source = 0;
    for (std::int64_t axis = to.size() - 1; axis >= 0; index /= to[axis--]) {
      const PadExtent extent = PadExtent::of(from[axis], before[axis], to[axis]);
      const std::int64_t seen = border_index(mode, index % to[axis] - extent.before, extent.kept);
      if (seen < 0) return std::nullopt;
      source += (extent.skipped + seen) * strides[axis];
    }
    return source;
  }
};

/// Crops or pads with zeros about the centre. An odd element goes from, or to, the end.
struct CenterCropPad final {
  static constexpr std::string_view name = "CenterCropPad";
  enum Input : std::uint8_t { input_data, shape };

  Ints axes{};

  void describe(Schema& s) {
    s.since(18);
    const TypeVar t = movable_types(s);
    s.input("input_data", t);
    s.input("shape", indices);
    s.output("output_data", t);
    s.attribute("axes", axes);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, shape, 1));
    Dims result = ctx.input(input_data).dims;
    OPKIT_TRY_ASSIGN(const Ints changed, resolve_axes_or_all(axes, result.size()));
    OPKIT_TRY_ASSIGN(const Dims sizes, read_list(ctx, shape, changed.size()));
    for (std::int64_t k = 0; k < changed.size(); ++k) result[changed[k]] = sizes[k];
    return ctx.set_shape(0, result);
  }
};

using paddings = registry<Pad, CenterCropPad>;

}  // namespace opkit::ops
