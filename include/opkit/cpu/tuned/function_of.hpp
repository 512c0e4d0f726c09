// The ops that the SIMD loops for unary and binary arithmetic compute. Each function gives nothing for another
// op.
#pragma once

#include <optional>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/binary.hpp"
#include "opkit/kernels/unary.hpp"
#include "opkit/ops/activation.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

inline std::optional<kernels::MathFunction> math_function_of(OpId op) {
  using enum kernels::MathFunction;
  if (op == op_id<ops::Exp>) return exp;
  if (op == op_id<ops::Log>) return log;
  if (op == op_id<ops::Erf>) return erf;
  if (op == op_id<ops::Sqrt>) return sqrt;
  if (op == op_id<ops::Reciprocal>) return reciprocal;
  if (op == op_id<ops::Neg>) return negate;
  if (op == op_id<ops::Abs>) return abs;
  if (op == op_id<ops::Sin>) return sin;
  if (op == op_id<ops::Cos>) return cos;
  if (op == op_id<ops::Atan>) return atan;
  if (op == op_id<ops::Softplus>) return softplus;
  if (op == op_id<ops::Round>) return round;
  if (op == op_id<ops::Floor>) return floor;
  if (op == op_id<ops::Ceil>) return ceil;
  return std::nullopt;
}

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
