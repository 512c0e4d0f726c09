// Where an op that only moves elements finds each of them. Kernels and symbolic contents follow the same walk.
#pragma once

#include <cstdint>

#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

/// Nested loops, outermost first, that visit the input's elements in the order of the output's.
struct Walk {
  Ints sizes{};
  Ints strides{};  ///< In elements. 0 repeats one, and a negative stride goes backwards.
  std::int64_t start = 0;

  /// Every element once, in order.
  static Walk over(Span<std::int64_t> shape) { return {shape, row_major_strides(shape)}; }

  void add_loop(std::int64_t size, std::int64_t stride) {
    sizes.push_back(size);
    strides.push_back(stride);
  }

  /// Visits only `count` places of an axis, `step` apart.
  Walk& narrow(std::int64_t axis, std::int64_t first, std::int64_t count, std::int64_t step = 1) {
    start += first * strides[axis];
    strides[axis] *= count > 1 ? step : 1;
    sizes[axis] = count;
    return *this;
  }

  Walk permuted(Span<std::int64_t> order) const {
    Walk result{.start = start};
    for (const std::int64_t axis : order) result.add_loop(sizes[axis], strides[axis]);
    return result;
  }

  /// The input element that is the output's element `index`.
  std::int64_t source_of(std::int64_t index) const {
    std::int64_t source = start;
    for (std::int64_t axis = sizes.size() - 1; axis >= 0; --axis) {
      source += index % sizes[axis] * strides[axis];
      index /= sizes[axis];
    }
    return source;
  }
};

/// The shape of input 0, if it is a small tensor whose contents can be followed.
inline std::optional<Ints> followed_shape(const NodeView& node) {
  const Type& x = node.input(0);
  const std::optional<Ints> shape = x.static_shape();
  return shape && checked_element_count(*shape) && x.size().value() <= max_contents_size ? shape : std::nullopt;
}

/// Gives output `k` the contents that a walk finds in input 0, which has a `followed_shape`.
inline void follow(InferContext& ctx, const Walk& walk, std::int64_t k = 0) {
  const Contents source = *ctx.contents(0);
  Contents found;
  for (std::int64_t index = 0, size = element_count(walk.sizes); index < size; ++index)
    found.push_back(source[walk.source_of(index)]);
  ctx.set_contents(k, found);
}

}  // namespace opkit::ops
