// Adapters for Pad and its relatives.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "opkit/ops/pad.hpp"
#include "opkit/ops/scatter.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

/// The amounts for every axis, of a Pad whose input has a known rank.
inline Term all_pads(Builder& b) {
  const Term pads(b, Pad::pads);
  if (!b.has_input(Pad::axes)) return pads;
  const std::int64_t rank = b.input(0).rank();
  const Term zeros = ints(b, Ints(2 * rank, 0));
  if (const std::optional<Ints> listed = b.ints(Pad::axes)) {
    Ints places;
    for (const std::int64_t side : {std::int64_t{0}, rank}) {
      for (const std::int64_t axis : *listed) places.push_back(side + wrap_axis(axis, rank));
    }
    return spread(pads, places, zeros, 2 * rank);
  }
  const Term axes = wrapped(cast(Term(b, Pad::axes), i64), rank);
  return zeros.then(ScatterElements{}, {concat(0, {axes, axes + rank}), pads});
}

inline Status pad_all_axes(const Pad& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(18) || !b.has_input(Pad::axes)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  return rebuild(b, op, {b.operand(0), all_pads(b).value(), b.operand(Pad::constant_value)});
}

/// Where the places of a padded axis read from. They count from the first element that is no padding.
inline Term padding_sources(Pad::Mode mode, Term places, Term size) {
  if (mode == Pad::Mode::wrap) return modulo(places, larger(size, 1));
  if (mode == Pad::Mode::edge) return smaller(larger(places, 0), size - 1);
  const Term period = larger((size - 1) * 2, 1);
  const Term phase = modulo(places, period);
  return smaller(phase, period - phase);
}

/// Whether the attributes of opsets before 11 can say what the inputs do.
inline bool fits_attributes(const NodeView& pad) {
  const std::optional<double> value = pad.has_input(Pad::constant_value) ? pad.real(Pad::constant_value) : 0.0;
  const DType dtype = pad.input(0).dtype;
  return pad.ints(Pad::pads) && value && (dtype != f64 || static_cast<float>(*value) == *value) &&
         (is_float(dtype) || float_holding(dtype) != undefined);
}

/// Negative amounts crop first.
inline Status pad_each_axis(const Pad& op, Builder& b, OpsetChange opsets) {
  if (!(opsets.lacks(19) && op.mode == Pad::Mode::wrap) && !(opsets.loses(11) && !fits_attributes(b)))
    return {};
  OPKIT_TRY(expect_known_ranks(b));
  const std::int64_t rank = b.input(0).rank();
  const Term pads = all_pads(b);
  const std::optional<Dims> amounts = dims_of(*pads.value());
  Term x(b, 0);
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (amounts && (*amounts)[axis] == 0 && (*amounts)[rank + axis] == 0) continue;
    const Term start = gather(pads, 0, axis);
    const Term end = gather(pads, 0, rank + axis);
    const Term before = larger(start, 0);
    const Term after = larger(end, 0);
    if (may_be_negative(*start.value()) || may_be_negative(*end.value()))
      x = slice(x, axis, before - start, size_along(x, axis) + end - after);
    if (op.mode == Pad::Mode::constant) {
      const Term value =
          b.has_input(Pad::constant_value) ? as_scalar(Term(b, Pad::constant_value)) : scalar_like(x, 0);
      x = concat(axis, {slab(x, axis, before, value), x, slab(x, axis, after, value)});
    } else {
      const Term size = size_along(x, axis);
      x = gather(x, axis, padding_sources(op.mode, iota(before + size + after) - before, size));
    }
  }
  return replace(b, x);
}

inline Status pad_as_numbers(const Pad& op, Builder& b, OpsetChange opsets) {
  const DType dtype = b.input(0).dtype;
  const bool is_lacking = dtype == boolean ? opsets.lacks(13) : is_integral(dtype) && opsets.lacks(11);
  return is_lacking ? select_in(b, op, float_holding(dtype)) : Status();
}

/// Division rounds toward zero, so the odd element is at the end whether it is added or cropped.
inline Status crop_by_padding(const CenterCropPad& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(18)) return {};
  const Term x(b, 0);
  const Term axes = op.axes.empty() ? Term() : ints(b, op.axes);
  const Term growth = cast(Term(b, 1), i64) - (axes ? gather(x.then(Shape{}), 0, axes) : x.then(Shape{}));
  const Term before = growth / 2;
  return replace(b, x.then(Pad{}, {concat(0, {before, growth - before}), Term(), axes}));
}

inline constexpr std::array paddings{adapter<pad_all_axes>, adapter<pad_each_axis>, adapter<pad_as_numbers>,
                                     adapter<crop_by_padding>};

}  // namespace opkit::adapters
