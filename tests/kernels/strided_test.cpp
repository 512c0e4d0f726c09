// The kernels that walk a `LoopNest`: broadcasting arithmetic and transposition.
#include <algorithm>
#include <numeric>

#include "kernels/float_checks.hpp"
#include "opkit/kernels/binary.hpp"
#include "opkit/kernels/elementwise_chain.hpp"
#include "opkit/kernels/transpose.hpp"

namespace opkit::test {
namespace {

using Dims = std::vector<std::int64_t>;
using kernels::BinaryFunction;

std::int64_t count_of(const Dims& dims) {
  return std::accumulate(dims.begin(), dims.end(), std::int64_t{1}, [](auto a, auto b) { return a * b; });
}

Dims coordinates_of(std::int64_t index, const Dims& dims) {
  Dims coordinates(dims.size());
  for (std::size_t axis = dims.size(); axis-- > 0; index /= dims[axis]) coordinates[axis] = index % dims[axis];
  return coordinates;
}

/// Aligns the last axes, and wraps around those of size 1.
std::int64_t index_of(const Dims& coordinates, const Dims& dims) {
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    index = index * dims[axis] + coordinates[coordinates.size() - dims.size() + axis] % dims[axis];
  }
  return index;
}

double exact(BinaryFunction function, double a, double b) {
  if (function == BinaryFunction::prelu) return a < 0 ? a * b : a;
  if (std::isnan(a) || std::isnan(b)) return NAN;
  const std::array results{a + b, a - b, a * b, a / b, std::min(a, b), std::max(a, b)};
  return results.at(static_cast<std::size_t>(function));
}

void check_binary(BinaryFunction function, const Dims& a_dims, const Dims& b_dims, const Dims& y_dims) {
  FloatArray a = FloatArray::random(count_of(a_dims), 1);
  FloatArray b = FloatArray::random(count_of(b_dims), 2);
  if (a.size() > 2) a[1] = NAN;
  if (b.size() > 2) b[2] = NAN;
  std::vector<double> expected;
  for (std::int64_t i = 0; i < count_of(y_dims); ++i) {
    const Dims at = coordinates_of(i, y_dims);
    expected.push_back(static_cast<float>(exact(function, a[index_of(at, a_dims)], b[index_of(at, b_dims)])));
  }
  check_kernel(expected, 0, [&](simd::Target target, float* y, Executor& executor) {
    const auto params = kernels::plan_binary(target, function, a_dims, b_dims);
    if (params) kernels::apply_binary(*params, a.data(), b.data(), y, executor);
  });
}

/// |a| * b - c, whose first step may see one value for a whole block.
void check_chain(const Dims& a_dims, const Dims& b_dims, const Dims& c_dims, const Dims& y_dims) {
  using Step = kernels::FormulaStep;
  using Term = kernels::FormulaTerm;
  const FloatArray a = FloatArray::random(count_of(a_dims), 1);
  const FloatArray b = FloatArray::random(count_of(b_dims), 2);
  const FloatArray c = FloatArray::random(count_of(c_dims), 3);
  std::vector<double> expected;
  for (std::int64_t i = 0; i < count_of(y_dims); ++i) {
    const Dims at = coordinates_of(i, y_dims);
    const auto product = static_cast<float>(std::abs(a[index_of(at, a_dims)]) * b[index_of(at, b_dims)]);
    expected.push_back(static_cast<float>(product - c[index_of(at, c_dims)]));
  }
  const std::vector<Step> steps{
      {.kind = Step::Kind::math, .math = kernels::MathFunction::abs, .terms = {Term::input(0)}},
      {.kind = Step::Kind::binary,
       .binary = BinaryFunction::multiply,
       .terms = {Term::result(0), Term::input(1)}},
      {.kind = Step::Kind::binary,
       .binary = BinaryFunction::subtract,
       .terms = {Term::result(1), Term::input(2)}}};
  check_kernel(expected, 0, [&](simd::Target target, float* y, Executor& executor) {
    const auto params = kernels::plan_formula(target, steps, {a_dims, b_dims, c_dims}, y_dims);
    if (!params) return;
    FloatArray scratch(executor.workers() * params->scratch_size());
    const std::array inputs{a.data(), b.data(), c.data()};
    kernels::apply_formula(*params, inputs.data(), y, scratch.data(), executor);
  });
}

void check_transpose(const Dims& dims, const Dims& permutation) {
  const FloatArray x = FloatArray::random(count_of(dims), 3);
  const auto permuted = [&](const Dims& values) {
    Dims result;
    for (const std::int64_t axis : permutation) result.push_back(values[to_size(axis)]);
    return result;
  };
  std::vector<double> expected(to_size(x.size()));
  for (std::int64_t i = 0; i < x.size(); ++i)
    expected[to_size(index_of(permuted(coordinates_of(i, dims)), permuted(dims)))] = x[i];
  check_kernel(expected, 0, [&](simd::Target target, float* y, Executor& executor) {
    const auto params = kernels::plan_transpose(target, dims, permutation);
    if (params) kernels::apply_transpose(*params, x.data(), y, executor);
  });
}

TEST_CASE("binary functions are exact for every way of broadcasting") {
  for (int code = 0; code <= static_cast<int>(BinaryFunction::prelu); ++code) {
    const auto function = static_cast<BinaryFunction>(code);
    for (const std::int64_t n : awkward_lengths) {
      check_binary(function, {2, n}, {2, n}, {2, n});
      check_binary(function, {n}, {}, {n});
      check_binary(function, {3, 1}, {n}, {3, n});
      check_binary(function, {2, 3, n}, {3, 1}, {2, 3, n});
    }
  }
  check_binary(BinaryFunction::add, {}, {}, {});
  check_binary(BinaryFunction::add, {2, 0, 3}, {1, 3}, {2, 0, 3});
  check_binary(BinaryFunction::subtract, {2, 1, 3, 1, 2}, {4, 1, 5, 1}, {2, 4, 3, 5, 2});
  check_binary(BinaryFunction::subtract, {7, 1, 1001}, {15, 1001}, {7, 15, 1001});  // tasks start inside rows
}

TEST_CASE("chains are exact for every way of broadcasting") {
  const auto along = [](Dims dims, unsigned axes) {
    for (std::size_t axis = 0; axis < dims.size(); ++axis)
      dims[axis] = (axes >> axis & 1U) != 0 ? dims[axis] : 1;
    return dims;
  };
  // Rows and periods that are shorter than a vector, than a block, and longer.
  for (const Dims& dims : {Dims{70, 5, 3}, Dims{2, 11, 49}, Dims{3, 2, 130}, Dims{2, 2, 601}}) {
    for (unsigned a = 0; a < 8; ++a) {
      for (unsigned b = 0; b < 8; ++b) check_chain(along(dims, a), along(dims, b), along(dims, ~(a | b)), dims);
    }
  }
  check_chain({}, {}, {}, {});
  check_chain({7, 1, 1}, {1001, 5}, {5}, {7, 1001, 5});  // tasks start inside rows
}

TEST_CASE("axes merge where they can, and too many are refused") {
  const auto plan = [](Span<std::int64_t> a, Span<std::int64_t> b) {
    return kernels::plan_binary(simd::Target::portable, BinaryFunction::add, a, b);
  };
  CHECK(plan({2, 3, 1, 4}, {2, 3, 1, 4}).value_or(kernels::BinaryParams{}).row.size == 24);
  CHECK_FALSE(plan({2, 1, 2, 1, 2, 1, 2}, {1, 2, 1, 2, 1, 2, 1}).has_value());
}

TEST_CASE("transposition moves every element to its place") {
  for (const std::int64_t rows : awkward_lengths) {
    for (const std::int64_t columns : awkward_lengths) check_transpose({rows, columns}, {1, 0});
  }
  Dims permutation{0, 1, 2, 3};
  for (bool more = true; more; more = std::next_permutation(permutation.begin(), permutation.end())) {
    check_transpose({2, 17, 3, 5}, permutation);
    check_transpose({3, 1, 4, 1}, permutation);
    check_transpose({2, 0, 3, 2}, permutation);
  }
  check_transpose({}, {});
  check_transpose({3, 150, 200}, {0, 2, 1});  // large enough to split
}

}  // namespace
}  // namespace opkit::test
