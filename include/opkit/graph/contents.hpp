// What inference knows of the elements of a small tensor, such as a shape that the graph computes.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>

#include "opkit/core/small_vector.hpp"
#include "opkit/symbolic/dim.hpp"

namespace opkit {

/// One element of a small tensor, as far as it is known: exactly `count * factor`.
/// Integers and booleans have a factor of 1; a float constant has a count of 1.
struct Scalar {
  Dim count = Dim::invalid();
  double factor = 1;

  Scalar() = default;  ///< Unknown.
  Scalar(Dim integer) : count(integer) {}
  Scalar(std::integral auto integer) : count(integer) {}
  Scalar(Dim multiple, double unit) : count(multiple), factor(unit) {}

  bool is_unknown() const { return !count.is_valid(); }

  /// Invalid if unknown, or not known to be whole.
  Dim integer() const { return factor == 1 ? count : Dim::invalid(); }

  std::optional<double> real() const {
    if (!count.is_known()) return std::nullopt;
    return static_cast<double>(count.value()) * factor;
  }
};

/// The elements of a tensor, in row-major order.
using Contents = SmallVector<Scalar>;

/// Contents are followed through tensors of up to this many elements: enough for shapes, axes and pads.
inline constexpr std::int64_t max_contents_size = 64;

}  // namespace opkit
