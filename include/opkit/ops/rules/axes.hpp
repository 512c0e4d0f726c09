// Axes as attributes and inputs give them: counted from the end if negative, and to be checked.
#pragma once

#include <cstdint>

#include "opkit/core/result.hpp"
#include "opkit/core/small_vector.hpp"

namespace opkit::ops {

/// For an axis that a rule has validated already, as it has by the time that a kernel sees it.
constexpr std::int64_t wrap_axis(std::int64_t axis, std::int64_t rank) { return axis < 0 ? axis + rank : axis; }

/// From `first` up to, but not including, `stop`.
inline Ints axis_range(std::int64_t first, std::int64_t stop) {
  Ints axes;
  for (std::int64_t axis = first; axis < stop; ++axis) axes.push_back(axis);
  return axes;
}

/// 0, 1, 2...
inline Ints leading_axes(std::int64_t count) { return axis_range(0, count); }

inline Result<std::int64_t> resolve_axis(std::int64_t axis, std::int64_t rank) {
  if (axis < -rank || axis >= rank) return invalid("axis {} is out of range for rank {}", axis, rank);
  return wrap_axis(axis, rank);
}

/// A place between axes, which may be after the last.
inline Result<std::int64_t> resolve_boundary(std::int64_t axis, std::int64_t rank) {
  return axis == rank ? Result<std::int64_t>(axis) : resolve_axis(axis, rank);
}

/// In the order given. No axis may occur twice.
inline Result<Ints> resolve_axes(Span<std::int64_t> axes, std::int64_t rank) {
  Ints resolved;
  for (const std::int64_t written : axes) {
    OPKIT_TRY_ASSIGN(const std::int64_t axis, resolve_axis(written, rank));
    if (resolved.contains(axis)) return invalid("axes {} name axis {} twice", axes, axis);
    resolved.push_back(axis);
  }
  return resolved;
}

/// For an attribute that means all axes if it is absent.
inline Result<Ints> resolve_axes_or_all(Span<std::int64_t> axes, std::int64_t rank) {
  return axes.empty() ? leading_axes(rank) : resolve_axes(axes, rank);
}

}  // namespace opkit::ops
