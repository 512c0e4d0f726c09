// Ops that reorder axes, or blocks of them.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/walk.hpp"

namespace opkit::ops {

struct Transpose final {
  static constexpr std::string_view name = "Transpose";
  Ints perm{};  ///< Axis `i` of the output is axis `perm[i]` of the input. If empty, the axes are reversed.

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    const TypeVar t = with_newer_types(movable_types(s), 21);
    s.input("data", t);
    s.output("transposed", t);
    s.attribute("perm", perm);
  }

  /// `perm`, or its default.
  Ints permutation(std::int64_t rank) const {
    if (!perm.empty()) return perm;
    Ints reversed;
    for (std::int64_t axis = rank - 1; axis >= 0; --axis) reversed.push_back(axis);
    return reversed;
  }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(0);
    if (!x.has_rank) return perm.empty() ? Status() : ctx.set_shape(0, ctx.fresh_dims(perm.size()));
    const Ints order = permutation(x.rank());
    for (std::int64_t axis = 0; axis < x.rank() || axis < order.size(); ++axis) {
      if (order.size() != x.rank() || !order.contains(axis))
        return invalid("attribute perm is {}, expected each axis of {} once", perm, x);
    }
    Dims result;
    for (const std::int64_t axis : order) result.push_back(x.dims[axis]);
    return ctx.set_shape(0, result);
  }

  Walk walk(Span<std::int64_t> shape) const { return Walk::over(shape).permuted(permutation(shape.size())); }

  void infer_contents(InferContext& ctx) const {
    if (const std::optional<Ints> shape = followed_shape(ctx)) follow(ctx, walk(*shape));
  }
};

namespace blocks {

inline void describe(Schema& s, std::int64_t& blocksize) {
  const TypeVar t = movable_types(s);
  s.input("input", t);
  s.output("output", t);
  s.attribute("blocksize", blocksize).required();
}

inline Status validate(const NodeView& node, std::int64_t blocksize) {
  if (blocksize < 1 || !checked_element_count({blocksize, blocksize}))
    return invalid("attribute blocksize is {}, expected a positive size", blocksize);
  return expect_rank(node, 0, 4);
}

inline Result<Dim> divide_axis(InferContext& ctx, std::int64_t axis, std::int64_t divisor) {
  const Type& x = ctx.input(0);
  OPKIT_TRY(ctx.require(equals(modulo(x.dims[axis], divisor), 0), "axis {} of {} is not a multiple of {}", axis,
                        x, divisor));
  return floor_divide(x.dims[axis], divisor);
}

}  // namespace blocks

/// Spreads channels over square blocks of pixels.
struct DepthToSpace final {
  static constexpr std::string_view name = "DepthToSpace";

  /// How the input's channels are numbered: by place in the block first (DCR), or by output channel (CRD).
  enum class Mode : std::uint8_t { DCR, CRD };
  static constexpr std::array<std::string_view, 2> modes{"DCR", "CRD"};

  std::int64_t blocksize = 0;
  Mode mode = Mode::DCR;

  void describe(Schema& s) {
    blocks::describe(s, blocksize);
    s.choice("mode", mode, modes).since(11);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(blocks::validate(ctx, blocksize));
    OPKIT_TRY_ASSIGN(const Dim channels, blocks::divide_axis(ctx, 1, blocksize * blocksize));
    const Dims& x = ctx.input(0).dims;
    return ctx.set_shape(0, {x[0], channels, x[2] * blocksize, x[3] * blocksize});
  }

  Walk walk(Span<std::int64_t> x) const {
    const std::int64_t channels = x[1] / (blocksize * blocksize);
    if (mode == Mode::DCR)
      return Walk::over({x[0], blocksize, blocksize, channels, x[2], x[3]}).permuted({0, 3, 4, 1, 5, 2});
    return Walk::over({x[0], channels, blocksize, blocksize, x[2], x[3]}).permuted({0, 1, 4, 2, 5, 3});
  }
};

/// The inverse of `DepthToSpace` in its DCR mode.
struct SpaceToDepth final {
  static constexpr std::string_view name = "SpaceToDepth";
  std::int64_t blocksize = 0;

  void describe(Schema& s) { blocks::describe(s, blocksize); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(blocks::validate(ctx, blocksize));
    OPKIT_TRY_ASSIGN(const Dim height, blocks::divide_axis(ctx, 2, blocksize));
    OPKIT_TRY_ASSIGN(const Dim width, blocks::divide_axis(ctx, 3, blocksize));
    const Dims& x = ctx.input(0).dims;
    return ctx.set_shape(0, {x[0], x[1] * blocksize * blocksize, height, width});
  }

  Walk walk(Span<std::int64_t> x) const {
    return Walk::over({x[0], x[1], x[2] / blocksize, blocksize, x[3] / blocksize, blocksize})
        .permuted({0, 3, 5, 1, 2, 4});
  }
};

using transpositions = registry<Transpose, DepthToSpace, SpaceToDepth>;

}  // namespace opkit::ops
