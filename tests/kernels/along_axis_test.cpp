// The kernels that work along an axis: softmax, reductions and normalization.
#include <algorithm>
#include <numeric>

#include "kernels/float_checks.hpp"
#include "opkit/kernels/image_norm.hpp"
#include "opkit/kernels/normalize.hpp"
#include "opkit/kernels/reduce.hpp"
#include "opkit/kernels/softmax.hpp"

namespace opkit::test {
namespace {

using kernels::AxisSplit;
using kernels::ReduceFunction;
using Line = std::vector<double>;

std::vector<AxisSplit> splits() {
  std::vector<AxisSplit> all{{20, 5000, 1}, {3, 20, 2100}, {0, 3, 2}};
  for (const std::int64_t n : awkward_lengths) all.insert(all.end(), {{3, n, 1}, {2, 18, n}});
  return all;
}

/// Replaces each line along the middle axis by `function(line)`, whose length is `new_length`.
Line map_lines(const FloatArray& x, const AxisSplit& split, std::int64_t new_length,
               FunctionRef<Line(Line)> function) {
  Line result(to_size(split.outer * new_length * split.inner));
  for (std::int64_t position = 0; position < split.outer * split.inner; ++position) {
    const auto index = [&](std::int64_t length, std::int64_t i) {
      return (position / split.inner * length + i) * split.inner + position % split.inner;
    };
    Line line(to_size(split.length));
    for (std::int64_t i = 0; i < split.length; ++i) line[to_size(i)] = x[index(split.length, i)];
    line = function(line);
    for (std::int64_t i = 0; i < new_length; ++i) result[to_size(index(new_length, i))] = line[to_size(i)];
  }
  return result;
}

double reduced(ReduceFunction function, const Line& line) {
  const double sum = std::accumulate(line.begin(), line.end(), 0.0);
  if (function == ReduceFunction::sum || std::isnan(sum)) return sum;
  if (function == ReduceFunction::mean) return sum / static_cast<double>(line.size());
  return function == ReduceFunction::min ? *std::min_element(line.begin(), line.end())
                                         : *std::max_element(line.begin(), line.end());
}

Line standardized(Line line, bool centered, double epsilon) {
  const double mean = centered ? reduced(ReduceFunction::mean, line) : 0;
  double variance = 0;
  for (const double x : line) variance += (x - mean) * (x - mean) / static_cast<double>(line.size());
  for (double& x : line) x = (x - mean) / std::sqrt(variance + epsilon);
  return line;
}

TEST_CASE("softmax survives large logits and masks, and spreads NaN along its axis only") {
  for (const AxisSplit& split : splits()) {
    FloatArray x = FloatArray::random(split.outer * split.length * split.inner, 1, 6, 200);
    if (split.outer > 0 && split.length > 1) {
      x[0] = -INFINITY;
      x[x.size() - 1] = NAN;
    }
    for (const bool logarithm : {false, true}) {
      const Line expected = map_lines(x, split, split.length, [&](Line line) {
        double total = 0;
        for (const double logit : line) total += std::exp(logit);
        for (double& logit : line) logit = logarithm ? logit - std::log(total) : std::exp(logit) / total;
        return line;
      });
      check_kernel(expected, 1e-6, [&](simd::Target target, float* y, Executor& executor) {
        kernels::apply_softmax({target, logarithm, split}, x.data(), y, executor);
      });
    }
  }
}

TEST_CASE("reductions along inner, middle and outer axes") {
  for (const AxisSplit& split : splits()) {
    FloatArray x = FloatArray::random(split.outer * split.length * split.inner, 2, 1, -2);
    if (split.outer > 0) x[x.size() / 2] = NAN;
    for (const auto function :
         {ReduceFunction::sum, ReduceFunction::mean, ReduceFunction::min, ReduceFunction::max}) {
      const Line expected =
          map_lines(x, split, 1, [&](const Line& line) { return Line{reduced(function, line)}; });
      check_kernel(expected, 1e-6, [&](simd::Target target, float* y, Executor& executor) {
        kernels::apply_reduction({target, function, split}, x.data(), y, executor);
      });
    }
  }
}

void check_layer_norm(const FloatArray& x, const AxisSplit& split, bool centered, double tolerance) {
  constexpr float epsilon = 1e-12F;
  const FloatArray scale = FloatArray::random(split.length, 4, 1);
  const FloatArray bias = FloatArray::random(split.length, 5);
  const Line expected = map_lines(x, split, split.length, [&](const Line& input) {
    Line line = standardized(input, centered, epsilon);
    for (std::int64_t i = 0; i < split.length; ++i)
      line[to_size(i)] = line[to_size(i)] * scale[i] + (centered ? bias[i] : 0);
    return line;
  });
  check_kernel(expected, tolerance, [&](simd::Target target, float* y, Executor& executor) {
    kernels::layer_norm({target, centered, epsilon, split.outer, split.length}, x.data(), scale.data(),
                        centered ? bias.data() : nullptr, y, executor);
  });
}

TEST_CASE("layer and RMS normalization") {
  for (const AxisSplit& split : splits()) {
    if (split.inner != 1) continue;
    const std::int64_t count = split.outer * split.length;
    check_layer_norm(FloatArray::random(count, 3), split, true, 2e-6);
    check_layer_norm(FloatArray::random(count, 3), split, false, 2e-6);
    check_layer_norm(FloatArray::random(count, 3, 0, 0.1F), split, true, 1e-7);  // constant rows
    // Floats near 10,000 are 0.001 apart, and so are the means; a one-pass variance would be wholly wrong.
    check_layer_norm(FloatArray::random(count, 3, 30, 1e4F), split, true, 1e-3);
  }
}

TEST_CASE("instance and group normalization") {
  constexpr std::int64_t batch = 2;
  constexpr std::int64_t channels = 6;
  const FloatArray scale = FloatArray::random(channels, 8);
  const FloatArray bias = FloatArray::random(channels, 9);
  for (const std::int64_t groups : {2, 6}) {
    for (const std::int64_t spatial : awkward_lengths) {
      const FloatArray x = FloatArray::random(batch * channels * spatial, 10);
      const AxisSplit split{batch * groups, channels / groups * spatial, 1};
      Line expected =
          map_lines(x, split, split.length, [](const Line& line) { return standardized(line, true, 0.5); });
      for (std::int64_t i = 0; i < x.size(); ++i) {
        expected[to_size(i)] =
            expected[to_size(i)] * scale[i / spatial % channels] + bias[i / spatial % channels];
      }
      check_kernel(expected, 2e-6, [&](simd::Target target, float* y, Executor& executor) {
        kernels::group_norm({target, 0.5F, batch, groups, channels / groups, spatial}, x.data(), scale.data(),
                            bias.data(), y, executor);
      });
    }
  }
}

TEST_CASE("group normalization of channels-last images") {
  constexpr std::int64_t channels = 18;
  const FloatArray scale = FloatArray::random(channels, 8);
  const FloatArray bias = FloatArray::random(channels, 9);
  for (const std::int64_t groups : {1, 6, 18}) {
    for (const std::int64_t spatial : {1, 7, 64, 129, 4001}) {
      const FloatArray planes = FloatArray::random(2 * channels * spatial, 10, 3, 5);
      const AxisSplit split{2 * groups, channels / groups * spatial, 1};
      const Line standard = map_lines(planes, split, split.length,
                                      [](const Line& line) { return standardized(line, true, 0.5); });
      FloatArray pixels(planes.size());
      Line expected(standard.size());
      for (std::int64_t i = 0; i < planes.size(); ++i) {
        const std::int64_t channel = i / spatial % channels;
        const std::int64_t at = (i / spatial / channels * spatial + i % spatial) * channels + channel;
        pixels[at] = planes.data()[i];
        expected[to_size(at)] = standard[to_size(i)] * scale[channel] + bias[channel];
      }
      check_kernel(expected, 2e-6, [&](simd::Target target, float* y, Executor& executor) {
        const kernels::GroupNormParams params{target, 0.5F, 2, groups, channels / groups, spatial};
        FloatArray scratch(kernels::ImageNormRun::scratch_size(params));
        kernels::ImageNormRun(params, scale.data(), bias.data(), scratch.data())
            .run(pixels.data(), y, executor);
      });
    }
  }
}

}  // namespace
}  // namespace opkit::test
