// The SIMD kernels of the float ops that work element by element.
#pragma once

#include "opkit/cpu/tuned/activation_of.hpp"
#include "opkit/cpu/tuned/function_of.hpp"
#include "opkit/kernels/binary.hpp"
#include "opkit/kernels/convert.hpp"
#include "opkit/kernels/unary.hpp"
#include "opkit/ops/activation.hpp"
#include "opkit/ops/cast.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdActivationKernel {
  using Ops = registry<ops::Relu, ops::Clip, ops::LeakyRelu, ops::Elu, ops::Sigmoid, ops::Tanh,
                       ops::HardSigmoid, ops::HardSwish, ops::Swish, ops::Gelu>;
  static constexpr std::string_view name = "activation.simd";
  static constexpr InputTypes types{f32};
  static constexpr KernelTraits traits{.in_place = true};

  template <class Op>
  static Status accepts(const Op& op, const NodeView& node, const KernelOptions&) {
    return activation_of({&op_def<Op>, &op}, node) ? Status()
                                                   : unsupported("its parameters are unusual or not constant");
  }

  template <class Op>
  static Status pack(const Op& op, PackContext& ctx) {
    OPKIT_TRY_ASSIGN(auto* kept, ctx.add_packed<simd::Activation>(1));
    *kept = *activation_of({&op_def<Op>, &op}, ctx);
    return {};
  }

  static Result<kernels::ActivationParams> prepare(const auto&, PrepareContext& ctx) {
    return kernels::ActivationParams{ctx.target(), *ctx.packed<simd::Activation>(0), ctx.output(0).size()};
  }

  static void run(const kernels::ActivationParams& params, RunContext& ctx) {
    kernels::apply_activation(params, ctx.in<float>(0), ctx.out<float>(0), ctx.executor());
  }
};

struct SimdMathKernel {
  using Ops = MathOps::Ops;
  static constexpr std::string_view name = "math.simd";
  static constexpr InputTypes types{f32};
  static constexpr KernelTraits traits{.in_place = true};

  struct Params {
    kernels::MathRow row;
    std::int64_t count;
  };

  template <class Op>
  static Result<Params> prepare(const Op&, PrepareContext& ctx) {
    return Params{kernels::math_row_for<MathOps::function_of(Op{})>(ctx.target()), ctx.output(0).size()};
  }

  static void run(const Params& params, RunContext& ctx) {
    kernels::apply_math_row(params.row, params.count, ctx.in<float>(0), ctx.out<float>(0), ctx.executor());
  }
};

/// Declines a node whose loops might not fit in a `LoopNest`.
inline Status expect_nestable(const Type& type) {
  constexpr std::int64_t most = kernels::LoopNest::capacity;
  return type.has_rank && type.rank() <= most ? Status() : unsupported("the rank may exceed {}", most);
}

struct SimdBinaryKernel {
  using Ops = registry<ops::Add, ops::Sub, ops::Mul, ops::Div, ops::Min, ops::Max, ops::Sum, ops::PRelu>;
  static constexpr std::string_view name = "binary.simd";
  static constexpr InputTypes types{f32};
  static constexpr KernelTraits traits{.in_place = true};

  static Status accepts(const auto&, const NodeView& node, const KernelOptions&) {
    if (node.inputs.size() != 2 || !node.has_output(0)) return unsupported("it does not combine two inputs");
    return expect_nestable(node.output(0));
  }

  template <class Op>
  static Result<kernels::BinaryParams> prepare(const Op&, PrepareContext& ctx) {
    return *kernels::plan_binary(ctx.target(), *binary_function_of(op_id<Op>), ctx.input(0).shape,
                                 ctx.input(1).shape);
  }

  static void run(const kernels::BinaryParams& params, RunContext& ctx) {
    kernels::apply_binary(params, ctx.in<float>(0), ctx.in<float>(1), ctx.out<float>(0), ctx.executor());
  }
};

struct SimdPowerKernel {
  using Ops = registry<ops::Pow>;
  static constexpr std::string_view name = "power.simd";
  static constexpr InputTypes types{f32};
  static constexpr KernelTraits traits{.in_place = true};

  static Status accepts(const ops::Pow&, const NodeView& node, const KernelOptions&) {
    return power_function_of(node.real(1)) ? Status() : unsupported("the exponent is not a constant 2 or 3");
  }

  static Result<kernels::MathParams> prepare(const ops::Pow&, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const Tensor* exponent, ctx.constant(1));
    return kernels::MathParams{ctx.target(), *power_function_of(read_real(*exponent, 0)), ctx.output(0).size()};
  }

  static void run(const kernels::MathParams& params, RunContext& ctx) {
    kernels::apply_math(params, ctx.in<float>(0), ctx.out<float>(0), ctx.executor());
  }
};

struct SimdCastKernel {
  using Ops = registry<ops::Cast>;
  static constexpr std::string_view name = "cast.simd";
  static constexpr KernelTraits traits{.in_place = true};

  static Status accepts(const ops::Cast& op, const NodeView& node, const KernelOptions&) {
    const DType from = node.input(0).dtype;
    return kernels::is_common_conversion(from, op.to) ? Status()
                                                      : unsupported("it casts {} to {}", from, op.to);
  }

  static Result<kernels::ConvertParams> prepare(const ops::Cast& op, PrepareContext& ctx) {
    return kernels::ConvertParams{ctx.target(), ctx.input(0).dtype, op.to, ctx.output(0).size()};
  }

  static void run(const kernels::ConvertParams& params, RunContext& ctx) {
    kernels::apply_conversion(params, ctx.in<std::byte>(0), ctx.out<std::byte>(0), ctx.executor());
  }
};

using simd_elementwise_kernels =
    backend<SimdActivationKernel, SimdMathKernel, SimdBinaryKernel, SimdPowerKernel, SimdCastKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
