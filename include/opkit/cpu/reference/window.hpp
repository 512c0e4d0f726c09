// Describes a node's window to the reference kernels.
#pragma once

#include <algorithm>

#include "opkit/cpu/window.hpp"
#include "opkit/kernels/reference/window.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

inline Result<kernels::PlainWindow> plain_window(const ops::WindowAxes& axes, ops::Layout layout,
                                                 const Tensor& x) {
  constexpr auto max_rank = static_cast<std::int64_t>(kernels::PlainWindow::max_rank);
  if (axes.size() > max_rank)
    return unsupported("the window has {} axes, expected at most {}", axes.size(), max_rank);
  kernels::PlainWindow window{.rank = static_cast<std::uint32_t>(axes.size()),
                              .channels_last = layout == ops::Layout::channels_last,
                              .images = x.shape[0]};
  const ImageAxes plain = image_axes(axes);
  std::copy(plain.begin(), plain.end(), window.axes.begin());
  return window;
}

inline std::int64_t channels_of(const Tensor& image, ops::Layout layout) {
  return image.shape[ops::channel_axis(layout, image.rank())];
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
