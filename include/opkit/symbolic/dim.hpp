// A size that is a number, or an expression of symbols such as `past + seq`.
//
//   const Dim height = pool.symbol("height");            // see dim_pool.hpp
//   const Dim rows = floor_divide(height - 1, 2) + 1;    // (height + 1) // 2
//   provably_at_most(rows, height);                      // true
//
// Arithmetic is Python's, and results are normalised as they are built. A symbol may be 0 or 1. What is
// claimed of an expression holds wherever it has a value: where nothing overflows and no divisor is zero.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>

#include "opkit/core/integer.hpp"
#include "opkit/core/span.hpp"

namespace opkit {

/// Both ends are included.
struct Bounds {
  std::int64_t low = INT64_MIN;
  std::int64_t high = INT64_MAX;

  friend constexpr bool operator==(Bounds, Bounds) = default;
};

enum class Relation : std::uint8_t { equal, not_equal, at_most };

namespace detail {

class Algebra;

/// All that this header knows of an expression: who can compute with it.
struct ExpressionHead {
  Algebra* algebra = nullptr;
};

inline constexpr ExpressionHead invalid_expression;

}  // namespace detail

/// An integer plus, if it is symbolic, an expression that a `DimPool` owns and that it must not outlive.
/// Overflow, division by zero and mixing two pools give `invalid()`, as does any operation on that.
class Dim {
 public:
  constexpr Dim() = default;

  template <std::integral Integer>
  constexpr Dim(Integer value) : offset_(static_cast<std::int64_t>(value)) {
    if (value > Integer{0} && offset_ < 0) *this = invalid();
  }

  static constexpr Dim invalid() { return of(&detail::invalid_expression, 0); }

  constexpr bool is_valid() const { return is_known() || expression_->algebra != nullptr; }
  /// Whether this is a plain integer.
  constexpr bool is_known() const { return expression_ == nullptr; }
  /// Requires `is_known()`.
  constexpr std::int64_t value() const { return offset_; }
  constexpr std::optional<std::int64_t> known() const {
    return is_known() ? std::optional(offset_) : std::nullopt;
  }

  /// Compares spellings. Dims that are spelled differently may still be `provably_equal`.
  friend constexpr bool operator==(Dim, Dim) = default;

  // The representation, for the rest of this folder.
  static constexpr Dim of(const detail::ExpressionHead* expression, std::int64_t offset) {
    Dim dim;
    dim.expression_ = expression;
    dim.offset_ = offset;
    return dim;
  }
  constexpr const detail::ExpressionHead* expression() const { return expression_; }
  constexpr std::int64_t offset() const { return offset_; }

 private:
  std::int64_t offset_ = 0;
  const detail::ExpressionHead* expression_ = nullptr;
};

namespace detail {

enum class Operation : std::uint8_t {
  add,
  subtract,
  multiply,
  floor_divide,
  ceil_divide,
  modulo,
  min,
  max,
  broadcast
};

/// The way to the simplifier, which only code that creates a `DimPool` has to compile.
/// Arguments are valid, and at least one is an expression of this algebra.
class Algebra {
 public:
  virtual Dim apply(Operation operation, Dim a, Dim b) = 0;
  virtual bool proves(Dim a, Relation relation, Dim b) = 0;
  virtual Bounds bounds_of(Dim dim) = 0;
  virtual std::string text_of(Dim dim) const = 0;
  virtual std::string text_of(Dim a, Relation relation, Dim b) const = 0;

 protected:
  ~Algebra() = default;
};

/// Null if both are known, if either is invalid, or if they come from two pools.
inline Algebra* algebra_of(Dim a, Dim b = {}) {
  if (a.is_known()) return b.is_known() ? nullptr : b.expression()->algebra;
  Algebra* algebra = a.expression()->algebra;
  return b.is_known() || b.expression()->algebra == algebra ? algebra : nullptr;
}

OPKIT_NOINLINE inline Dim apply(Operation operation, Dim a, Dim b) {
  Algebra* algebra = algebra_of(a, b);
  return algebra != nullptr ? algebra->apply(operation, a, b) : Dim::invalid();
}

constexpr bool holds(std::int64_t a, Relation relation, std::int64_t b) {
  return relation == Relation::at_most ? a <= b : (a == b) == (relation == Relation::equal);
}

inline bool proves(Dim a, Relation relation, Dim b) {
  if (a.expression() == b.expression()) return a.is_valid() && holds(a.offset(), relation, b.offset());
  Algebra* algebra = algebra_of(a, b);
  return algebra != nullptr && algebra->proves(a, relation, b);
}

constexpr bool both_known(Dim a, Dim b) { return a.is_known() && b.is_known(); }

/// Whether the built-in `/` and `%` are defined for these.
constexpr bool can_divide(Dim a, Dim b) {
  return both_known(a, b) && b.value() != 0 && (b.value() != -1 || a.value() != INT64_MIN);
}

}  // namespace detail

inline Dim operator+(Dim a, Dim b) {
  if (!a.is_known() && !b.is_known()) return detail::apply(detail::Operation::add, a, b);
  const Dim base = a.is_known() ? b : a;
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a.offset(), b.offset(), &sum) || !base.is_valid()) return Dim::invalid();
  return Dim::of(base.expression(), sum);
}

inline Dim operator-(Dim a, Dim b) {
  if (!b.is_known()) return detail::apply(detail::Operation::subtract, a, b);
  std::int64_t difference = 0;
  if (__builtin_sub_overflow(a.offset(), b.offset(), &difference) || !a.is_valid()) return Dim::invalid();
  return Dim::of(a.expression(), difference);
}

inline Dim operator*(Dim a, Dim b) {
  std::int64_t result = 0;
  if (detail::both_known(a, b) && !__builtin_mul_overflow(a.value(), b.value(), &result)) return result;
  if (a == 1) return b;
  return b == 1 ? a : detail::apply(detail::Operation::multiply, a, b);
}

inline Dim operator-(Dim a) { return 0 - a; }
inline Dim& operator+=(Dim& a, Dim b) { return a = a + b; }
inline Dim& operator-=(Dim& a, Dim b) { return a = a - b; }
inline Dim& operator*=(Dim& a, Dim b) { return a = a * b; }

/// `a // b`. Factors that both sides share cancel.
inline Dim floor_divide(Dim a, Dim b) {
  if (detail::can_divide(a, b)) return floor_divide(a.value(), b.value());
  return b == 1 ? a : detail::apply(detail::Operation::floor_divide, a, b);
}

/// Rounds towards positive infinity, whatever the signs.
inline Dim ceil_divide(Dim a, Dim b) {
  if (detail::can_divide(a, b)) return floor_divide(a, b) + (a.value() % b.value() != 0 ? 1 : 0);
  return b == 1 ? a : detail::apply(detail::Operation::ceil_divide, a, b);
}

/// `a % b`, which has the sign of `b`.
inline Dim modulo(Dim a, Dim b) {
  if (a.is_known() && b == -1) return 0;
  if (!detail::can_divide(a, b)) return detail::apply(detail::Operation::modulo, a, b);
  const std::int64_t rest = a.value() % b.value();
  return rest != 0 && (rest < 0) != (b.value() < 0) ? rest + b.value() : rest;
}

inline Dim min(Dim a, Dim b) {
  if (a.expression() == b.expression()) return a.offset() <= b.offset() ? a : b;
  return detail::apply(detail::Operation::min, a, b);
}

inline Dim max(Dim a, Dim b) {
  if (a.expression() == b.expression()) return a.offset() >= b.offset() ? a : b;
  return detail::apply(detail::Operation::max, a, b);
}

/// `b if a == 1 else a`. It takes for granted that the two are equal or that one is 1: checking that is the
/// caller's job.
inline Dim broadcast(Dim a, Dim b) {
  if (a == 1) return b;
  if (b == 1 || a == b || detail::both_known(a, b)) return a;
  return detail::apply(detail::Operation::broadcast, a, b);
}

inline Dim product(Span<Dim> dims) {
  Dim result = 1;
  for (const Dim dim : dims) result *= dim;
  return result;
}

/// Every value of `dim` lies within these, though it may not reach them.
inline Bounds bounds(Dim dim) {
  if (dim.is_known()) return {dim.value(), dim.value()};
  return dim.is_valid() ? detail::algebra_of(dim)->bounds_of(dim) : Bounds{};
}

// False means "not proved", not that the opposite holds. Nothing is provable of an invalid dim.
inline bool provably_equal(Dim a, Dim b) { return detail::proves(a, Relation::equal, b); }
inline bool provably_different(Dim a, Dim b) { return detail::proves(a, Relation::not_equal, b); }
inline bool provably_at_most(Dim a, Dim b) { return detail::proves(a, Relation::at_most, b); }
inline bool provably_less(Dim a, Dim b) {
  if (detail::both_known(a, b)) return a.value() < b.value();
  // Either test alone would say nothing of a side that is at an end of int64, where the step overflows.
  return provably_at_most(a + 1, b) && provably_at_most(a, b - 1);
}

/// A Python expression, with the functions `min`, `max` and `broadcast`. An invalid dim prints as `?`.
inline std::string to_string(Dim dim) {
  if (dim.is_known()) return std::to_string(dim.value());
  return dim.is_valid() ? detail::algebra_of(dim)->text_of(dim) : "?";
}

}  // namespace opkit
