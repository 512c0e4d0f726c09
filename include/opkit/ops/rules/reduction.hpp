// What the Reduce ops share: their operands, the axes that they fold, and the shape and contents that result.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/contents.hpp"
#include "opkit/registry/schema.hpp"

namespace opkit::ops {

struct ReductionMode {
  bool keepdims = true;
  bool noop_with_empty_axes = false;
};

inline void describe_reduction(Schema& s, TypeVar t, int axes_input_since, bool& keepdims,
                               bool& noop_with_empty_axes) {
  s.input("data", t);
  s.input("axes", DType::i64).optional().attribute_before(axes_input_since);
  s.output("reduced", t);
  s.attribute("keepdims", keepdims);
  s.attribute("noop_with_empty_axes", noop_with_empty_axes).since(axes_input_since);
}

/// The axes that a list, which may be empty, stands for.
inline Result<Ints> reduced_axes(Span<std::int64_t> listed, std::int64_t rank, ReductionMode mode) {
  return mode.noop_with_empty_axes ? resolve_axes(listed, rank) : resolve_axes_or_all(listed, rank);
}

/// The axes that a valid node folds. Nothing if they, or its rank, are known only at run time.
inline std::optional<Ints> reduced_axes(const NodeView& node, ReductionMode mode) {
  const std::optional<Ints> listed = node.has_input(1) ? node.ints(1) : Ints();
  if (!listed || !node.input(0).has_rank) return std::nullopt;
  return *reduced_axes(*listed, node.input(0).rank(), mode);
}

inline Dims reduced_shape(Span<Dim> shape, Span<std::int64_t> axes, bool keepdims) {
  Dims result;
  for (std::int64_t axis = 0; axis < shape.size(); ++axis) {
    if (!axes.contains(axis)) {
      result.push_back(shape[axis]);
    } else if (keepdims) {
      result.push_back(1);
    }
  }
  return result;
}

inline Status infer_reduction(InferContext& ctx, ReductionMode mode) {
  const Type& x = ctx.input(0);
  if (const std::optional<Ints> listed = ctx.has_input(1) ? ctx.ints(1) : Ints()) {
    OPKIT_TRY_ASSIGN(const Ints axes, reduced_axes(*listed, x.rank(), mode));
    return ctx.set_shape(0, reduced_shape(x.dims, axes, mode.keepdims));
  }
  const std::optional<std::int64_t> count = ctx.input(1).size().known();
  if (count > x.rank()) return invalid("it has {} axes to reduce, expected at most {}", *count, x.rank());
  if (!mode.keepdims) return count ? ctx.set_shape(0, ctx.fresh_dims(x.rank() - *count)) : Status();
  Dims result;
  for (const Dim dim : x.dims) result.push_back(dim == 1 || count == x.rank() ? Dim(1) : Dim::invalid());
  return ctx.set_shape(0, result);
}

/// Only integers: what floats add up to depends on the order and the precision in which a kernel takes them.
inline void reduce_contents(InferContext& ctx, ReductionMode mode, BinaryRule combine) {
  const Type& x = ctx.input(0);
  if (!is_integral(x.dtype)) return;
  const std::optional<Contents> elements = ctx.contents(0);
  const std::optional<Ints> axes = reduced_axes(ctx, mode);
  if (!elements || elements->empty() || !axes) return;

  const ScalarMath math(ctx, x.dtype);
  const Dims kept = reduced_shape(x.dims, *axes, true);
  Contents result;
  for (std::int64_t index = 0; index < elements->size(); ++index) {
    // Results are first reached in their own order.
    const std::int64_t place = broadcast_offset(kept, x.dims, index);
    if (place == result.size()) {
      result.push_back((*elements)[index]);
    } else {
      result[place] = (math.*combine)(result[place], (*elements)[index]);
    }
  }
  ctx.set_contents(0, result);
}

}  // namespace opkit::ops
