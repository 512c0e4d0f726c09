// The type of a value that is one of two: what both have in common. Where they differ, a dimension is invalid.
#pragma once

#include <cstdint>

#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

/// A sequence of up to this many tensors keeps the type of each.
inline constexpr std::int64_t max_listed_items = 64;

inline Dim join_dims(Dim a, Dim b) { return provably_equal(a, b) ? (b.is_known() ? b : a) : Dim::invalid(); }

inline void forget_shape(Type& type) {
  type.has_rank = false;
  type.dims.clear();
  type.sequence = nullptr;
}

/// Leaves in the shape of `type` only what holds of `other` too.
inline void join_shape(Type& type, const Type& other) {
  if (!other.has_rank || type.rank() != other.rank()) return forget_shape(type);
  for (std::int64_t axis = 0; axis < type.rank(); ++axis)
    type.dims[axis] = join_dims(type.dims[axis], other.dims[axis]);
}

inline void set_sequence(InferContext& ctx, Type& type, Dim length, Span<SequenceItem> items = {}) {
  if (items.size() > max_listed_items) items = {};
  type.sequence = &ctx.arena().make<SequenceFacts>(SequenceFacts{length, ctx.arena().copy(items)});
}

/// Makes each invalid dimension of a single tensor a fresh symbol, and so too the length of a sequence.
inline Type with_fresh_dims(InferContext& ctx, Type type) {
  if (type.holds_sequence()) {
    if (!type.length().is_valid()) set_sequence(ctx, type, ctx.fresh_dim());
    return type;
  }
  for (Dim& dim : type.dims) {
    if (!dim.is_valid()) dim = ctx.fresh_dim();
  }
  return type;
}

constexpr Container without_optional(Container container) {
  if (container == Container::optional_tensor) return Container::tensor;
  return container == Container::optional_sequence ? Container::sequence : container;
}

inline bool can_join(const Type& a, const Type& b) {
  if (a.dtype == DType::undefined || b.dtype == DType::undefined) return true;
  return a.dtype == b.dtype && a.key == b.key && without_optional(a.container) == without_optional(b.container);
}

/// Requires `can_join`.
inline Type join_types(InferContext& ctx, const Type& a, const Type& b) {
  if (a.dtype == DType::undefined || b.dtype == DType::undefined) {
    Type typed = a.dtype == DType::undefined ? b : a;
    forget_shape(typed);
    return typed;
  }
  // An empty sequence has no tensor that could differ.
  Type joined = a.length() == 0 ? b : a;
  if (a.length() != 0 && b.length() != 0) join_shape(joined, b);
  joined.container = a.container == without_optional(a.container) ? b.container : a.container;
  if (a.quantization != b.quantization) joined.quantization = nullptr;
  if (!joined.holds_sequence()) return joined;

  SmallVector<SequenceItem> items;
  for (std::int64_t k = 0; a.items().size() == b.items().size() && k < a.items().size(); ++k) {
    auto& item = ctx.arena().make<Type>(*a.items()[k].type);
    join_shape(item, *b.items()[k].type);
    items.push_back({&item});
  }
  set_sequence(ctx, joined, join_dims(a.length(), b.length()), items);
  return joined;
}

}  // namespace opkit::ops
