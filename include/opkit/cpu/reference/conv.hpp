// Kernels of the convolutions.
#pragma once

#include <array>
#include <cmath>
#include <concepts>

#include "opkit/cpu/reference/window.hpp"
#include "opkit/kernels/reference/conv.hpp"
#include "opkit/kernels/reference/matmul.hpp"
#include "opkit/ops/conv.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

template <std::derived_from<ops::Convolution> Op>
Result<kernels::PlainConv> plain_conv_of(const Op& op, const KernelContext& ctx) {
  const Tensor& x = ctx.input(0);
  OPKIT_TRY_ASSIGN(const kernels::PlainWindow window,
                   plain_window(op.axes(to_dims(x.shape), to_dims(ctx.input(1).shape)), op.layout, x));
  return kernels::PlainConv{window, std::same_as<Op, ops::ConvTranspose>, op.group,
                            channels_of(x, op.layout) / op.group,
                            channels_of(ctx.output(0), op.layout) / op.group};
}

/// The integer convolutions reach it as `i32`.
struct ConvKernel {
  using Ops = registry<ops::Conv, ops::ConvTranspose>;
  static constexpr std::string_view name = "conv";
  static constexpr InputTypes types{f32 | f64 | i32};

  static Result<kernels::PlainConv> prepare(const auto& op, PrepareContext& ctx) {
    return plain_conv_of(op, ctx);
  }

  static void run(const kernels::PlainConv& conv, RunContext& ctx) {
    const DType dtype = ctx.input(0).dtype;
    Elements<float, double, std::uint32_t>::select(dtype == i32 ? u32 : dtype, [&]<class T>() {
      kernels::plain_conv(conv, ctx.in<T>(0), ctx.in<T>(1), ctx.in<T>(2), ctx.out<T>(0), ctx.executor());
    });
  }
};

/// For each output pixel, gathers the samples of every channel and tap, and then applies the filters to them.
struct DeformConvKernel {
  using Ops = registry<ops::DeformConv>;
  static constexpr std::string_view name = "deform_conv";
  static constexpr InputTypes types{f32 | f64};

  struct Params {
    kernels::PlainConv conv;
    std::int64_t offset_groups;
  };

  static Result<Params> prepare(const ops::DeformConv& op, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const kernels::PlainConv conv, plain_conv_of(op, ctx));
    ctx.request_scratch<double>(conv.groups * conv.group_channels * conv.window.taps());
    return Params{conv, op.offset_group};
  }

  static void run(const Params& params, RunContext& ctx) {
    Elements<float, double>::select(ctx.input(0).dtype, [&]<class T>() {
      for (std::int64_t image = 0; image < params.conv.window.images; ++image) {
        for (std::int64_t pixel = 0; pixel < params.conv.window.output_pixels(); ++pixel) {
          gather<T>(params, ctx, image, pixel);
          apply_filters<T>(params.conv, ctx, image, pixel);
        }
      }
    });
  }

 private:
  using Point = std::array<double, kernels::PlainWindow::max_rank>;

  /// Interpolates along the axes from `k` on. Outside the image there are zeros.
  template <class T>
  static double sample(const kernels::PlainWindow& window, const Point& point, const T* plane,
                       std::int64_t pixel_stride, std::size_t k = 0, std::int64_t pixel = 0) {
    if (k == window.rank) return plane[pixel * pixel_stride];
    const std::int64_t size = window.axes[k].input;
    if (!(point[k] > -1 && point[k] < static_cast<double>(size))) return 0;
    const double below = std::floor(point[k]);
    const auto at = [&](std::int64_t index) {
      return index >= 0 && index < size
                 ? sample(window, point, plane, pixel_stride, k + 1, pixel * size + index)
                 : 0;
    };
    const auto index = static_cast<std::int64_t>(below);
    return (below + 1 - point[k]) * at(index) + (point[k] - below) * at(index + 1);
  }

  static Point undeformed(const kernels::PlainWindow& window, std::int64_t pixel, std::int64_t tap) {
    Point point{};
    for (std::size_t k = window.rank; k-- > 0;) {
      const kernels::ImageAxis& axis = window.axes[k];
      point[k] = static_cast<double>(axis.position(pixel % axis.output, tap % axis.kernel));
      pixel /= axis.output;
      tap /= axis.kernel;
    }
    return point;
  }

  template <class T>
  static void gather(const Params& params, RunContext& ctx, std::int64_t image, std::int64_t pixel) {
    const kernels::PlainWindow& window = params.conv.window;
    const std::int64_t taps = window.taps();
    const std::int64_t rank = window.rank;
    const std::int64_t fields = params.offset_groups * taps;
    const std::int64_t sharing = params.conv.groups * params.conv.group_channels / params.offset_groups;
    const kernels::ImageStrides in = params.conv.x();
    const auto read = [&](std::int64_t input, std::int64_t channels, std::int64_t channel) {
      const kernels::ImageStrides strides = window.strides(channels, window.output_pixels());
      return ctx.in<T>(input)[strides.plane(image, channel) + pixel * strides.pixel];
    };

    for (std::int64_t field = 0; field < fields; ++field) {
      Point point = undeformed(window, pixel, field % taps);
      for (std::int64_t k = 0; k < rank; ++k)
        point[to_size(k)] += read(ops::DeformConv::offset, fields * rank, field * rank + k);
      const T gain = ctx.has_input(ops::DeformConv::mask) ? read(ops::DeformConv::mask, fields, field) : 1;
      for (std::int64_t c = field / taps * sharing, end = c + sharing; c < end; ++c) {
        ctx.scratch<T>()[c * taps + field % taps] =
            gain * static_cast<T>(sample(window, point, ctx.in<T>(0) + in.plane(image, c), in.pixel));
      }
    }
  }

  template <class T>
  static void apply_filters(const kernels::PlainConv& conv, RunContext& ctx, std::int64_t image,
                            std::int64_t pixel) {
    const std::int64_t depth = conv.group_channels * conv.window.taps();
    const kernels::ImageStrides out = conv.y();
    const T* bias = ctx.in<T>(ops::DeformConv::B);
    for (std::int64_t filter = 0; filter < conv.groups * conv.group_filters; ++filter) {
      const T* samples = ctx.scratch<T>() + filter / conv.group_filters * depth;
      const T sum = kernels::dot_product(samples, 1, ctx.in<T>(ops::DeformConv::W) + filter * depth, depth);
      ctx.out<T>(0)[out.plane(image, filter) + pixel * out.pixel] = bias != nullptr ? sum + bias[filter] : sum;
    }
  }
};

using conv_kernels = backend<ConvKernel, DeformConvKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
