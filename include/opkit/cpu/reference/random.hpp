// Kernels that draw random numbers.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/random.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// The standard's distributions differ between libraries, so these are spelled out. For a whole seed, the
/// numbers are those of NumPy's `RandomState`, with which ONNX's reference implementation draws.
class RandomSource {
 public:
  explicit RandomSource(std::optional<float> seed)
      : engine_(seed ? seed_bits(*seed) : std::random_device()()) {}

  /// In [0, 1), with 53 random bits.
  double uniform() {
    const auto high = static_cast<double>(engine_() >> 5);
    const auto low = static_cast<double>(engine_() >> 6);
    return high * 0x1p-27 + low * 0x1p-53;
  }

  /// By Marsaglia's polar method, which gives two at a time.
  double normal() {
    if (std::exchange(has_spare_, false)) return spare_;
    while (true) {
      const double x = 2 * uniform() - 1;
      const double y = 2 * uniform() - 1;
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double stretch = std::sqrt(-2 * std::log(square) / square);
      spare_ = stretch * x;
      has_spare_ = true;
      return stretch * y;
    }
  }

 private:
  static std::uint32_t seed_bits(float seed) {
    return seed == std::trunc(seed) ? static_cast<std::uint32_t>(truncate_to_integer(seed))
                                    : std::bit_cast<std::uint32_t>(seed);
  }

  std::mt19937 engine_;
  double spare_ = 0;
  bool has_spare_ = false;
};

struct NoiseKernel {
  using Ops = registry<ops::RandomNormal, ops::RandomNormalLike, ops::RandomUniform, ops::RandomUniformLike>;
  static constexpr std::string_view name = "noise";

  struct Params {
    bool is_normal;
    double offset;
    double scale;
    std::optional<float> seed;
  };

  template <class Op>
  static Result<Params> prepare(const Op& op, PrepareContext&) {
    if constexpr (requires { op.mean; }) {
      return Params{true, op.mean, op.scale, op.seed};
    } else {
      return Params{false, op.low, static_cast<double>(op.high) - op.low, op.seed};
    }
  }

  static void run(const Params& params, RunContext& ctx) {
    RandomSource source(params.seed);
    const Tensor& result = ctx.output(0);
    for (std::int64_t k = 0, size = result.size(); k < size; ++k) {
      const double draw = params.is_normal ? source.normal() : source.uniform();
      write_real(result.dtype, ctx.out<void>(0), k, params.offset + params.scale * draw);
    }
  }
};

struct MultinomialKernel {
  using Ops = registry<ops::Multinomial>;
  static constexpr std::string_view name = "multinomial";
  static constexpr InputTypes types{f64};

  static Result<ops::Multinomial> prepare(const ops::Multinomial& op, PrepareContext& ctx) {
    ctx.request_scratch<double>(ctx.input(0).shape.back());
    return op;
  }

  static void run(const ops::Multinomial& op, RunContext& ctx) {
    RandomSource source(op.seed);
    const std::int64_t classes = ctx.input(0).shape.back();
    double* const totals = ctx.scratch<double>();
    for (std::int64_t row = 0; row < ctx.input(0).shape.front(); ++row) {
      const double* scores = ctx.in<double>(0) + row * classes;
      const double peak = *std::max_element(scores, scores + classes);
      double total = 0;
      for (std::int64_t k = 0; k < classes; ++k) totals[k] = total += std::exp(scores[k] - peak);
      for (std::int64_t sample = 0; sample < op.sample_size; ++sample) {
        const double* found = std::upper_bound(totals, totals + classes - 1, source.uniform() * total);
        write_bits(op.dtype, ctx.out<void>(0), row * op.sample_size + sample,
                   static_cast<std::uint64_t>(found - totals));
      }
    }
  }
};

using random_kernels = backend<NoiseKernel, MultinomialKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
