// Pads and crops a tensor of any element type, writing each byte of the result once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opkit/core/border.hpp"
#include "opkit/core/span.hpp"
#include "opkit/kernels/reference/copy.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct PadAxis {
  std::int64_t before = 0;
  std::int64_t kept = 0;
  std::int64_t after = 0;
  std::int64_t source_stride = 0;  ///< In bytes.
  std::int64_t target_stride = 0;
};

struct PadFill {
  Border border = Border::constant;
  const std::byte* value = nullptr;  ///< One element, or null for zeros.
  std::int64_t element_bytes = 0;
};

/// Fills the places from `begin` to `end`, counted from the first kept one, which is at `middle`.
inline void fill_border(const PadAxis& axis, const PadFill& fill, std::byte* middle, std::int64_t begin,
                        std::int64_t end) {
  const std::int64_t stride = axis.target_stride;
  if (fill.border == Border::constant) {
    fill_with(middle + begin * stride, (end - begin) * stride, fill.value, fill.element_bytes);
    return;
  }
  with_fixed_size(stride, [&](auto bytes) {
    for (std::int64_t place = begin; place < end; ++place)
      std::memcpy(middle + place * stride, middle + border_index(fill.border, place, axis.kept) * stride,
                  bytes);
  });
}

/// Axes are outermost first, and the last has equal strides. Each keeps something. `source` points at the first
/// element that is kept.
inline void apply_pad(Span<PadAxis> axes, const PadFill& fill, const std::byte* source, std::byte* target) {
  const PadAxis& axis = axes.front();
  std::byte* middle = target + axis.before * axis.target_stride;
  if (axes.size() == 1) {
    std::memcpy(middle, source, to_size(axis.kept * axis.target_stride));
  } else {
    for (std::int64_t place = 0; place < axis.kept; ++place)
      apply_pad(axes.from(1), fill, source + place * axis.source_stride, middle + place * axis.target_stride);
  }
  fill_border(axis, fill, middle, -axis.before, 0);
  fill_border(axis, fill, middle, axis.kept, axis.kept + axis.after);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
