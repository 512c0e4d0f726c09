// Lets a long decomposition read as the formula that it is. Each operation adds a node to the builder.
//
//   const Term x(b, 0), bias(b, 1);
//   return replace(b, {(x * 0.5 + bias).then(Tanh{})});
//
// Sizes are scalars of i64, so a formula holds whether they are known, symbolic or computed at run time.
#pragma once

#include <type_traits>

#include "opkit/ops/binary.hpp"
#include "opkit/ops/cast.hpp"
#include "opkit/ops/concat.hpp"
#include "opkit/ops/constant.hpp"
#include "opkit/ops/expand.hpp"
#include "opkit/ops/gather.hpp"
#include "opkit/ops/range.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/slice.hpp"
#include "opkit/ops/transpose.hpp"
#include "opkit/ops/variadic.hpp"

namespace opkit::ops {
namespace terms {

/// A value in a builder, or nothing, which stands for an absent operand.
class Term {
 public:
  Term() = default;
  Term(Builder& builder, std::int64_t operand) : builder_(&builder), value_(builder.operand(operand)) {}

  static Term of(Builder& builder, const Value* value) {
    Term term;
    term.builder_ = &builder;
    term.value_ = value;
    return term;
  }

  explicit operator bool() const { return value_ != nullptr; }
  Builder& builder() const { return *builder_; }
  const Value* value() const { return value_; }
  DType dtype() const { return value_->type.dtype; }
  std::int64_t rank() const { return value_->type.rank(); }

  /// Invalid if the rank is not known to include this axis.
  Dim dim(std::int64_t axis) const {
    return -rank() <= axis && axis < rank() ? value_->type.dim(axis) : Dim::invalid();
  }

  /// The result of `op` on this term and the `others`.
  template <Op T>
  Term then(T op, Span<Term> others = {}) const {
    return of(*builder_, builder_->add(std::move(op), followed_by(others)));
  }

  template <Op T>
  SmallVector<Term> then(T op, Span<Term> others, std::int64_t output_count) const {
    SmallVector<Term> results;
    for (const Value* result : builder_->add(std::move(op), followed_by(others), output_count))
      results.push_back(of(*builder_, result));
    return results;
  }

 private:
  Operands followed_by(Span<Term> others) const {
    Operands operands{value_};
    for (const Term other : others) operands.push_back(other.value_);
    return operands;
  }

  Builder* builder_ = nullptr;
  const Value* value_ = nullptr;
};

/// A number takes the element type that its place asks for.
struct TermOrNumber {
  Term term;
  double number = 0;

  TermOrNumber(Term given) : term(given) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  TermOrNumber(Number given) : number(static_cast<double>(given)) {}

  Term as(Builder& b, DType dtype) const { return term ? term : Term::of(b, b.add_scalar(dtype, number)); }
  Term like(Term model) const { return as(model.builder(), model.dtype()); }
};

using Sizes = Span<TermOrNumber>;

inline constexpr std::int64_t to_the_end = INT64_MAX;

inline Term scalar(Builder& b, DType dtype, double number) { return TermOrNumber(number).as(b, dtype); }
inline Term scalar_like(Term model, double number) { return TermOrNumber(number).like(model); }

inline Status replace(Builder& b, Span<Term> results) {
  Operands values;
  for (const Term result : results) values.push_back(result.value());
  return b.replace(values);
}

inline Term operator+(Term a, TermOrNumber b) { return a.then(Add{}, {b.like(a)}); }
inline Term operator-(Term a, TermOrNumber b) { return a.then(Sub{}, {b.like(a)}); }
inline Term operator*(Term a, TermOrNumber b) { return a.then(Mul{}, {b.like(a)}); }
inline Term operator/(Term a, TermOrNumber b) { return a.then(Div{}, {b.like(a)}); }
inline Term operator<(Term a, TermOrNumber b) { return a.then(Less{}, {b.like(a)}); }
inline Term operator>(Term a, TermOrNumber b) { return a.then(Greater{}, {b.like(a)}); }
inline Term operator<=(Term a, TermOrNumber b) { return a.then(LessOrEqual{}, {b.like(a)}); }
inline Term operator>=(Term a, TermOrNumber b) { return a.then(GreaterOrEqual{}, {b.like(a)}); }
inline Term is_equal(Term a, TermOrNumber b) { return a.then(Equal{}, {b.like(a)}); }

/// These two pass over an absent term.
inline Term sum_of(Term a, Term b) { return a && b ? a + b : a ? a : b; }
inline Term both(Term a, Term b) { return a && b ? a.then(And{}, {b}) : a ? a : b; }

inline Term where(Term condition, Term chosen, TermOrNumber otherwise) {
  return condition.then(Where{}, {chosen, otherwise.like(chosen)});
}

inline Term cast(Term x, DType dtype) { return !x || x.dtype() == dtype ? x : x.then(Cast{.to = dtype}); }
inline Term ints(Builder& b, Span<std::int64_t> elements) { return Term::of(b, b.add_ints(elements)); }
inline Term concat(std::int64_t axis, Span<Term> parts) {
  return parts.front().then(Concat{axis}, parts.from(1));
}
inline Term unsqueeze(Term x, Span<std::int64_t> axes) {
  return x.then(Unsqueeze{}, {ints(x.builder(), axes)});
}
inline Term transpose(Term x, Span<std::int64_t> order) { return x.then(Transpose{.perm = order}); }

inline Term gather(Term x, std::int64_t axis, TermOrNumber index) {
  return x.then(Gather{.axis = axis}, {index.as(x.builder(), i64)});
}

/// A vector of i64.
inline Term list_of(Builder& b, Sizes sizes) {
  Ints numbers;
  for (const TermOrNumber& size : sizes) {
    if (!size.term) numbers.push_back(truncate_to_integer(size.number));
  }
  if (numbers.size() == sizes.size()) return ints(b, numbers);
  SmallVector<Term> entries;
  for (const TermOrNumber& size : sizes)
    entries.push_back(size.term ? unsqueeze(size.term, {0}) : list_of(b, {size}));
  return entries.size() == 1 ? entries.front() : concat(0, entries);
}

inline Term size_along(Term x, std::int64_t axis) {
  const std::optional<std::int64_t> known = x.dim(axis).known();
  return known ? Term::of(x.builder(), x.builder().add_integer(*known)) : gather(x.then(Shape{}), 0, axis);
}

/// 0 keeps the size of its axis, and -1 takes the rest.
inline Term reshape(Term x, Sizes shape) { return x.then(Reshape{}, {list_of(x.builder(), shape)}); }

inline Term slice(Term x, std::int64_t axis, TermOrNumber start, TermOrNumber stop, std::int64_t step = 1) {
  Builder& b = x.builder();
  return x.then(Slice{}, {list_of(b, {start}), list_of(b, {stop}), ints(b, {axis}),
                          step == 1 ? Term() : ints(b, {step})});
}

/// `shape` is a vector of i64.
inline Term filled(Term shape, DType dtype, double number) {
  return scalar(shape.builder(), dtype, number).then(Expand{}, {shape});
}

/// 0, 1, ... up to `count`.
inline Term iota(Term count) { return scalar_like(count, 0).then(Range{}, {count, scalar_like(count, 1)}); }

}  // namespace terms

using terms::Term;

/// Every op that the functions above may add.
using term_parts = registry<Add, Sub, Mul, Div, Less, Greater, LessOrEqual, GreaterOrEqual, Equal, And, Where,
                            Cast, Concat, Unsqueeze, Transpose, Gather, Shape, Reshape, Slice, Expand, Range>;

}  // namespace opkit::ops
