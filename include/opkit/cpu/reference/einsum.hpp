// The kernel for an Einsum whose ranks are known only at run time: one loop for each label.
#pragma once

#include <algorithm>

#include "opkit/cpu/reference/matmul.hpp"
#include "opkit/ops/einsum.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct EinsumKernel {
  using Ops = registry<ops::Einsum>;
  static constexpr std::string_view name = "einsum";
  static constexpr InputTypes types{f32 | f64 | wide_ints};

  struct Params {
    Ints sizes;    ///< Of the loops, outermost first.
    Ints strides;  ///< For each loop: that of each input, then that of the output.
  };

  static Status accepts(const ops::Einsum& op, const NodeView& node, const KernelOptions&) {
    return op.as_products(node) ? unsupported("products of matrices are faster") : Status();
  }

  static Result<Params> prepare(const ops::Einsum& op, PrepareContext& ctx) {
    Ints ranks;
    for (std::int64_t k = 0; k < ctx.input_count(); ++k) ranks.push_back(ctx.input(k).rank());
    OPKIT_TRY_ASSIGN(const ops::Equation equation, ops::Equation::parse(op.equation, ranks));
    Params params;
    for (std::int64_t label = 0; label < equation.label_count(); ++label)
      add_loop(params, equation, label, ctx);
    if (!checked_element_count(params.sizes))
      return error(ErrorCode::limit, "it has loops of {}", params.sizes);
    ctx.request_scratch<std::int64_t>(ctx.input_count() + 1);
    return params;
  }

  static void run(const Params& params, RunContext& ctx) {
    std::fill_n(ctx.out<std::byte>(0), ctx.output(0).bytes(), std::byte{0});
    std::fill_n(ctx.scratch<std::int64_t>(), ctx.input_count() + 1, 0);
    if (params.sizes.contains(0)) return;
    WrappingNumbers::select(wrapping_dtype(ctx.input(0).dtype),
                            [&]<class T>() { accumulate<T>(params, ctx, 0); });
  }

 private:
  static void add_loop(Params& params, const ops::Equation& equation, std::int64_t label,
                       const PrepareContext& ctx) {
    std::int64_t size = 1;
    Ints strides;
    for (std::int64_t k = 0; k <= ctx.input_count(); ++k) {
      const bool is_input = k < ctx.input_count();
      const Ints& shape = is_input ? ctx.input(k).shape : ctx.output(0).shape;
      const Ints labels = is_input ? equation.operand(k) : equation.output;
      strides.push_back(0);
      for (std::int64_t axis = 0; axis < labels.size(); ++axis) {
        if (labels[axis] != label || shape[axis] == 1) continue;
        size = shape[axis];
        strides.back() += element_count(shape.from(axis + 1));
      }
    }
    if (size == 1) return;
    params.sizes.push_back(size);
    params.strides.append(strides);
  }

  /// The scratch holds the offset into each operand.
  template <class T>
  static void accumulate(const Params& params, RunContext& ctx, std::int64_t loop) {
    auto* offsets = ctx.scratch<std::int64_t>();
    const std::int64_t inputs = ctx.input_count();
    if (loop == params.sizes.size()) {
      T product = 1;
      for (std::int64_t k = 0; k < inputs; ++k) product *= ctx.in<T>(k)[offsets[k]];
      ctx.out<T>(0)[offsets[inputs]] += product;
      return;
    }
    const auto move = [&](std::int64_t steps) {
      for (std::int64_t k = 0; k <= inputs; ++k) offsets[k] += steps * params.strides[loop * (inputs + 1) + k];
    };
    for (std::int64_t step = 0; step < params.sizes[loop]; ++step, move(1))
      accumulate<T>(params, ctx, loop + 1);
    move(-params.sizes[loop]);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
