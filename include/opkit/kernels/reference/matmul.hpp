// Products of matrices in plain loops. Integers are passed as unsigned, so that their sums wrap.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/kernels/loop_nest.hpp"
#include "opkit/kernels/parallel.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// [rows, depth] times [depth, columns], for each pair of matrices in `stack`.
struct PlainProduct {
  std::int64_t rows = 1;
  std::int64_t depth = 1;
  std::int64_t columns = 1;
  bool a_transposed = false;
  bool b_transposed = false;
  LoopNest stack{};
};

template <class T>
T dot_product(const T* a, std::int64_t a_stride, const T* b, std::int64_t count) {
  T sum = 0;
  for (std::int64_t k = 0; k < count; ++k) sum += a[k * a_stride] * b[k];
  return sum;
}

/// Either way round, the inner loop reads consecutive elements of `b`.
template <class T>
void multiply_row(const PlainProduct& product, const T* a, const T* b, T* y) {
  const std::int64_t a_stride = product.a_transposed ? product.rows : 1;
  if (product.b_transposed) {
    for (std::int64_t column = 0; column < product.columns; ++column)
      y[column] = dot_product(a, a_stride, b + column * product.depth, product.depth);
    return;
  }
  const std::int64_t columns = product.columns;
  std::fill_n(y, columns, T{0});
  for (std::int64_t k = 0; k < product.depth; ++k) {
    const T factor = a[k * a_stride];
    for (std::int64_t column = 0; column < columns; ++column) y[column] += factor * b[k * columns + column];
  }
}

template <class T>
void plain_product(const PlainProduct& product, const T* a, const T* b, T* y, Executor& executor) {
  const std::int64_t all_rows = product.stack.iterations() * product.rows;
  if (product.depth == 0) {
    std::fill_n(y, all_rows * product.columns, T{0});
    return;
  }
  const std::int64_t row_stride = product.a_transposed ? 1 : product.depth;
  for_ranges(executor, all_rows, product.depth * product.columns,
             [&](std::int64_t begin, std::int64_t end, int) {
               for (std::int64_t row = begin; row < end; ++row) {
                 const LoopCursor pair(product.stack, row / product.rows);
                 multiply_row(product, a + pair.first() + row % product.rows * row_stride, b + pair.second(),
                              y + row * product.columns);
               }
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
