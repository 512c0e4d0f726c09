// Adapters for running sums and products.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "opkit/ops/cumulative.hpp"
#include "opkit/rewrite/adapters/subgraphs.hpp"

namespace opkit::adapters {

/// Each round combines every element with the one twice as far back as before. The rank is known.
template <class T>
Term accumulated(const T& op, Term x, std::int64_t axis) {
  constexpr bool is_sum = std::is_same_v<T, CumSum>;
  const Term length = size_along(x, axis);
  if (op.exclusive) {
    const Term neutral = slab(x, axis, 1, is_sum ? 0 : 1);
    x = op.reverse ? slice(concat(axis, {x, neutral}), axis, 1, length + 1)
                   : slice(concat(axis, {neutral, x}), axis, 0, length);
  }
  return by_doubling(length, x, [&](Term y, Term span) {
    const Term rest = length - span;
    const Term earlier = slice(y, axis, 0, rest);
    const Term later = slice(y, axis, span, length);
    const Term pairs = is_sum ? earlier + later : earlier * later;
    return op.reverse ? concat(axis, {pairs, slice(y, axis, rest, length)})
                      : concat(axis, {slice(y, axis, 0, span), pairs});
  });
}

template <class T>
Status accumulate_by_doubling(const T& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(op_def<T>.schema().opsets.since)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const DType dtype = b.input(0).dtype;
  const Term x = cast(Term(b, 0), is_float(dtype) ? working_float(dtype) : dtype);
  if (const std::optional<std::int64_t> axis = x.rank() == 1 ? 0 : b.integer(1))
    return replace(b, cast(accumulated(op, x, wrap_axis(*axis, x.rank())), dtype));
  const Term axis = wrapped(cast(as_scalar(Term(b, 1)), i64), x.rank());
  const Term shape = x.then(Shape{});
  return replace(b, cast(reshaped(accumulated(op, reshaped(x, sizes_around(shape, axis)), 1), shape), dtype));
}

inline constexpr std::array cumulative{adapter<accumulate_by_doubling<CumSum>>,
                                       adapter<accumulate_by_doubling<CumProd>>};

}  // namespace opkit::adapters
