// Kernels of the ops whose inputs broadcast.
#pragma once

#include <array>
#include <type_traits>

#include "opkit/cpu/reference/arithmetic.hpp"
#include "opkit/kernels/reference/elementwise.hpp"
#include "opkit/ops/activation.hpp"
#include "opkit/ops/variadic.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct BroadcastingKernel {
  using Params = kernels::reference::BroadcastParams;
  static constexpr KernelTraits traits{.in_place = true};

  template <class Op>
  static Result<Params> prepare(const Op&, PrepareContext& ctx) {
    return plan(ctx);
  }

 private:
  static Result<Params> plan(const PrepareContext& ctx) {
    SmallVector<Span<std::int64_t>> shapes;
    for (std::int64_t k = 0; k < ctx.input_count(); ++k) shapes.push_back(ctx.input(k).shape);
    if (const auto params = kernels::reference::plan_broadcast(shapes, ctx.output(0).shape)) return *params;
    return unsupported("the shapes {} broadcast along too many separate axes", shapes);
  }
};

template <class Op, const auto& Function, class Types = CommonNumbers>
struct ZipKernel : BroadcastingKernel {
  using Ops = registry<Op>;
  static constexpr std::string_view name = "zip";
  static constexpr InputTypes types{Types::set};

  static void run(const Params& params, RunContext& ctx) {
    using namespace kernels::reference;
    Types::select(ctx.input(0).dtype, [&]<class T>() {
      const auto* a = ctx.in<Stored<T>>(0);
      zip_elements<Function>(params, a, ctx.in<Stored<T>>(1), ctx.out<decltype(Function(*a, *a))>(0));
    });
  }
};

template <class Op, const auto& Function, class Types = CommonNumbers>
struct DivisionKernel : ZipKernel<Op, Function, Types> {
  static Status run(const BroadcastingKernel::Params& params, RunContext& ctx) {
    const Tensor& divisors = ctx.input(1);
    const bool has_zero = Types::select(divisors.dtype, [&]<class T>() {
      return std::is_integral_v<T> && Span<T>::of(divisors.as<T>(), divisors.size()).contains(0);
    });
    if (has_zero) return invalid("integer division by zero");
    ZipKernel<Op, Function, Types>::run(params, ctx);
    return {};
  }
};

struct RemainderKernel : DivisionKernel<ops::Mod, fn::remainder, WideNumbers> {
  static Status accepts(const ops::Mod& op, const NodeView&, const KernelOptions&) {
    return op.fmod ? Status() : unsupported("fmod is 0");
  }
};

struct LeftShiftKernel : ZipKernel<ops::BitShift, fn::shift_left, WideIntegers> {
  static Status accepts(const ops::BitShift& op, const NodeView&, const KernelOptions&) {
    return op.direction == ops::BitShift::Direction::left ? Status() : unsupported("it shifts to the right");
  }
};

template <class Op, const auto& Function>
struct PairKernel : ZipKernel<Op, Function> {
  static Status accepts(const Op&, const NodeView& node, const KernelOptions&) {
    return node.inputs.size() == 2 ? Status() : unsupported("it has {} inputs, needs 2", node.inputs.size());
  }
};

struct PowerKernel : BroadcastingKernel {
  using Ops = registry<ops::Pow>;
  using Bases = Elements<float, double, std::int64_t>;
  static constexpr std::string_view name = "power";
  static constexpr InputTypes types{Bases::set, WideNumbers::set};

  static void run(const Params& params, RunContext& ctx) {
    Bases::select(ctx.input(0).dtype, [&]<class Base>() {
      WideNumbers::select(ctx.input(1).dtype, [&]<class Exponent>() {
        kernels::reference::zip_elements<fn::power>(params, ctx.in<Base>(0), ctx.in<Exponent>(1),
                                                    ctx.out<Base>(0));
      });
    });
  }
};

struct WhereKernel : BroadcastingKernel {
  using Ops = registry<ops::Where>;
  static constexpr std::string_view name = "where";
  static constexpr InputTypes types{boolean, whole_byte_types};

  static void run(const Params& params, RunContext& ctx) {
    switch (size_of(ctx.output(0).dtype)) {
      case 1: return select<1>(params, ctx);
      case 2: return select<2>(params, ctx);
      case 4: return select<4>(params, ctx);
      case 8: return select<8>(params, ctx);
      default: return select<16>(params, ctx);
    }
  }

 private:
  template <std::size_t Size>
  static void select(const Params& params, RunContext& ctx) {
    using namespace kernels::reference;
    using Bytes = std::array<std::byte, Size>;
    select_elements(params, ctx.in<Flag>(0), ctx.in<Bytes>(1), ctx.in<Bytes>(2), ctx.out<Bytes>(0));
  }
};

using Comparable = Elements<float, double, std::int32_t, std::int64_t, std::uint64_t, bool, std::string_view>;

using binary_kernels = backend<
    ZipKernel<ops::Add, fn::add>, ZipKernel<ops::Sub, fn::subtract>, ZipKernel<ops::Mul, fn::multiply>,
    DivisionKernel<ops::Div, fn::divide>, RemainderKernel, DivisionKernel<ops::Mod, fn::modulo, WideNumbers>,
    PowerKernel, PairKernel<ops::Min, fn::min>, PairKernel<ops::Max, fn::max>,
    ZipKernel<ops::PRelu, fn::prelu, OnlyFloat>, ZipKernel<ops::Equal, fn::equal, Comparable>,
    ZipKernel<ops::Less, fn::less, WideNumbers>, ZipKernel<ops::Greater, fn::greater, WideNumbers>,
    ZipKernel<ops::LessOrEqual, fn::at_most, Elements<float, std::int64_t>>,
    ZipKernel<ops::GreaterOrEqual, fn::at_least, Elements<float, std::int64_t>>,
    ZipKernel<ops::And, fn::both, OnlyBool>, ZipKernel<ops::Or, fn::either, OnlyBool>,
    ZipKernel<ops::Xor, fn::only_one, OnlyBool>, ZipKernel<ops::BitwiseAnd, fn::bit_and, WideIntegers>,
    ZipKernel<ops::BitwiseOr, fn::bit_or, WideIntegers>, ZipKernel<ops::BitwiseXor, fn::bit_xor, WideIntegers>,
    LeftShiftKernel, ZipKernel<ops::BitShift, fn::shift_right, WideIntegers>, WhereKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
