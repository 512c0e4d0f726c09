// How often the body of a Loop lets it run, if its condition is constant or counts up to a bound. Exporters
// write `while i < n` like that, with a carried value for `i`.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/ops/binary.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/rules/lists.hpp"

namespace opkit::ops {

class TripCount {
 public:
  static constexpr std::int64_t endless = INT64_MAX;

  /// The inputs of `body` stand for those of `loop`, position by position.
  TripCount(const NodeView& loop, const Block& body) : loop_(loop), body_(body) {}

  /// Of a loop that starts. Invalid if it is not known.
  Dim allowed() const { return allowed_by(body_.outputs[0], 0); }

  static Dim fewer(Dim a, Dim b) { return a == endless ? b : b == endless ? a : min(a, b); }

 private:
  static constexpr int max_nested_ands = 4;

  /// `base + offset`
  struct Shifted {
    const Value* base;
    Dim offset;
  };

  /// `start + iteration * step`
  struct Progression {
    Dim start = Dim::invalid();
    Dim step = Dim::invalid();
  };

  static Shifted peel(const Value* value) {
    for (Dim offset = 0;; value = value->producer->operand(0)) {
      if (made_by<Identity>(value) != nullptr) continue;
      const Dim term =
          made_by<Add>(value) != nullptr ? only_element(*value->producer->operand(1)) : Dim::invalid();
      if (!term.is_known()) return {value, offset};
      offset += term;
    }
  }

  Progression progression_of(const Value* value) const {
    if (!indices.contains(value->type.dtype)) return {};
    const auto [base, offset] = peel(value);
    if (base == body_.inputs[0]) return {offset, 1};
    for (std::int64_t k = 2; k < body_.inputs.size(); ++k) {
      if (base != body_.inputs[k]) continue;
      const Shifted next = peel(body_.outputs[k - 1]);
      return next.base == base ? Progression{only_element(*loop_.operand(k)) + offset, next.offset}
                               : Progression{};
    }
    const Dim element = only_element(*base);
    const bool is_from_outside = base->id < body_.inputs[0]->id;
    return element.is_known() || is_from_outside ? Progression{element + offset, 0} : Progression{};
  }

  Dim allowed_by(const Value* condition, int depth) const {
    condition = peel(condition).base;
    if (condition == body_.inputs[1]) return endless;
    if (const std::optional<bool> truth = truth_of(*condition)) return *truth ? endless : 1;

    const auto operand = [&](std::int64_t k) { return condition->producer->operand(k); };
    if (made_by<And>(condition) != nullptr && depth < max_nested_ands)
      return fewer(allowed_by(operand(0), depth + 1), allowed_by(operand(1), depth + 1));
    if (made_by<Less>(condition) == nullptr) return Dim::invalid();
    const Progression counter = progression_of(operand(0));
    const Progression bound = progression_of(operand(1));
    if (bound.step != 0 || !provably_at_most(1, counter.step)) return Dim::invalid();
    return max(ceil_divide(bound.start - counter.start, counter.step) + 1, 1);
  }

  const NodeView& loop_;
  const Block& body_;
};

}  // namespace opkit::ops
