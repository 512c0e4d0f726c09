// The ops that a kernel can apply to its results as a `simd::Activation`.
#pragma once

#include <limits>
#include <optional>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/activation.hpp"
#include "opkit/simd/activation.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Nothing for another op, or for one whose parameters are not constant.
inline std::optional<simd::Activation> activation_of(const Node& node) {
  using simd::Activation;
  using Kind = Activation::Kind;
  if (node.as<ops::Relu>() != nullptr) return Activation::relu();
  if (node.as<ops::Sigmoid>() != nullptr) return Activation{Kind::sigmoid};
  if (node.as<ops::Tanh>() != nullptr) return Activation{Kind::tanh};
  if (node.as<ops::HardSwish>() != nullptr) return Activation::hard_swish();
  if (const auto* op = node.as<ops::LeakyRelu>()) return Activation{Kind::leaky_relu, op->alpha};
  if (const auto* op = node.as<ops::Elu>()) return Activation{Kind::elu, op->alpha};
  if (const auto* op = node.as<ops::HardSigmoid>()) return Activation{Kind::hard_sigmoid, op->alpha, op->beta};
  if (const auto* op = node.as<ops::Swish>(); op != nullptr && op->alpha == 1) return Activation{Kind::silu};
  if (const auto* op = node.as<ops::Gelu>())
    return Activation{op->approximate == ops::Gelu::Approximate::tanh ? Kind::gelu_tanh : Kind::gelu};
  if (node.as<ops::Clip>() == nullptr) return std::nullopt;

  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::optional<double> low = node.has_input(ops::Clip::min) ? node.real(ops::Clip::min) : -infinity;
  const std::optional<double> high = node.has_input(ops::Clip::max) ? node.real(ops::Clip::max) : infinity;
  if (!low || !high) return std::nullopt;
  return Activation::clamp(static_cast<float>(*low), static_cast<float>(*high));
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
