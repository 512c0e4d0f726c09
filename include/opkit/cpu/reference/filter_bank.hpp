// Kernels that tabulate a window or a mel filter bank.
#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/signal.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct CosineWindowKernel {
  using Ops = ops::cosine_windows;
  static constexpr std::string_view name = "cosine_window";

  struct Params {
    std::array<double, 3> coefficients;
    std::int64_t period;
  };

  static Result<Params> prepare(const auto& op, PrepareContext& ctx) {
    return Params{op.coefficients, ctx.output(0).size() - (op.periodic ? 0 : 1)};
  }

  static void run(const Params& params, RunContext& ctx) {
    const Tensor& y = ctx.output(0);
    const auto [mean, first, second] = params.coefficients;
    for (std::int64_t k = 0; k < y.shape[0]; ++k) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(params.period);
      write_real(y.dtype, ctx.out<void>(0), k, mean - first * std::cos(angle) + second * std::cos(2 * angle));
    }
  }
};

struct MelKernel {
  using Ops = registry<ops::MelWeightMatrix>;
  static constexpr std::string_view name = "mel_weights";

  static Status run(const ops::MelWeightMatrix&, RunContext& ctx) {
    using Input = ops::MelWeightMatrix::Input;
    const Tensor& y = ctx.output(0);
    const std::int64_t bands = y.shape[1];
    const auto number = [&](std::int64_t k) { return read_real(ctx.input(k), 0); };
    const double low = number(Input::lower_edge_hertz);
    const double high = number(Input::upper_edge_hertz);
    const double bins_in_all = number(Input::dft_length) + 1;
    const auto bin_of = [&](double hertz) {
      return std::floor(bins_in_all * hertz / number(Input::sample_rate));
    };
    if (!(low >= 0 && low <= high && number(Input::sample_rate) > 0 &&
          bin_of(high) <= static_cast<double>(y.shape[0])))
      return invalid("the band from {} to {} Hz does not lie in the spectrum at a rate of {}", low, high,
                     number(Input::sample_rate));

    // ONNX divides the range by the number of corners and not of gaps, so the last falls short of `high`.
    const double step = (to_mel(high) - to_mel(low)) / static_cast<double>(bands + 2);
    const auto corner = [&](std::int64_t k) {
      return truncate_to_integer(bin_of(to_hertz(to_mel(low) + static_cast<double>(k) * step)));
    };
    std::memset(ctx.out<void>(0), 0, to_size(y.bytes()));
    for (std::int64_t band = 0; band < bands; ++band) {
      const std::int64_t left = corner(band);
      const std::int64_t peak = corner(band + 1);
      const std::int64_t right = corner(band + 2);
      for (std::int64_t bin = left; bin <= right && bin < y.shape[0]; ++bin) {
        const std::int64_t foot = bin < peak ? left : right;
        const double weight =
            bin == peak ? 1 : std::fabs(static_cast<double>(bin - foot) / static_cast<double>(peak - foot));
        write_real(y.dtype, ctx.out<void>(0), bin * bands + band, weight);
      }
    }
    return {};
  }

 private:
  static constexpr double knee_hertz = 700;
  static constexpr double mels_per_decade = 2595;

  static double to_mel(double hertz) { return mels_per_decade * std::log10(1 + hertz / knee_hertz); }
  static double to_hertz(double mel) { return knee_hertz * (std::pow(10, mel / mels_per_decade) - 1); }
};

using filter_bank_kernels = backend<CosineWindowKernel, MelKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
