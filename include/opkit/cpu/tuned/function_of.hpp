// The ops that the SIMD loops for unary and binary arithmetic compute. Each function gives nothing for another
// op.
#pragma once

#include <optional>
#include <utility>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/binary.hpp"
#include "opkit/kernels/unary.hpp"
#include "opkit/ops/activation.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct MathOps {
  using Ops = registry<ops::Exp, ops::Log, ops::Erf, ops::Sqrt, ops::Reciprocal, ops::Neg, ops::Abs, ops::Sin,
                       ops::Cos, ops::Atan, ops::Softplus, ops::Round, ops::Floor, ops::Ceil>;
  using Function = kernels::MathFunction;

  static constexpr Function function_of(const ops::Exp&) { return Function::exp; }
  static constexpr Function function_of(const ops::Log&) { return Function::log; }
  static constexpr Function function_of(const ops::Erf&) { return Function::erf; }
  static constexpr Function function_of(const ops::Sqrt&) { return Function::sqrt; }
  static constexpr Function function_of(const ops::Reciprocal&) { return Function::reciprocal; }
  static constexpr Function function_of(const ops::Neg&) { return Function::negate; }
  static constexpr Function function_of(const ops::Abs&) { return Function::abs; }
  static constexpr Function function_of(const ops::Sin&) { return Function::sin; }
  static constexpr Function function_of(const ops::Cos&) { return Function::cos; }
  static constexpr Function function_of(const ops::Atan&) { return Function::atan; }
  static constexpr Function function_of(const ops::Softplus&) { return Function::softplus; }
  static constexpr Function function_of(const ops::Round&) { return Function::round; }
  static constexpr Function function_of(const ops::Floor&) { return Function::floor; }
  static constexpr Function function_of(const ops::Ceil&) { return Function::ceil; }

  static std::optional<Function> function_of(OpId op) { return find(op, Ops::OpList{}); }

 private:
  template <class... Listed>
  static std::optional<Function> find(OpId op, opkit::detail::TypeList<Listed...> /*ops*/) {
    for (const auto& [id, function] : {std::pair(op_id<Listed>, function_of(Listed{}))...}) {
      if (id == op) return function;
    }
    return std::nullopt;
  }
};

/// Exporters write `x * x` and `x * x * x` as powers.
inline std::optional<kernels::MathFunction> power_function_of(std::optional<double> exponent) {
  if (exponent == 2.0) return kernels::MathFunction::square;
  if (exponent == 3.0) return kernels::MathFunction::cube;
  return std::nullopt;
}

/// For a node with two inputs.
inline std::optional<kernels::BinaryFunction> binary_function_of(OpId op) {
  using enum kernels::BinaryFunction;
  if (op == op_id<ops::Add> || op == op_id<ops::Sum>) return add;
  if (op == op_id<ops::Sub>) return subtract;
  if (op == op_id<ops::Mul>) return multiply;
  if (op == op_id<ops::Div>) return divide;
  if (op == op_id<ops::Min>) return min;
  if (op == op_id<ops::Max>) return max;
  if (op == op_id<ops::PRelu>) return prelu;
  return std::nullopt;
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
