// The kernel of Col2Im.
#pragma once

#include <algorithm>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/image.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct Col2ImKernel {
  using Ops = registry<ops::Col2Im>;
  static constexpr std::string_view name = "col2im";
  static constexpr InputTypes types{f32 | f64 | i64 | u64 | boolean};

  static Result<ops::WindowAxes> prepare(const ops::Col2Im& op, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const Ints block, ctx.ints(ops::Col2Im::block_shape));
    return op.axes(to_dims(ctx.output(0).shape), to_dims(block));
  }

  static void run(const ops::WindowAxes& axes, RunContext& ctx) {
    const Tensor& columns = ctx.input(0);
    const Tensor& image = ctx.output(0);
    const std::int64_t planes = image.shape[0] * image.shape[1];
    const std::int64_t pixels = image.size() / planes;
    const std::int64_t cells = columns.size() / planes;

    // Unsigned sums wrap, and have the bits of signed ones.
    Elements<float, double, std::uint64_t, bool>::select(
        image.dtype == i64 ? u64 : image.dtype, [&]<class T>() {
          T* y = ctx.out<T>(0);
          std::fill_n(y, image.size(), T{});
          for (std::int64_t cell = 0; cell < cells; ++cell) {
            const std::int64_t pixel = pixel_of(axes, cell / columns.shape[2], cell % columns.shape[2]);
            for (std::int64_t plane = 0; plane < planes && pixel >= 0; ++plane) {
              T& sum = y[plane * pixels + pixel];
              sum = static_cast<T>(sum + columns.as<T>()[plane * cells + cell]);
            }
          }
        });
  }

 private:
  /// -1 if it lies in the padding.
  static std::int64_t pixel_of(const ops::WindowAxes& axes, std::int64_t tap, std::int64_t block) {
    std::int64_t pixel = 0;
    std::int64_t stride = 1;
    for (std::int64_t k = axes.size() - 1; k >= 0; --k) {
      const ops::WindowAxis& axis = axes[k];
      const std::int64_t place = block % axis.output.value() * axis.stride +
                                 tap % axis.kernel.value() * axis.dilation - axis.pad_before.value();
      if (place < 0 || place >= axis.input.value()) return -1;
      pixel += place * stride;
      stride *= axis.input.value();
      tap /= axis.kernel.value();
      block /= axis.output.value();
    }
    return pixel;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
