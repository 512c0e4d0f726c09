// The window of a convolution or a pool, as the kernels take it.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/image_window.hpp"
#include "opkit/ops/rules/window.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using ImageAxes = SmallVector<kernels::ImageAxis, 3>;

/// The axes are those of concrete shapes: `image_axes(conv.axes(to_dims(x.shape), to_dims(w.shape)))`.
inline ImageAxes image_axes(const ops::WindowAxes& axes) {
  ImageAxes plain;
  for (const ops::WindowAxis& axis : axes) {
    plain.push_back({axis.input.value(), axis.output.value(), axis.kernel.value(), axis.stride, axis.dilation,
                     axis.pad_before.value(), axis.pad_after.value()});
  }
  return plain;
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
