// Kernels of the unary ops and the activations. Where one takes only f32, the op's decomposition serves the
// rest.
#pragma once

#include <limits>

#include "opkit/cpu/reference/arithmetic.hpp"
#include "opkit/kernels/reference/elementwise.hpp"
#include "opkit/ops/activation.hpp"
#include "opkit/ops/unary.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using kernels::reference::Coefficients;

constexpr Coefficients coefficients_of(const ops::Unary auto&) { return {}; }
constexpr Coefficients coefficients_of(const ops::LeakyRelu& op) { return {op.alpha}; }
constexpr Coefficients coefficients_of(const ops::Elu& op) { return {op.alpha}; }
constexpr Coefficients coefficients_of(const ops::HardSigmoid& op) { return {op.alpha, op.beta}; }
constexpr Coefficients coefficients_of(const ops::Shrink& op) { return {op.bias, op.lambd}; }
constexpr Coefficients coefficients_of(const ops::IsInf& op) {
  return {op.detect_positive ? 1.0F : 0.0F, op.detect_negative ? 1.0F : 0.0F};
}

template <class Op, const auto& Function, class Types = Reals>
struct MapKernel {
  using Ops = registry<Op>;
  using Params = kernels::reference::MapParams;
  static constexpr std::string_view name = "map";
  static constexpr InputTypes types{Types::set};
  static constexpr KernelTraits traits{.in_place = true};

  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    return Params{ctx.output(0).size(), coefficients_of(op)};
  }

  static void run(const Params& params, RunContext& ctx) {
    using namespace kernels::reference;
    Types::select(ctx.input(0).dtype, [&]<class T>() {
      const auto* x = ctx.in<Stored<T>>(0);
      map_elements<Function>(params, x, ctx.out<decltype(call<Function>(*x, {}))>(0));
    });
  }
};

struct ExactGeluKernel : MapKernel<ops::Gelu, fn::gelu, OnlyFloat> {
  static Status accepts(const ops::Gelu& op, const NodeView&, const KernelOptions&) {
    return op.approximate == ops::Gelu::Approximate::none ? Status() : unsupported("it is approximate");
  }
};

struct ClipKernel {
  using Ops = registry<ops::Clip>;
  static constexpr std::string_view name = "clip";
  static constexpr InputTypes types{f32};
  static constexpr KernelTraits traits{.in_place = true};

  static void run(const ops::Clip&, RunContext& ctx) {
    kernels::reference::map_elements<fn::clip>(params_of(ctx), ctx.in<float>(0), ctx.out<float>(0));
  }

 protected:
  static kernels::reference::MapParams params_of(const KernelContext& ctx) {
    const auto bound = [&](std::int64_t k, float absent) {
      return ctx.has_input(k) ? ctx.input(k).at<float>(0) : absent;
    };
    constexpr float largest = std::numeric_limits<float>::max();
    const Coefficients ends{bound(ops::Clip::min, -largest), bound(ops::Clip::max, largest)};
    return {ctx.output(0).size(), ends};
  }
};

using unary_kernels =
    backend<MapKernel<ops::Abs, fn::abs, WideNumbers>, MapKernel<ops::Neg, fn::negate, WideNumbers>,
            MapKernel<ops::Sign, fn::sign, WideNumbers>, MapKernel<ops::Floor, fn::floor>,
            MapKernel<ops::Ceil, fn::ceil>, MapKernel<ops::Round, fn::round>,
            MapKernel<ops::Reciprocal, fn::reciprocal>, MapKernel<ops::Sqrt, fn::sqrt>,
            MapKernel<ops::Exp, fn::exp>, MapKernel<ops::Log, fn::log>,
            MapKernel<ops::Erf, fn::erf, WideNumbers>, MapKernel<ops::Sin, fn::sin>,
            MapKernel<ops::Cos, fn::cos>, MapKernel<ops::Tan, fn::tan>, MapKernel<ops::Asin, fn::asin>,
            MapKernel<ops::Acos, fn::acos>, MapKernel<ops::Atan, fn::atan>, MapKernel<ops::Sinh, fn::sinh>,
            MapKernel<ops::Cosh, fn::cosh>, MapKernel<ops::Tanh, fn::tanh>, MapKernel<ops::Asinh, fn::asinh>,
            MapKernel<ops::Acosh, fn::acosh>, MapKernel<ops::Atanh, fn::atanh>,
            MapKernel<ops::IsNaN, fn::is_nan>, MapKernel<ops::IsInf, fn::is_inf>,
            MapKernel<ops::Not, fn::invert, OnlyBool>, MapKernel<ops::BitwiseNot, fn::bit_not, WideIntegers>>;

using activation_kernels =
    backend<MapKernel<ops::Relu, fn::relu, OnlyFloat>, MapKernel<ops::LeakyRelu, fn::leaky_relu, OnlyFloat>,
            MapKernel<ops::Elu, fn::elu, OnlyFloat>, MapKernel<ops::Sigmoid, fn::sigmoid>,
            MapKernel<ops::HardSigmoid, fn::hard_sigmoid, OnlyFloat>,
            MapKernel<ops::HardSwish, fn::hard_swish, OnlyFloat>,
            MapKernel<ops::Softplus, fn::softplus, OnlyFloat>, MapKernel<ops::Shrink, fn::shrink, WideIntegers>,
            ExactGeluKernel, ClipKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
