// The kernel of Pad and CenterCropPad.
#pragma once

#include <algorithm>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/pad.hpp"
#include "opkit/ops/pad.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct PadKernel {
  using Ops = ops::paddings;
  static constexpr std::string_view name = "pad";
  static constexpr InputTypes types{whole_byte_types};

  struct Params {
    Border border = Border::constant;
    std::int64_t source_start = 0;            ///< In bytes.
    SmallVector<kernels::PadAxis, 4> axes{};  ///< Empty if nothing of the input is kept.
  };

  static Result<Params> prepare(const ops::Pad& op, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const Ints amounts, ctx.ints(ops::Pad::pads));
    OPKIT_TRY_ASSIGN(const Ints axes, ctx.ints(ops::Pad::axes));
    return plan(op.mode, ops::Pad::amounts_before(ctx.input(0).rank(), amounts, axes), ctx);
  }

  static Result<Params> prepare(const ops::CenterCropPad&, PrepareContext& ctx) {
    Ints before = ctx.output(0).shape;
    for (std::int64_t axis = 0; axis < before.size(); ++axis)
      before[axis] = (before[axis] - ctx.input(0).shape[axis]) / 2;
    return plan(Border::constant, before, ctx);
  }

  static void run(const Params& params, RunContext& ctx) {
    const kernels::PadFill fill{params.border, nonzero_value(ctx), size_of(ctx.output(0).dtype)};
    if (params.axes.empty()) {
      kernels::fill_with(ctx.out<std::byte>(0), ctx.output(0).bytes(), fill.value, fill.element_bytes);
    } else {
      kernels::apply_pad(params.axes, fill, ctx.in<std::byte>(0) + params.source_start, ctx.out<std::byte>(0));
    }
  }

 private:
  static const std::byte* nonzero_value(const RunContext& ctx) {
    const std::byte* value = ctx.in<std::byte>(ops::Pad::constant_value);
    if (value == nullptr) return nullptr;
    const std::int64_t bytes = ctx.input(ops::Pad::constant_value).bytes();
    return std::count(value, value + bytes, std::byte{0}) == bytes ? nullptr : value;
  }

  static Params plan(Border border, const Ints& before, const PrepareContext& ctx) {
    const Ints& from = ctx.input(0).shape;
    const Ints& to = ctx.output(0).shape;
    Params params{border};
    std::int64_t source_stride = size_of(ctx.input(0).dtype);
    std::int64_t target_stride = source_stride;
    for (std::int64_t axis = to.size() - 1; axis >= 0; --axis) {
      const auto [skipped, kept, added] = ops::PadExtent::of(from[axis], before[axis], to[axis]);
      if (kept == 0) return {border};
      // Untouched axes at the end are part of one wide element.
      const bool is_untouched = kept == from[axis] && kept == to[axis];
      if (!is_untouched || !params.axes.empty())
        params.axes.insert(0, {added, kept, to[axis] - added - kept, source_stride, target_stride});
      params.source_start += skipped * source_stride;
      source_stride *= from[axis];
      target_stride *= to[axis];
    }
    if (params.axes.empty()) params.axes.push_back({0, 1, 0, source_stride, target_stride});
    return params;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
