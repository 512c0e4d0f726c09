// The kernels of Resize. It is separable, so any axes are resized one at a time, each from a table.
// The axes ahead of the first resized one form planes, whose intermediate results stay in the cache.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "opkit/cpu/reference/interpolated.hpp"
#include "opkit/cpu/reference/resize_axis.hpp"
#include "opkit/kernels/reference/gather.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class ResizePlan {
 public:
  static Result<ResizePlan> of(const ops::Resize& op, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const SmallVector<ResizeAxis> axes, resize_axes(op, ctx));
    const DType dtype = ctx.input(0).dtype;
    std::int64_t first = 0;
    while (first < axes.size() && axes[first].is_untouched()) ++first;
    Ints shape = ctx.input(0).shape;

    ResizePlan plan;
    plan.op_ = &op;
    plan.work_type_ = op.mode == ops::Resize::Mode::nearest || is_float(dtype) ? dtype : f64;
    plan.planes_ = element_count(shape.first(first));
    plan.input_plane_ = element_count(shape.from(first));
    plan.output_plane_ = element_count(ctx.output(0).shape.from(first));
    std::int64_t largest = plan.work_type_ != dtype ? std::max(plan.input_plane_, plan.output_plane_) : 0;
    for (const std::int64_t axis : order_of_passes(axes)) {
      if (!plan.passes_.empty()) largest = std::max(largest, element_count(shape.from(first)));
      OPKIT_TRY_ASSIGN(ResizeTaps table, ResizeTaps::of(op, axes[axis], plan.work_type_, ctx.memory()));
      plan.passes_.push_back({axis, kernels::AxisSplit::of(shape.from(first), axis - first, axis - first + 1),
                              axes[axis].to, &ctx.arena().make<ResizeTaps>(std::move(table))});
      shape[axis] = axes[axis].to;
    }
    plan.shares_planes_ = plan.planes_ >= 2 * ctx.workers();
    plan.buffer_bytes_ = round_up(byte_size(plan.work_type_, largest), buffer_alignment);
    ctx.request_scratch(2 * plan.buffer_bytes_ * (plan.shares_planes_ ? ctx.workers() : 1));
    return plan;
  }

  void run(RunContext& ctx) const {
    if (passes_.empty()) {
      std::memcpy(ctx.out<std::byte>(0), ctx.input(0).data, to_size(ctx.input(0).bytes()));
    } else if (shares_planes_) {
      kernels::for_ranges(ctx.executor(), planes_, input_plane_ + output_plane_,
                          [&](std::int64_t begin, std::int64_t end, int worker) {
                            SerialExecutor serial;
                            for (std::int64_t plane = begin; plane < end; ++plane)
                              resize_plane(ctx, plane, worker, serial);
                          });
    } else {
      for (std::int64_t plane = 0; plane < planes_; ++plane) resize_plane(ctx, plane, 0, ctx.executor());
    }
    for (const Pass& pass : passes_) extrapolate(pass, ctx);
  }

 private:
  struct Pass {
    std::int64_t axis;
    kernels::AxisSplit split;  ///< Of one plane, before the pass.
    std::int64_t length;       ///< After it.
    const ResizeTaps* table;
  };

  /// Shrinking comes first, and the last axis, where vectors do not help, is done when there is least data.
  static Ints order_of_passes(Span<ResizeAxis> axes) {
    Ints order;
    std::int64_t shrinking = 0;
    for (std::int64_t axis = 0; axis < axes.size(); ++axis) {
      if (!axes[axis].is_untouched())
        order.insert(axes[axis].to < axes[axis].from ? shrinking++ : shrinking, axis);
    }
    return order;
  }

  void resize_plane(const RunContext& ctx, std::int64_t plane, int worker, Executor& executor) const {
    const DType dtype = ctx.input(0).dtype;
    const bool converts = work_type_ != dtype;
    std::byte* spare = ctx.scratch(2 * worker * buffer_bytes_);
    std::byte* other = spare + buffer_bytes_;
    const std::byte* source = ctx.in<std::byte>(0) + byte_size(dtype, plane * input_plane_);
    std::byte* result = ctx.out<std::byte>(0) + byte_size(dtype, plane * output_plane_);
    if (converts) {
      for (std::int64_t k = 0; k < input_plane_; ++k)
        write_real(f64, other, k, read_real(ctx.input(0), plane * input_plane_ + k));
      source = other;
    }
    for (const Pass& pass : passes_) {
      std::byte* target = &pass == &passes_.back() && !converts ? result : spare;
      apply(pass, source, target, executor);
      source = target;
      std::swap(spare, other);
    }
    if (!converts) return;
    // ONNX Runtime truncates the results of plain linear interpolation, and rounds the others.
    const bool rounds = op_->antialias || op_->mode == ops::Resize::Mode::cubic;
    const TensorView reals(f64, {output_plane_}, source);
    for (std::int64_t k = 0; k < output_plane_; ++k)
      write_interpolated(dtype, result, k, rounds ? std::round(reals.at<double>(k)) : reals.at<double>(k));
  }

  void apply(const Pass& pass, const void* source, void* target, Executor& executor) const {
    const auto* places = pass.table->places.as<std::int64_t>();
    if (op_->mode == ops::Resize::Mode::nearest) {
      kernels::apply_gather({pass.split.outer, pass.split.length, byte_size(work_type_, pass.split.inner)},
                            static_cast<const std::byte*>(source), {places, pass.length},
                            static_cast<std::byte*>(target), executor);
      return;
    }
    Elements<float, double>::select(work_type_, [&]<class T>() {
      const kernels::TapTable<T> table{pass.length, pass.table->taps, places, pass.table->weights.as<T>()};
      kernels::apply_resample(pass.split, table, static_cast<const T*>(source), static_cast<T*>(target),
                              executor);
    });
  }

  void extrapolate(const Pass& pass, const RunContext& ctx) const {
    const std::int64_t begin = pass.table->inside_begin;
    const std::int64_t end = pass.table->inside_end;
    if (end - begin == pass.length) return;
    const Tensor& y = ctx.output(0);
    std::array<std::byte, sizeof(std::string_view) + sizeof(double)> value{};  // room for any element
    if (y.dtype != string)
      write_interpolated(y.dtype == c64 ? f32 : (y.dtype == c128 ? f64 : y.dtype), value.data(), 0,
                         op_->extrapolation_value);

    const auto split = kernels::AxisSplit::of(y.shape, pass.axis, pass.axis + 1);
    const std::int64_t step = byte_size(y.dtype, split.inner);
    for (std::int64_t outer = 0; outer < split.outer; ++outer) {
      std::byte* line = ctx.out<std::byte>(0) + outer * split.length * step;
      kernels::fill_with(line, begin * step, value.data(), size_of(y.dtype));
      kernels::fill_with(line + end * step, (split.length - end) * step, value.data(), size_of(y.dtype));
    }
  }

  const ops::Resize* op_ = nullptr;
  DType work_type_ = undefined;  // integers are interpolated as f64
  SmallVector<Pass, 3> passes_;
  std::int64_t planes_ = 0;
  std::int64_t input_plane_ = 0;  // in elements
  std::int64_t output_plane_ = 0;
  std::int64_t buffer_bytes_ = 0;  // each worker has two
  bool shares_planes_ = false;     // threads take whole planes, or else parts of each pass
};

struct InterpolatingResizeKernel {
  using Ops = registry<ops::Resize>;
  static constexpr std::string_view name = "resize.interpolate";
  static constexpr InputTypes types{f32 | f64 | integers | boolean};

  static Result<ResizePlan> prepare(const ops::Resize& op, PrepareContext& ctx) {
    return ResizePlan::of(op, ctx);
  }
  static void run(const ResizePlan& plan, RunContext& ctx) { plan.run(ctx); }
};

/// It only moves elements, so it takes every type as it is.
struct NearestResizeKernel : InterpolatingResizeKernel {
  static constexpr std::string_view name = "resize.nearest";
  static constexpr InputTypes types{whole_byte_types};

  static Status accepts(const ops::Resize& op, const NodeView&, const KernelOptions&) {
    return op.mode == ops::Resize::Mode::nearest ? Status() : unsupported("it interpolates");
  }
};

using resize_kernels = backend<NearestResizeKernel, InterpolatingResizeKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
