// Turns the formulas that exporters write for GELU, QuickGELU, SiLU and hard swish into those ops.
//
// Each is a product of x, a gate that depends on x alone, and a constant, grouped in any order. The gate's
// argument is expanded as a polynomial in x, so the way in which it is written does not matter either.
#pragma once

#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "opkit/cpu/tuned/arithmetic_patterns.hpp"
#include "opkit/ops/activation.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Expands values into polynomials in one value.
class CubicExpander {
 public:
  using Cubic = std::array<double, 4>;  ///< lowest power first

  explicit CubicExpander(const Value* x) : x_(x) {}

  /// Whether `value` is this polynomial, to the precision of float constants.
  bool is(const Value* value, const Cubic& expected) const {
    const std::optional<Cubic> found = expand(value, max_depth);
    for (std::size_t power = 0; found && power < expected.size(); ++power) {
      if (!is_near((*found)[power], expected[power])) return false;
    }
    return found.has_value();
  }

  static bool is_near(double found, double expected) {
    return std::abs(found - expected) <= 3e-7 * std::abs(expected);
  }

 private:
  static constexpr int max_depth = 6;

  std::optional<Cubic> expand(const Value* value, int depth) const {
    if (value == x_) return Cubic{0, 1};
    if (depth == 0) return std::nullopt;
    if (const auto scaled = match_scaled(value))
      return product(expand(scaled->value, depth - 1), Cubic{scaled->scalar});
    if (const auto shifted = match_with_scalar<ops::Add>(value))
      return sum(expand(shifted->value, depth - 1), Cubic{shifted->scalar});
    if (const Node* node = node_of<ops::Add>(value))
      return sum(expand(node->operand(0), depth - 1), expand(node->operand(1), depth - 1));
    if (const Node* node = node_of<ops::Mul>(value))
      return product(expand(node->operand(0), depth - 1), expand(node->operand(1), depth - 1));
    if (const Node* node = node_of<ops::Pow>(value); node != nullptr && node->operand(0) == x_) {
      if (scalar_operand(*node, 1) == 2.0) return Cubic{0, 0, 1};
      if (scalar_operand(*node, 1) == 3.0) return Cubic{0, 0, 0, 1};
    }
    return std::nullopt;
  }

  static std::optional<Cubic> sum(std::optional<Cubic> a, const std::optional<Cubic>& b) {
    if (!a || !b) return std::nullopt;
    for (std::size_t power = 0; power < a->size(); ++power) (*a)[power] += (*b)[power];
    return a;
  }

  static std::optional<Cubic> product(const std::optional<Cubic>& a, const std::optional<Cubic>& b) {
    if (!a || !b) return std::nullopt;
    Cubic result{};
    for (std::size_t i = 0; i < result.size(); ++i) {
      for (std::size_t j = 0; j < result.size(); ++j) {
        const double term = (*a)[i] * (*b)[j];
        if (term == 0) continue;
        if (i + j >= result.size()) return std::nullopt;
        result[i + j] += term;
      }
    }
    return result;
  }

  const Value* x_;
};

class FuseActivations {
 public:
  using Ops = registry<ops::Erf, ops::Tanh, ops::Sigmoid, ops::HardSigmoid, ops::Clip>;
  using Parts = registry<ops::Gelu, ops::Swish, ops::HardSwish>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions&) const {
    if (!makes_ranked_floats(node)) return {};
    const WithScalar whole = match_scaled(node.outputs[0]).value_or(WithScalar{node.outputs[0], 1});
    const Node* product = node_of<ops::Mul>(whole.value);
    for (std::int64_t k = 0; product != nullptr && k < 2; ++k) {
      const Value* x = product->operand(k);
      const Value* gate = product->operand(1 - k);
      const Value* fused = fuse(b, x, gate, whole.scalar);
      if (const auto part = match_scaled(x); part && fused == nullptr)
        fused = fuse(b, part->value, gate, whole.scalar * part->scalar);
      if (const auto part = match_scaled(gate); part && fused == nullptr)
        fused = fuse(b, x, part->value, whole.scalar * part->scalar);
      if (fused != nullptr) return b.replace(fused);
    }
    return {};
  }

 private:
  /// One op for `factor * x * gate`, or null.
  static const Value* fuse(Builder& b, const Value* x, const Value* gate, double factor) {
    if (CubicExpander::is_near(factor, 0.5)) return fuse_gelu(b, x, gate);
    if (CubicExpander::is_near(factor, 1.0 / 6))
      return is_shifted_relu6(x, gate) ? b.add(ops::HardSwish{}, {x}) : nullptr;
    if (factor != 1 || gate->uses > 1) return nullptr;
    if (const Node* sigmoid = node_of<ops::Sigmoid>(gate)) return fuse_swish(b, x, sigmoid->operand(0));
    const auto* ramp = made_by<ops::HardSigmoid>(gate);
    const bool is_hard_swish = ramp != nullptr && gate->producer->operand(0) == x &&
                               CubicExpander::is_near(ramp->alpha, 1.0 / 6) && ramp->beta == 0.5F;
    return is_hard_swish ? b.add(ops::HardSwish{}, {x}) : nullptr;
  }

  /// CLIP's QuickGELU is the one with a slope of 1.702.
  static const Value* fuse_swish(Builder& b, const Value* x, const Value* argument) {
    const WithScalar line = argument == x ? WithScalar{x, 1} : match_scaled(argument).value_or(WithScalar{});
    const auto slope = static_cast<float>(line.scalar);
    return line.value == x && std::isnormal(slope) ? b.add(ops::Swish{.alpha = slope}, {x}) : nullptr;
  }

  static const Value* fuse_gelu(Builder& b, const Value* x, const Value* gate) {
    constexpr double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    const std::optional<WithScalar> curve = match_with_scalar<ops::Add>(gate);
    if (!curve || curve->scalar != 1) return nullptr;
    const CubicExpander cubic(x);
    const Node* erf = private_node_of<ops::Erf>(curve->value);
    if (erf != nullptr && cubic.is(erf->operand(0), {0, 1 / std::numbers::sqrt2}))
      return b.add(ops::Gelu{}, {x});
    const Node* tanh = private_node_of<ops::Tanh>(curve->value);
    if (tanh == nullptr || !cubic.is(tanh->operand(0), {0, slope, 0, slope * 0.044715})) return nullptr;
    return b.add(ops::Gelu{.approximate = ops::Gelu::Approximate::tanh}, {x});
  }

  static bool is_shifted_relu6(const Value* x, const Value* gate) {
    const Node* clip = private_node_of<ops::Clip>(gate);
    return clip != nullptr && clip->real(ops::Clip::min) == 0.0 && clip->real(ops::Clip::max) == 6.0 &&
           CubicExpander(x).is(clip->operand(0), {3, 1});
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
