// Kernels of the products of matrices, and of the determinant.
#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/matmul.hpp"
#include "opkit/ops/matmul.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using WrappingNumbers = Elements<float, double, std::uint32_t, std::uint64_t>;

/// Signed integers have the same sums and products as unsigned ones, whose overflow is defined.
constexpr DType wrapping_dtype(DType dtype) { return dtype == i32 ? u32 : dtype == i64 ? u64 : dtype; }

/// The sizes of `a @ b`, and the pairs of matrices that their stacks broadcast to.
inline Result<kernels::PlainProduct> product_of_shapes(Span<std::int64_t> a, Span<std::int64_t> b) {
  kernels::PlainProduct product{
      .rows = a.size() > 1 ? a[a.size() - 2] : 1, .depth = a.back(), .columns = b.size() > 1 ? b.back() : 1};
  std::int64_t a_pitch = product.rows * product.depth;
  std::int64_t b_pitch = product.depth * product.columns;
  for (std::int64_t from_end = 3; from_end <= std::max(a.size(), b.size()); ++from_end) {
    const std::int64_t a_size = from_end <= a.size() ? a[a.size() - from_end] : 1;
    const std::int64_t b_size = from_end <= b.size() ? b[b.size() - from_end] : 1;
    if (!product.stack.wrap(
            {a_size == 1 ? b_size : a_size, a_size == 1 ? 0 : a_pitch, b_size == 1 ? 0 : b_pitch}))
      return unsupported("the stacks of {} and {} broadcast along too many axes", a, b);
    a_pitch *= a_size;
    b_pitch *= b_size;
  }
  return product;
}

struct MatMulKernel {
  using Ops = registry<ops::MatMul>;
  static constexpr std::string_view name = "matmul";
  static constexpr InputTypes types{f32 | f64 | wide_ints};

  static Result<kernels::PlainProduct> prepare(const ops::MatMul&, PrepareContext& ctx) {
    return product_of_shapes(ctx.input(0).shape, ctx.input(1).shape);
  }

  static void run(const kernels::PlainProduct& product, RunContext& ctx) {
    WrappingNumbers::select(wrapping_dtype(ctx.input(0).dtype), [&]<class T>() {
      kernels::plain_product(product, ctx.in<T>(0), ctx.in<T>(1), ctx.out<T>(0), ctx.executor());
    });
  }
};

struct GemmKernel {
  using Ops = registry<ops::Gemm>;
  static constexpr std::string_view name = "gemm";
  static constexpr InputTypes types{f32 | f64 | i64 | u64};

  struct Params {
    kernels::PlainProduct product;
    float alpha;
    float beta;  ///< 0 if there is no addend.
    std::int64_t addend_row_stride = 0;
    std::int64_t addend_column_stride = 0;
  };

  static Result<Params> prepare(const ops::Gemm& op, PrepareContext& ctx) {
    const Ints& y = ctx.output(0).shape;
    Params params{{y[0], ctx.input(0).shape[op.transA ? 0 : 1], y[1], op.transA, op.transB}, op.alpha, 0};
    if (!ctx.has_input(ops::Gemm::C)) return params;
    const Ints& c = ctx.input(ops::Gemm::C).shape;
    params.beta = op.beta;
    params.addend_row_stride = c.size() == 2 && c.front() != 1 ? c.back() : 0;
    params.addend_column_stride = !c.empty() && c.back() != 1 ? 1 : 0;
    return params;
  }

  static void run(const Params& params, RunContext& ctx) {
    MatMulKernel::run(params.product, ctx);
    if (params.alpha == 1 && params.beta == 0) return;
    Elements<float, double, std::int64_t, std::uint64_t>::select(ctx.input(0).dtype, [&]<class T>() {
      scale_and_add(params, params.beta != 0 ? ctx.in<T>(ops::Gemm::C) : nullptr, ctx.out<T>(0));
    });
  }

 private:
  template <class T>
  static void scale_and_add(const Params& params, const T* addend, T* y) {
    for (std::int64_t row = 0; row < params.product.rows; ++row) {
      for (std::int64_t column = 0; column < params.product.columns; ++column, ++y) {
        const std::int64_t at = row * params.addend_row_stride + column * params.addend_column_stride;
        *y = combine(params.alpha, *y, params.beta, addend != nullptr ? addend[at] : T{0});
      }
    }
  }

  /// Integers stay exact unless a factor has a fraction.
  template <class T>
  static T combine(float alpha, T product, float beta, T addend) {
    if constexpr (std::is_floating_point_v<T>) {
      return alpha * product + beta * addend;
    } else {
      if (alpha != std::trunc(alpha) || beta != std::trunc(beta)) {
        return static_cast<T>(
            truncate_to_integer(alpha * static_cast<double>(product) + beta * static_cast<double>(addend)));
      }
      const auto times = [](float factor, T integer) {
        return static_cast<std::uint64_t>(truncate_to_integer(factor)) * static_cast<std::uint64_t>(integer);
      };
      return static_cast<T>(times(alpha, product) + times(beta, addend));
    }
  }
};

struct DetKernel {
  using Ops = registry<ops::Det>;
  static constexpr std::string_view name = "det";
  static constexpr InputTypes types{f32 | f64};

  struct Params {
    std::int64_t order;
  };

  static Result<Params> prepare(const ops::Det&, PrepareContext& ctx) {
    const std::int64_t order = ctx.input(0).shape.back();
    ctx.request_scratch<double>(order * order);
    return Params{order};
  }

  static void run(const Params& params, RunContext& ctx) {
    const std::int64_t cells = params.order * params.order;
    auto* matrix = ctx.scratch<double>();
    for (std::int64_t k = 0, count = ctx.output(0).size(); k < count; ++k) {
      for (std::int64_t cell = 0; cell < cells; ++cell)
        matrix[cell] = read_real(ctx.input(0), k * cells + cell);
      write_real(ctx.input(0).dtype, ctx.out<void>(0), k, eliminate(matrix, params.order));
    }
  }

 private:
  /// Gaussian elimination with partial pivoting. Returns the determinant.
  static double eliminate(double* matrix, std::int64_t order) {
    double determinant = 1;
    for (std::int64_t k = 0; k < order; ++k) {
      double* top = matrix + k * order;
      double* const end = matrix + order * order;
      double* pivot = top;
      for (double* row = top + order; row != end; row += order) {
        if (std::abs(row[k]) > std::abs(pivot[k]) || is_nan(row[k])) pivot = row;
      }
      if (pivot[k] == 0) return 0 * determinant;
      determinant *= pivot == top ? pivot[k] : -pivot[k];
      if (pivot != top) std::swap_ranges(top, top + order, pivot);
      for (double* row = top + order; row != end; row += order) {
        const double factor = row[k] / top[k];
        for (std::int64_t column = k; column < order; ++column) row[column] -= factor * top[column];
      }
    }
    return determinant;
  }
};

using matrix_kernels = backend<MatMulKernel, GemmKernel, DetKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
