// The ops that a kernel can apply to its results as a `simd::Activation`.
#pragma once

#include <limits>
#include <optional>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/activation.hpp"
#include "opkit/simd/activation.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Nothing for another op, or for one whose parameters are not constant.
inline std::optional<simd::Activation> activation_of(AnyOp any, const NodeView& node) {
  using simd::Activation;
  using Kind = Activation::Kind;
  if (any.as<ops::Relu>() != nullptr) return Activation::relu();
  if (any.as<ops::Sigmoid>() != nullptr) return Activation{Kind::sigmoid};
  if (any.as<ops::Tanh>() != nullptr) return Activation{Kind::tanh};
  if (any.as<ops::HardSwish>() != nullptr) return Activation::hard_swish();
  if (const auto* op = any.as<ops::LeakyRelu>()) return Activation{Kind::leaky_relu, op->alpha};
  if (const auto* op = any.as<ops::Elu>()) return Activation{Kind::elu, op->alpha};
  if (const auto* op = any.as<ops::HardSigmoid>()) return Activation{Kind::hard_sigmoid, op->alpha, op->beta};
  if (const auto* op = any.as<ops::Swish>()) return Activation::silu(op->alpha);
  if (const auto* op = any.as<ops::Gelu>())
    return Activation{op->approximate == ops::Gelu::Approximate::tanh ? Kind::gelu_tanh : Kind::gelu};
  if (any.as<ops::Clip>() == nullptr) return std::nullopt;

  constexpr double largest = std::numeric_limits<float>::max();  // the specification's default bound
  const std::optional<double> low = node.has_input(ops::Clip::min) ? node.real(ops::Clip::min) : -largest;
  const std::optional<double> high = node.has_input(ops::Clip::max) ? node.real(ops::Clip::max) : largest;
  if (!low || !high) return std::nullopt;
  return Activation::clamp(static_cast<float>(*low), static_cast<float>(*high));
}

inline std::optional<simd::Activation> activation_of(const Node& node) { return activation_of(node.op, node); }

}  // namespace opkit::inline OPKIT_FLAGS::cpu
