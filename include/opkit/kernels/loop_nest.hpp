// Nested loops over two strided arrays, with neighbouring axes merged wherever both arrays allow.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "opkit/core/integer.hpp"
#include "opkit/core/span.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct LoopNest {
  struct Axis {
    std::int64_t size = 1;
    std::int64_t first_stride = 0;
    std::int64_t second_stride = 0;
  };

  static constexpr std::size_t capacity = 6;

  std::array<Axis, capacity> axes{};  ///< innermost first; those past `rank` have size 1
  std::uint32_t rank = 0;

  /// Wraps the nest in one more loop. False if there is no room for it.
  [[nodiscard]] constexpr bool wrap(Axis outer) {
    if (outer.size == 1) return true;
    if (rank > 0) {
      Axis& inner = axes[rank - 1];
      if (outer.first_stride == inner.first_stride * inner.size &&
          outer.second_stride == inner.second_stride * inner.size) {
        inner.size *= outer.size;
        return true;
      }
    }
    if (rank == capacity) return false;
    axes[rank++] = outer;
    return true;
  }

  constexpr Axis remove(std::size_t position) {
    const Axis removed = axes[position];
    if (position >= rank) return removed;
    for (std::size_t i = position; i + 1 < rank; ++i) axes[i] = axes[i + 1];
    axes[--rank] = {};
    return removed;
  }

  constexpr std::int64_t iterations() const {
    std::int64_t product = 1;
    for (const Axis& axis : axes) product *= axis.size;
    return product;
  }
};

/// The loops over `result`, whose first strides are those of an operand that broadcasts to it. Nothing if a
/// nest cannot hold them.
constexpr std::optional<LoopNest> broadcast_loops(Span<std::int64_t> operand, Span<std::int64_t> result) {
  LoopNest nest;
  std::int64_t stride = 1;
  for (std::int64_t back = 1; back <= result.size(); ++back) {
    const std::int64_t size = back <= operand.size() ? operand[operand.size() - back] : 1;
    if (!nest.wrap({result[result.size() - back], size == 1 ? 0 : stride})) return std::nullopt;
    stride *= size;
  }
  return nest;
}

/// Walks a nest that is not empty, from a given iteration, and keeps the offset into each array.
class LoopCursor {
 public:
  constexpr LoopCursor(const LoopNest& nest, std::int64_t iteration) : nest_(&nest) {
    for (std::size_t i = 0; iteration > 0; ++i) {
      move(i, iteration % nest.axes[i].size);
      iteration /= nest.axes[i].size;
    }
  }

  constexpr std::int64_t first() const { return first_; }
  constexpr std::int64_t second() const { return second_; }

  constexpr void advance() {
    for (std::size_t i = 0; i < nest_->rank; ++i) {
      if (indices_[i] + 1 < nest_->axes[i].size) {
        move(i, 1);
        return;
      }
      move(i, -indices_[i]);
    }
  }

 private:
  constexpr void move(std::size_t axis, std::int64_t steps) {
    indices_[axis] += steps;
    first_ += steps * nest_->axes[axis].first_stride;
    second_ += steps * nest_->axes[axis].second_stride;
  }

  const LoopNest* nest_;
  std::array<std::int64_t, LoopNest::capacity> indices_{};
  std::int64_t first_ = 0;
  std::int64_t second_ = 0;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
