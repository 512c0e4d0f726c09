// Kernels of DFT and STFT. They compute in double precision, whatever the element type.
#pragma once

#include <algorithm>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/axis_split.hpp"
#include "opkit/kernels/reference/fft.hpp"
#include "opkit/ops/signal.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Many transforms of one length, from input 0 to output 0.
class Transforms {
 public:
  using Number = kernels::Fft::Number;
  using Load = FunctionRef<void(std::int64_t line, Number* signal)>;
  using Store = FunctionRef<void(std::int64_t line, const Number* spectrum)>;

  static Result<Transforms> of(std::int64_t length, PrepareContext& ctx) {
    Transforms transforms(length);
    OPKIT_TRY_ASSIGN(transforms.table_, Tensor::allocate(c128, {transforms.fft_.table_size()}, ctx.memory()));
    OPKIT_TRY_ASSIGN(Tensor work, Tensor::allocate(c128, {transforms.fft_.work_size()}, ctx.memory()));
    transforms.fft_.fill_table(transforms.table_.writable<Number>(), work.writable<Number>());
    ctx.request_scratch<Number>(work.size() * ctx.workers());
    return transforms;
  }

  std::int64_t length() const { return fft_.length(); }

  void run(const RunContext& ctx, std::int64_t lines, Load load, Store store) const {
    constexpr std::int64_t cost_of_number = 32;
    kernels::for_ranges(ctx.executor(), lines, cost_of_number * length(),
                        [&](std::int64_t begin, std::int64_t end, int worker) {
                          Number* work = ctx.scratch<Number>() + worker * fft_.work_size();
                          for (std::int64_t line = begin; line < end; ++line) {
                            load(line, work);
                            store(line, fft_.transform(table_.as<Number>(), work));
                          }
                        });
  }

  /// Number `k` of a tensor whose numbers have one or two parts.
  static Number read(const Tensor& x, std::int64_t parts, std::int64_t k) {
    const auto part = [&](std::int64_t index) {
      return x.dtype == f32 ? x.as<float>()[index] : read_real(x, index);
    };
    return {part(k * parts), parts == 2 ? part(k * parts + 1) : 0};
  }

  static void write(DType dtype, void* y, std::int64_t parts, std::int64_t k, Number number) {
    const auto part = [&](std::int64_t index, double value) {
      if (dtype != f32) return write_real(dtype, y, index, value);
      static_cast<float*>(y)[index] = static_cast<float>(value);
    };
    part(k * parts, number.real);
    if (parts == 2) part(k * parts + 1, number.imaginary);
  }

 private:
  explicit Transforms(std::int64_t length) : fft_(length) {}

  kernels::Fft fft_;
  Tensor table_;
};

struct DftKernel {
  using Ops = registry<ops::DFT>;
  static constexpr std::string_view name = "dft";

  struct Params {
    ops::DFT op;
    Transforms transforms;
    kernels::AxisSplit input;  ///< Counts numbers, not their parts.
    std::int64_t bins;         ///< Of the output.
  };

  static Result<Params> prepare(const ops::DFT& op, PrepareContext& ctx) {
    const Tensor& x = ctx.input(0);
    OPKIT_TRY_ASSIGN(const Ints axes, ctx.ints(ops::DFT::axis));
    OPKIT_TRY_ASSIGN(const Ints lengths, ctx.ints(ops::DFT::dft_length));
    const std::int64_t axis = ops::wrap_axis(axes.empty() ? ops::DFT::default_axis : axes[0], x.rank());
    const std::int64_t length = lengths.empty() ? op.default_length(x.shape[axis]).value() : lengths[0];
    OPKIT_TRY_ASSIGN(Transforms transforms, Transforms::of(length, ctx));
    return Params{op, std::move(transforms),
                  kernels::AxisSplit::of(x.shape.first(x.rank() - 1), axis, axis + 1),
                  ctx.output(0).shape[axis]};
  }

  /// The inverse transform is the forward one between two conjugations.
  static void run(const Params& params, RunContext& ctx) {
    using Number = Transforms::Number;
    const Tensor& x = ctx.input(0);
    const Tensor& y = ctx.output(0);
    const std::int64_t length = params.transforms.length();
    const std::int64_t inner = params.input.inner;
    const bool is_half = params.op.gives_real_signal();
    const std::int64_t given = std::min(params.input.length, is_half ? length / 2 + 1 : length);

    const auto load = [&](std::int64_t line, Number* signal) {
      const std::int64_t first = line / inner * params.input.length * inner + line % inner;
      std::fill(signal + given, signal + length, Number{});
      for (std::int64_t k = 0; k < given; ++k) {
        const Number number = Transforms::read(x, x.shape.back(), first + k * inner);
        if (is_half && k > 0) signal[length - k] = number;
        signal[k] = params.op.inverse ? number.conjugate() : number;
      }
    };
    const auto store = [&](std::int64_t line, const Number* spectrum) {
      const std::int64_t first = line / inner * params.bins * inner + line % inner;
      const double scale = 1 / static_cast<double>(length);
      for (std::int64_t k = 0; k < params.bins; ++k)
        Transforms::write(y.dtype, ctx.out<void>(0), y.shape.back(), first + k * inner,
                          params.op.inverse ? spectrum[k].conjugate() * scale : spectrum[k]);
    };
    params.transforms.run(ctx, params.input.outer * inner, load, store);
  }
};

struct StftKernel {
  using Ops = registry<ops::STFT>;
  static constexpr std::string_view name = "stft";

  struct Params {
    Transforms transforms;
    std::int64_t step;
  };

  static Result<Params> prepare(const ops::STFT&, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const Ints steps, ctx.ints(ops::STFT::frame_step));
    OPKIT_TRY_ASSIGN(const Ints lengths, ctx.ints(ops::STFT::frame_length));
    const std::int64_t implied =
        ctx.has_input(ops::STFT::window) ? ctx.input(ops::STFT::window).size() : ctx.input(0).shape[1];
    OPKIT_TRY_ASSIGN(Transforms transforms, Transforms::of(lengths.empty() ? implied : lengths[0], ctx));
    return Params{std::move(transforms), steps[0]};
  }

  static void run(const Params& params, RunContext& ctx) {
    using Number = Transforms::Number;
    const Tensor& x = ctx.input(0);
    const Tensor& y = ctx.output(0);
    const Tensor* window = ctx.has_input(ops::STFT::window) ? &ctx.input(ops::STFT::window) : nullptr;
    const std::int64_t parts = x.rank() == 3 ? x.shape[2] : 1;
    const std::int64_t frames = y.shape[1];
    const std::int64_t bins = y.shape[2];

    const auto load = [&](std::int64_t frame, Number* signal) {
      const std::int64_t first = frame / frames * x.shape[1] + frame % frames * params.step;
      for (std::int64_t k = 0; k < params.transforms.length(); ++k)
        signal[k] = Transforms::read(x, parts, first + k) *
                    (window != nullptr ? Transforms::read(*window, 1, k).real : 1);
    };
    const auto store = [&](std::int64_t frame, const Number* spectrum) {
      for (std::int64_t k = 0; k < bins; ++k)
        Transforms::write(y.dtype, ctx.out<void>(0), 2, frame * bins + k, spectrum[k]);
    };
    params.transforms.run(ctx, y.shape[0] * frames, load, store);
  }
};

using fourier_kernels = backend<DftKernel, StftKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
