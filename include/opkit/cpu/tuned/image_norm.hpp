// Instance and group normalization as one op with a layout, so that it can stay between two convolutions.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/ops/rules/layout.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// The scale and the bias have an element for each channel, and `groups` divides their number.
struct ImageNorm final {
  static constexpr std::string_view name = "ImageNorm";

  std::int64_t groups = 1;
  float epsilon = 0;
  ops::Layout layout = ops::Layout::channels_first;

  void describe(Schema& s) {
    for (const char* input : {"X", "scale", "bias"}) s.input(input, f32);
    s.output("Y", f32);
  }

  Status infer(InferContext& ctx) const {
    const Dim channels = ctx.input(0).dim(layout == ops::Layout::channels_last ? -1 : 1);
    OPKIT_TRY(ctx.match(channels, ctx.input(1).dim(0), "the number of channels").status());
    return ctx.set_shape(0, ctx.input(0).dims);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
