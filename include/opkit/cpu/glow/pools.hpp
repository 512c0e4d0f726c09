// Kernels of Glow's pools, whose images are NHWC.
#pragma once

#include <algorithm>
#include <cmath>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/glow/layers.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// The cells of an NHWC image that one element of a pool's result is taken from.
class ImagePatch {
 public:
  /// From `start` up to `stop`, either of which may lie in the padding.
  struct Extent {
    std::int64_t start;
    std::int64_t stop;
  };

  /// `extent(axis, output)` is asked for the rows (axis 0) and for the columns (axis 1).
  template <class Function>
  ImagePatch(const RunContext& ctx, std::int64_t element, const Function& extent) : shape_(ctx.input(0).shape) {
    const Ints& pooled = ctx.output(0).shape;
    const std::int64_t pixel = element / pooled[3];
    origin_ = pixel / (pooled[1] * pooled[2]) * shape_[1] * shape_[2] * shape_[3] + element % pooled[3];
    rows_ = clipped(extent(0, pixel / pooled[2] % pooled[1]), shape_[1]);
    columns_ = clipped(extent(1, pixel % pooled[2]), shape_[2]);
  }

  std::int64_t size() const { return (rows_.stop - rows_.start) * (columns_.stop - columns_.start); }

  /// The flat position of cell `k`. Positions rise with `k`.
  std::int64_t operator[](std::int64_t k) const {
    const std::int64_t width = columns_.stop - columns_.start;
    return origin_ + ((rows_.start + k / width) * shape_[2] + columns_.start + k % width) * shape_[3];
  }

  template <class T>
  double sum(const T* image) const {
    double total = 0;
    for (std::int64_t k = 0; k < size(); ++k) total += image[(*this)[k]];
    return total;
  }

 private:
  static Extent clipped(Extent extent, std::int64_t size) {
    return {std::clamp<std::int64_t>(extent.start, 0, size), std::clamp<std::int64_t>(extent.stop, 0, size)};
  }

  Span<std::int64_t> shape_;
  std::int64_t origin_ = 0;
  Extent rows_{};
  Extent columns_{};
};

struct QuantizedPoolKernel {
  using Ops = registry<glow::QuantizedMaxPool, glow::QuantizedAveragePool>;
  static constexpr std::string_view name = "quantized_pool";
  static constexpr InputTypes types{i32};

  static void run(const glow::QuantizedMaxPool& op, RunContext& ctx) {
    const auto* image = ctx.in<std::int32_t>(0);
    for_each_window(op, ctx, [&](std::int64_t element, const ImagePatch& patch) {
      std::int64_t best = -1;
      for (std::int64_t k = 0; k < patch.size(); ++k) {
        if (best < 0 || image[patch[k]] >= image[best]) best = patch[k];
      }
      ctx.out<std::int32_t>(0)[element] =
          best >= 0 ? image[best] : saturated(op, static_cast<double>(op.input_types[0].offset));
      if (ctx.has_output(1)) ctx.out<std::int64_t>(1)[element] = std::max<std::int64_t>(best, 0);
    });
  }

  static void run(const glow::QuantizedAveragePool& op, RunContext& ctx) {
    const auto offset = static_cast<double>(op.input_types[0].offset);
    for_each_window(op, ctx, [&](std::int64_t element, const ImagePatch& patch) {
      const std::int64_t count = op.count_include_pad ? element_count(op.kernel_shape) : patch.size();
      const double sum = patch.sum(ctx.in<std::int32_t>(0)) - offset * static_cast<double>(patch.size());
      ctx.out<std::int32_t>(0)[element] =
          saturated(op, std::round((count > 0 ? sum / static_cast<double>(count) : 0) + offset));
    });
  }

 private:
  static std::int32_t saturated(const glow::QuantizedPool& op, double whole) {
    const auto [low, high] = glow::stored_range(storage_of(op.input_types[0].kind));
    return static_cast<std::int32_t>(std::clamp(whole, low, high));
  }

  template <class Function>
  static void for_each_window(const glow::QuantizedPool& op, RunContext& ctx, const Function& pool) {
    const ops::WindowAxes axes = op.axes(to_dims(ctx.input(0).shape));
    const auto window = [&](std::int64_t axis, std::int64_t output) {
      const std::int64_t start = output * axes[axis].stride - axes[axis].pad_before.value();
      return ImagePatch::Extent{start, start + op.kernel_shape[axis]};
    };
    for (std::int64_t element = 0, size = ctx.output(0).size(); element < size; ++element)
      pool(element, ImagePatch(ctx, element, window));
  }
};

struct AdaptiveAvgPoolKernel {
  using Ops = registry<glow::AdaptiveAvgPool>;
  using Types = Elements<float, double>;
  static constexpr std::string_view name = "adaptive_average_pool";
  static constexpr InputTypes types{Types::set};

  static void run(const glow::AdaptiveAvgPool& op, RunContext& ctx) {
    const auto window = [&](std::int64_t axis, std::int64_t output) {
      const std::int64_t cells = op.output_size[axis];
      const std::int64_t size = ctx.input(0).shape[axis + 1];
      return ImagePatch::Extent{output * size / cells, ceil_divide((output + 1) * size, cells)};
    };
    Types::select(ctx.input(0).dtype, [&]<class T>() {
      for (std::int64_t element = 0, size = ctx.output(0).size(); element < size; ++element) {
        const ImagePatch patch(ctx, element, window);
        ctx.out<T>(0)[element] = static_cast<T>(patch.sum(ctx.in<T>(0)) / static_cast<double>(patch.size()));
      }
    });
  }
};

using glow_pool_kernels = backend<QuantizedPoolKernel, AdaptiveAvgPoolKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
