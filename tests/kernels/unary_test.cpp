#include "opkit/kernels/unary.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <numbers>

#include "kernels/float_checks.hpp"

namespace opkit::test {
namespace {

using kernels::MathFunction;
using simd::Activation;
using Kind = Activation::Kind;
using Exact = double (*)(double);

double hard_sigmoid(double x) { return std::clamp(x / 6 + 0.5, 0.0, 1.0); }
double softplus(double x) { return x < -87 ? 0 : std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }
double gelu(double x) { return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2; }
double gelu_tanh(double x) {
  return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
}

double error_in_ulps(float actual, double exact) {
  if (is_same(actual, static_cast<float>(exact))) return 0;
  if (!std::isfinite(actual) || !std::isfinite(exact)) return INFINITY;
  const int exponent = std::max(std::ilogb(exact), FLT_MIN_EXP - 1);
  return std::abs(actual - exact) / std::ldexp(1.0, exponent - (FLT_MANT_DIG - 1));
}

/// Every `step`th bit pattern, which reaches all exponents, and the special values.
std::vector<float> sweep(std::uint64_t step) {
  std::vector<float> values{-0.0F,        INFINITY, -INFINITY, NAN,    FLT_MAX, -FLT_MAX,
                            FLT_TRUE_MIN, 1,        88.72F,    88.73F, 2.5F,    -0.5F};
  for (std::uint64_t bits = 0; bits <= UINT32_MAX; bits += step)
    values.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  return values;
}

void run(simd::Target target, MathFunction function, std::vector<float>& values) {
  SerialExecutor executor;
  kernels::apply_math({target, function, std::ssize(values)}, values.data(), values.data(), executor);
}

void run(simd::Target target, Kind kind, std::vector<float>& values) {
  SerialExecutor executor;
  kernels::apply_activation({target, {kind, 1}, std::ssize(values)}, values.data(), values.data(), executor);
}

template <class Function, class Error>
double worst_error(const std::vector<float>& inputs, Function function, Error error_at) {
  double worst = 0;
  for (const simd::Target target : available_targets()) {
    std::vector<float> outputs = inputs;
    run(target, function, outputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) worst = std::max(worst, error_at(inputs[i], outputs[i]));
  }
  return worst;
}

auto ulps_from(Exact exact) {
  return [exact](float x, float y) { return error_in_ulps(y, exact(x)); };
}

auto scaled_distance_from(Exact exact) {
  return [exact](double x, double y) {
    if (std::isinf(x) || is_same(y, exact(x))) return 0.0;  // the formulas multiply infinity by zero
    return std::isnan(x + y) ? double{INFINITY} : std::abs(y - exact(x)) / std::max(1.0, std::abs(x));
  };
}

auto distance_from(Exact exact) {
  return [exact](double x, double y) {
    if (is_same(y, exact(x))) return 0.0;
    return std::isnan(y - exact(x)) ? double{INFINITY} : std::abs(y - exact(x));
  };
}

void check_error_bounds(const std::vector<float>& x) {
  CHECK(worst_error(x, MathFunction::exp, ulps_from(std::exp)) <= 1.5);
  CHECK(worst_error(x, MathFunction::log, ulps_from(std::log)) <= 1.5);
  CHECK(worst_error(x, MathFunction::erf, ulps_from(std::erf)) <= 2);
  CHECK(worst_error(x, MathFunction::sqrt, ulps_from(std::sqrt)) == 0);
  CHECK(worst_error(x, MathFunction::abs, ulps_from(std::fabs)) == 0);
  CHECK(worst_error(x, MathFunction::negate, ulps_from([](double v) { return -v; })) == 0);
  CHECK(worst_error(x, MathFunction::reciprocal, ulps_from([](double v) { return 1 / v; })) == 0);
  CHECK(worst_error(x, MathFunction::sin, distance_from(std::sin)) <= 1.5e-7);
  CHECK(worst_error(x, MathFunction::cos, distance_from(std::cos)) <= 1.5e-7);
  CHECK(worst_error(x, MathFunction::atan, ulps_from(std::atan)) <= 2.5);
  CHECK(worst_error(x, MathFunction::softplus, ulps_from(softplus)) <= 4);
  CHECK(worst_error(x, MathFunction::round, ulps_from(std::nearbyint)) == 0);
  CHECK(worst_error(x, MathFunction::floor, ulps_from(std::floor)) == 0);
  CHECK(worst_error(x, MathFunction::ceil, ulps_from(std::ceil)) == 0);
  CHECK(worst_error(x, Kind::tanh, ulps_from(std::tanh)) <= 2);
  CHECK(worst_error(x, Kind::sigmoid, ulps_from([](double v) { return v < -87 ? 0 : sigmoid(v); })) <= 3);
  CHECK(worst_error(x, Kind::silu, scaled_distance_from([](double v) { return v * sigmoid(v); })) <= 2e-7);
  CHECK(worst_error(x, Kind::gelu, scaled_distance_from(gelu)) <= 2e-7);
  CHECK(worst_error(x, Kind::gelu_tanh, scaled_distance_from(gelu_tanh)) <= 2e-7);
}

TEST_CASE("elementary functions keep their stated error bounds") { check_error_bounds(sweep(100'003)); }

TEST_CASE("elementary functions keep their bounds on a dense sweep" * doctest::skip()) {
  check_error_bounds(sweep(499));
}

TEST_CASE("sines are right where small and large angles share a vector") {
  std::vector<float> angles;
  for (int k = 0; k < 2000; ++k) angles.push_back(static_cast<float>(k) * (k % 301 == 0 ? 1e7F : -4.5F));
  CHECK(worst_error(angles, MathFunction::sin, distance_from(std::sin)) <= 1.5e-7);
  CHECK(worst_error({0, NAN, 1e20F}, MathFunction::cos, ulps_from(std::cos)) <= 1);
}

TEST_CASE("activations match their definitions at every length, and keep NaN") {
  struct Case {
    Activation activation;
    Exact exact;
  };
  const std::array<Case, 13> cases{{
      {{}, [](double x) { return x; }},
      {Activation::relu(), [](double x) { return x < 0 ? 0 : x; }},
      {Activation::clamp(-1, 2), [](double x) { return std::clamp(x, -1.0, 2.0); }},
      {{Kind::leaky_relu, 0.25F}, [](double x) { return x < 0 ? x / 4 : x; }},
      {{Kind::elu, 2}, [](double x) { return x < 0 ? 2 * std::expm1(x) : x; }},
      {{Kind::sigmoid}, sigmoid},
      {{Kind::tanh}, std::tanh},
      {Activation::silu(), [](double x) { return x * sigmoid(x); }},
      {Activation::silu(1.75F), [](double x) { return x * sigmoid(1.75 * x); }},
      {{Kind::hard_sigmoid, 1.0F / 6, 0.5F}, hard_sigmoid},
      {Activation::hard_swish(), [](double x) { return x * hard_sigmoid(x); }},
      {{Kind::gelu}, gelu},
      {{Kind::gelu_tanh}, gelu_tanh},
  }};
  for (const Case& each : cases) {
    for (const std::int64_t count : awkward_lengths) {
      CAPTURE(static_cast<int>(each.activation.kind));
      FloatArray x = FloatArray::random(count, 1, 8);
      if (count > 1) x[count / 2] = NAN;
      std::vector<double> expected(to_size(count));
      std::transform(x.data(), x.data() + count, expected.begin(), each.exact);
      check_kernel(expected, 3e-7, [&](simd::Target target, float* y, Executor& executor) {
        kernels::apply_activation({target, each.activation, count}, x.data(), y, executor);
      });
    }
  }
}

}  // namespace
}  // namespace opkit::test
