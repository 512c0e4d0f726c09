#include "opkit/kernels/gemm.hpp"

#include "kernels/product_support.hpp"

namespace opkit::test {
namespace {

/// Draws the strides, the orientation of B and the epilogue. Gaps between the rows of C must stay as they are.
void check_gemm(Dice& dice, simd::Target target, std::int64_t rows, std::int64_t columns, std::int64_t depth) {
  INFO(simd::to_string(target).data(), ": ", rows, " x ", columns, " x ", depth);
  const bool transposed = dice.flip();
  const bool has_bias = dice.flip();
  const bool has_residual = dice.flip();
  const kernels::GemmParams params{target,
                                   rows,
                                   columns,
                                   depth,
                                   depth + dice.between(0, 2),
                                   columns + dice.between(0, 2),
                                   columns + dice.between(0, 2),
                                   dice.activation()};
  const std::int64_t b_stride = (transposed ? depth : columns) + dice.between(0, 2);
  const auto a = dice.floats(rows * params.a_stride);
  const auto b = dice.floats((transposed ? columns : depth) * b_stride);
  const auto bias = dice.floats(columns);
  const auto residual = dice.floats(rows * params.residual_stride);
  const auto before = dice.floats(rows * params.c_stride);

  auto expected = before;
  for (std::int64_t i = 0; i < rows; ++i) {
    for (std::int64_t j = 0; j < columns; ++j) {
      double sum =
          (has_bias ? at(bias, j) : 0) + (has_residual ? at(residual, i * params.residual_stride + j) : 0);
      for (std::int64_t k = 0; k < depth; ++k) {
        sum += at(a, i * params.a_stride + k) * at(b, transposed ? j * b_stride + k : k * b_stride + j);
      }
      expected[to_size(i * params.c_stride + j)] = static_cast<float>(activated(params.activation, sum));
    }
  }

  std::vector<float> packed(to_size(kernels::packed_matrix_size(target, depth, columns)));
  kernels::pack_matrix(target, {depth, columns, b_stride, transposed}, Misaligned(b).data(), packed.data());
  check_runs(expected, sum_tolerance(depth), [&](Executor& executor) {
    auto c = before;
    kernels::gemm(params,
                  {a.data(), packed.data(), has_bias ? bias.data() : nullptr,
                   has_residual ? residual.data() : nullptr, c.data()},
                  executor);
    return c;
  });
}

TEST_CASE("gemm: every tile size, whole and ragged, and empty operands") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    const int lanes = simd::lanes_of(target);
    for (std::int64_t rows = 0; rows <= 9; ++rows) {
      for (int vectors = 0; vectors <= 5; ++vectors) {
        check_gemm(dice, target, rows, std::int64_t{vectors} * lanes, dice.between(0, 20));
        check_gemm(dice, target, rows, vectors * lanes + dice.between(1, lanes - 1), dice.between(0, 20));
      }
    }
  }
}

TEST_CASE("gemm: several blocks of rows, chunks of depth and tasks") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    check_gemm(dice, target, 301, 83, 37);
    check_gemm(dice, target, 13, 70, 1301);
    check_gemm(dice, target, 1, 333, 700);
    check_gemm(dice, target, 150, 3, 0);
  }
}

TEST_CASE("gemm: a row or two take several panels at once") {
  Dice dice;
  for (const simd::Target target : available_targets()) {
    const int lanes = simd::lanes_of(target);
    for (int vectors = 4; vectors <= 34; ++vectors)
      check_gemm(dice, target, 1 + vectors % 2, vectors * lanes - dice.between(0, 1), dice.between(0, 9));
  }
}

TEST_CASE("gemm: passing over zeros changes no result") {
  Dice dice;
  SerialExecutor serial;
  for (const simd::Target target : available_targets()) {
    for (int round = 0; round < 40; ++round) {
      const std::int64_t rows = round < 30 ? 1 + round / 2 : dice.between(30, 300);
      const std::int64_t depth = dice.between(16, round % 4 == 0 ? 3000 : 200);
      const std::int64_t columns = dice.between(16, round < 4 ? 600 : 90);
      INFO(simd::to_string(target).data(), ": ", rows, " x ", columns, " x ", depth);
      const auto a = dice.sparse_pixels(rows, depth);
      std::vector<float> packed(to_size(kernels::packed_matrix_size(target, depth, columns)));
      kernels::pack_matrix(target, {depth, columns, columns}, dice.floats(depth * columns).data(),
                           packed.data());
      const auto product = [&](bool has_finite_b) {
        std::vector<float> c(to_size(rows * columns));
        kernels::gemm(kernels::dense_gemm(target, rows, columns, depth),
                      {.a = a.data(), .packed_b = packed.data(), .c = c.data(), .has_finite_b = has_finite_b},
                      serial);
        return c;
      };
      CHECK((product(true) == product(false)));
    }
  }
}

TEST_CASE("all_finite finds an infinity or a NaN anywhere") {
  for (const simd::Target target : available_targets()) {
    for (std::size_t at = 0; at < 77; ++at) {
      std::vector<float> x(77, -3e38F);
      CHECK(kernels::all_finite(target, x.data(), 77));
      x[at] = at % 2 == 0 ? NAN : -INFINITY;
      CHECK_FALSE(kernels::all_finite(target, x.data(), 77));
    }
  }
}

TEST_CASE("gemm accumulates in place, and a clamp lets NaN through") {
  for (const simd::Target target : available_targets()) {
    const std::vector<float> a{1, 2, NAN, 0};
    const std::vector<float> b{3, 4};
    std::vector<float> c{100, 100};
    std::vector<float> packed(to_size(kernels::packed_matrix_size(target, 2, 1)));
    kernels::pack_matrix(target, {.depth = 2, .columns = 1, .stride = 1}, b.data(), packed.data());
    kernels::GemmParams params = kernels::dense_gemm(target, 2, 1, 2);
    params.activation = simd::Activation::relu();
    SerialExecutor serial;
    kernels::gemm(params, {.a = a.data(), .packed_b = packed.data(), .residual = c.data(), .c = c.data()},
                  serial);
    CHECK(c[0] == 111);
    CHECK(std::isnan(c[1]));
  }
}

}  // namespace
}  // namespace opkit::test
