// Adapters for pools, which gained dilations and other ways to round one by one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "opkit/ops/conv.hpp"
#include "opkit/ops/pad.hpp"
#include "opkit/ops/pool.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

/// The windows of a pool, whatever is known of its image.
inline WindowAxes windows_of(const SlidingPool& op, const Type& x) {
  return op.axes(x.has_rank ? x.dims : Dims(op.kernel_shape.size() + 2, Dim::invalid()));
}

inline bool pads_by_itself(const Window& op) {
  return op.auto_pad == AutoPad::same_upper || op.auto_pad == AutoPad::same_lower;
}

/// What `ceil_mode` adds to the padding after an axis. It is negative if windows would start in that padding.
inline std::int64_t overhang(const WindowAxis& axis) {
  const std::int64_t padding = axis.pad_after.value();
  const Dim reach = (axis.output - 1) * axis.stride + axis.extent() - axis.pad_before - axis.input;
  if (!reach.is_known()) return std::min(axis.stride - 1, axis.extent().value() - 1 - padding);
  return padding - reach.value() < axis.stride ? std::max<std::int64_t>(reach.value() - padding, 0)
                                               : reach.value() - padding;
}

/// Before opset 22, `ceil_mode` counted a last window even if it started after the image.
inline bool may_start_in_padding(const WindowAxis& axis) {
  const Dim counted =
      ceil_divide(axis.pad_before + axis.input + axis.pad_after - axis.extent(), axis.stride) + 1;
  return !provably_at_most(axis.pad_after + axis.stride, axis.extent()) &&
         !provably_equal(counted, axis.output);
}

inline Term padded_image(Term x, const WindowAxes& axes, Term value = {}) {
  Ints amounts(2 * (axes.size() + 2), 0);
  for (std::int64_t k = 0; k < axes.size(); ++k) {
    amounts[2 + k] = axes[k].pad_before.value();
    amounts[axes.size() + 4 + k] = axes[k].pad_after.value();
  }
  return amounts == Ints(amounts.size(), 0) ? x : x.then(Pad{}, {ints(x.builder(), amounts), value});
}

/// States `ceil_mode` as further padding. That never counts towards a mean, so padding that does is added
/// first.
template <class Pool>
Status round_by_padding(const Pool& op, Builder& b) {
  Pool plain = op;
  plain.ceil_mode = false;
  if (pads_by_itself(op)) return rebuild(b, plain, b.inputs);
  const WindowAxes axes = windows_of(op, b.input(0));
  WindowAxes counted(axes.size(), {});
  if constexpr (std::is_same_v<Pool, AveragePool>) {
    if (std::exchange(plain.count_include_pad, false)) counted = axes;
  }
  plain.auto_pad = AutoPad::notset;
  plain.pads = Ints(2 * axes.size(), 0);
  for (std::int64_t k = 0; k < axes.size(); ++k) {
    const std::int64_t total = axes[k].pad_after.value() + overhang(axes[k]);
    if (total < 0) return needs_opset("a last window that starts in the padding", 22);
    counted[k].pad_after = min(counted[k].pad_after, total);
    plain.pads[k] = (axes[k].pad_before - counted[k].pad_before).value();
    plain.pads[axes.size() + k] = total - counted[k].pad_after.value();
  }
  return rebuild(b, plain, {padded_image(Term(b, 0), counted).value()});
}

template <class Pool>
constexpr int dilations_since = std::is_same_v<Pool, MaxPool>  ? 10
                                : std::is_same_v<Pool, LpPool> ? 18
                                                               : 19;

inline bool is_dilated(const Window& op) { return op.dilations != Ints(op.dilations.size(), 1); }

template <class Pool>
Status round_down(const Pool& op, Builder& b, OpsetChange opsets) {
  if (!op.ceil_mode) return {};
  OPKIT_TRY(op.check_lists(op.kernel_shape.size()));  // which the rule has not, if the rank is unknown
  const bool becomes_conv = is_dilated(op) && opsets.lacks(dilations_since<Pool>);
  if (becomes_conv || opsets.lacks(std::is_same_v<Pool, LpPool> ? 18 : 10)) return round_by_padding(op, b);
  if constexpr (std::is_same_v<Pool, AveragePool>) {
    // Runtimes differ, before opset 19, on whether the cells beyond the padding count too.
    if (op.count_include_pad && opsets.loses(19)) return round_by_padding(op, b);
  }
  if (!opsets.loses(22) || pads_by_itself(op)) return {};
  const WindowAxes axes = windows_of(op, b.input(0));
  return std::any_of(axes.begin(), axes.end(), may_start_in_padding) ? round_by_padding(op, b) : Status();
}

/// Sums each window by a convolution with ones. The pool rounds down.
inline Result<Term> window_sums(const SlidingPool& op, Term x) {
  const std::optional<std::int64_t> channels = x.dim(1).known();
  if (!channels) return unsupported("the number of channels is not known");
  Conv conv;
  static_cast<Window&>(conv) = op;
  conv.group = *channels;
  if (pads_by_itself(op)) {  // which runtimes do not combine with dilations
    conv.auto_pad = AutoPad::notset;
    const WindowAxes axes = windows_of(op, x.value()->type);
    conv.pads = Ints(2 * axes.size(), 0);
    for (std::int64_t k = 0; k < axes.size(); ++k) {
      if (!axes[k].pad_after.is_known()) return unsupported("its padding depends on the size of the image");
      conv.pads[k] = axes[k].pad_before.value();
      conv.pads[axes.size() + k] = axes[k].pad_after.value();
    }
  }
  Ints weights{*channels, 1};
  weights.append(op.kernel_shape);
  return x.then(conv, {filled(ints(x.builder(), weights), x.dtype(), 1)});
}

template <class Pool>
Status drop_unit_dilations(const Pool& op, Builder& b, OpsetChange opsets) {
  if (op.dilations.empty() || is_dilated(op) || !opsets.lacks(dilations_since<Pool>)) return {};
  Pool dense = op;
  dense.dilations = {};
  return rebuild(b, dense, b.inputs);
}

inline Status norm_by_convolving(const LpPool& op, Builder& b, OpsetChange opsets) {
  if (!is_dilated(op) || !opsets.lacks(dilations_since<LpPool>)) return {};
  const Term x(b, 0);
  const auto order = static_cast<double>(op.p);
  OPKIT_TRY_ASSIGN(const Term total, window_sums(op, x.then(Abs{}).then(Pow{}, {scalar_like(x, order)})));
  return replace(b, total.then(Pow{}, {scalar_like(x, 1 / order)}));
}

inline Status average_by_convolving(const AveragePool& op, Builder& b, OpsetChange opsets) {
  if (!is_dilated(op) || !opsets.lacks(dilations_since<AveragePool>)) return {};
  const Term x(b, 0);
  OPKIT_TRY_ASSIGN(const Term total, window_sums(op, x));
  if (op.count_include_pad) return replace(b, total / element_count(op.kernel_shape));
  SmallVector<TermOrNumber> plane{1, 1};
  for (std::int64_t axis = 2; axis < x.rank(); ++axis) plane.push_back(size_along(x, axis));
  OPKIT_TRY_ASSIGN(const Term cells, window_sums(op, filled(list_of(b, plane), x.dtype(), 1)));
  return replace(b, total / larger(cells, 1));  // a window that lies wholly in the padding gives 0
}

/// Axis by axis, the taps of each window are gathered on a further axis.
inline Status maximum_by_gathering(const MaxPool& op, Builder& b, OpsetChange opsets) {
  if (!is_dilated(op) || !opsets.lacks(dilations_since<MaxPool>) || b.has_output(1)) return {};
  const WindowAxes axes = windows_of(op, b.input(0));
  if (std::any_of(axes.begin(), axes.end(), [](const WindowAxis& axis) { return !axis.pad_after.is_known(); }))
    return unsupported("its padding depends on the size of the image");
  Term x =
      padded_image(Term(b, 0), axes, scalar(b, b.input(0).dtype, -std::numeric_limits<double>::infinity()));
  for (std::int64_t k = 0; k < axes.size(); ++k) {
    const WindowAxis& axis = axes[k];
    const Term starts = iota((size_along(x, 2 + k) - axis.extent().value()) / axis.stride + 1) * axis.stride;
    const Term taps = unsqueeze(starts, {1}) + iota(integer(b, axis.kernel.value())) * axis.dilation;
    x = gather(x, 2 + k, taps).then(ReduceMax{.keepdims = false}, {ints(b, {3 + k})});
  }
  return replace(b, x);
}

inline Status pool_as_floats(const MaxPool& op, Builder& b, OpsetChange opsets) {
  return opsets.lacks(12) ? select_in(b, op, float_holding(b.input(0).dtype)) : Status();
}

inline constexpr std::array pooling{adapter<round_down<MaxPool>>,
                                    adapter<round_down<AveragePool>>,
                                    adapter<round_down<LpPool>>,
                                    adapter<drop_unit_dilations<MaxPool>>,
                                    adapter<drop_unit_dilations<AveragePool>>,
                                    adapter<drop_unit_dilations<LpPool>>,
                                    adapter<norm_by_convolving>,
                                    adapter<average_by_convolving>,
                                    adapter<pool_as_floats>,
                                    adapter<maximum_by_gathering>};

}  // namespace opkit::adapters
