// Kernels that keep some elements, and so allocate their outputs.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/axis_split.hpp"
#include "opkit/kernels/reference/gather.hpp"
#include "opkit/ops/filter.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// The same memory with each complex number as its two parts.
inline TensorView real_parts(const TensorView& x) {
  if (x.dtype != c64 && x.dtype != c128) return x;
  return {x.dtype == c64 ? f32 : f64, {x.size(), 2}, x.data};
}

/// Where the elements other than zero, or than the empty string, are.
inline Ints nonzero_places(const TensorView& x) {
  Ints places;
  const std::int64_t size = x.size();
  if (x.dtype == string) {
    for (std::int64_t k = 0; k < size; ++k) {
      if (!x.as<std::string_view>()[k].empty()) places.push_back(k);
    }
    return places;
  }
  const TensorView parts = real_parts(x);
  const std::int64_t width = size_of(x.dtype) / size_of(parts.dtype);
  const std::uint64_t sign = is_float(parts.dtype) ? std::uint64_t{1} << (bits_of(parts.dtype) - 1) : 0;
  kernels::with_fixed_size(size_of(parts.dtype), [&](auto bytes) {
    const auto is_nonzero = [=, data = parts.as<std::byte>()](std::int64_t k) {
      const auto bits_of_part = [=](std::int64_t part) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, data + to_size(part) * bytes, std::min<std::size_t>(bytes, sizeof bits));
        return bits;
      };
      return ((bits_of_part(k * width) | bits_of_part(k * width + width - 1)) & ~sign) != 0;
    };
    // Every place is written, and the next overwrites it if it is not wanted: a branch would be mispredicted.
    constexpr std::int64_t batch_size = 256;
    std::array<std::int64_t, batch_size> batch;
    for (std::int64_t first = 0; first < size; first += batch_size) {
      std::int64_t found = 0;
      for (std::int64_t k = first, end = std::min(first + batch_size, size); k < end; ++k) {
        batch[to_size(found)] = k;
        found += is_nonzero(k) ? 1 : 0;
      }
      places.append(Span<std::int64_t>::of(batch.data(), found));
    }
  });
  return places;
}

/// Input 0 as slices along an axis or, without one, as single elements.
class Slices {
 public:
  Slices(const TensorView& x, std::optional<std::int64_t> axis)
      : x_(x.dtype, axis ? x.shape : Ints{x.size()}, x.data),
        parts_(real_parts(x)),
        axis_(ops::wrap_axis(axis.value_or(0), x_.rank())),
        split_(kernels::AxisSplit::of(x_.shape, axis_, axis_ + 1)) {}

  std::int64_t count() const { return split_.length; }

  /// Gives output 0 the chosen slices.
  Status keep(Span<std::int64_t> chosen, RunContext& ctx) const {
    Ints shape = x_.shape;
    shape[axis_] = chosen.size();
    OPKIT_TRY(ctx.allocate_output(0, x_.dtype, shape));
    if (element_count(shape) == 0) return {};
    kernels::apply_gather({split_.outer, split_.length, byte_size(x_.dtype, split_.inner)}, x_.as<std::byte>(),
                          {chosen.data(), chosen.size()}, ctx.out<std::byte>(0), ctx.executor());
    return {};
  }

  /// Lexicographically: negative, zero or positive.
  int compare(std::int64_t a, std::int64_t b) const {
    const std::int64_t inner = split_.inner * size_of(x_.dtype) / size_of(parts_.dtype);
    for (std::int64_t row = 0; row < split_.outer && inner > 0; ++row) {
      for (std::int64_t k = 0; k < inner; ++k) {
        const std::int64_t start = row * split_.length * inner + k;
        if (const int order = compare_parts(start + a * inner, start + b * inner); order != 0) return order;
      }
    }
    return 0;
  }

 private:
  static int order_of(auto a, auto b) { return a < b ? -1 : (b < a ? 1 : 0); }

  /// NaNs are one value, which comes last.
  int compare_parts(std::int64_t a, std::int64_t b) const {
    if (parts_.dtype == string)
      return parts_.as<std::string_view>()[a].compare(parts_.as<std::string_view>()[b]);
    if (parts_.dtype == u64) return order_of(parts_.at<std::uint64_t>(a), parts_.at<std::uint64_t>(b));
    if (!is_float(parts_.dtype)) return order_of(read_integer(parts_, a), read_integer(parts_, b));
    const double x = read_real(parts_, a);
    const double y = read_real(parts_, b);
    return is_nan(x) || is_nan(y) ? int{is_nan(x)} - int{is_nan(y)} : order_of(x, y);
  }

  TensorView x_;
  TensorView parts_;
  std::int64_t axis_;
  kernels::AxisSplit split_;
};

struct FilterKernel {
  using Ops = ops::filter_ops;
  static constexpr std::string_view name = "filter";
  static constexpr InputTypes types{classic | bf16};
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const ops::NonZero&, RunContext& ctx) {
    const Tensor& x = ctx.input(0);
    Ints places = nonzero_places(x);
    OPKIT_TRY(ctx.allocate_output(0, i64, {x.rank(), places.size()}));
    for (std::int64_t axis = x.rank() - 1; axis >= 0; --axis) {
      std::int64_t* coordinate = ctx.out<std::int64_t>(0) + axis * places.size();
      const std::int64_t length = x.shape[axis];
      std::int64_t line = 0;  // the places ascend, so most share it with the one before and need no division
      for (std::int64_t& place : places) {
        if (place - line * length >= length) line = place / length;
        *coordinate++ = place - line * length;
        place = line;
      }
    }
    return {};
  }

  static Status run(const ops::Compress& op, RunContext& ctx) {
    const Slices slices(ctx.input(0), op.axis);
    Ints chosen = nonzero_places(ctx.input(1));
    while (!chosen.empty() && chosen.back() >= slices.count()) chosen.pop_back();
    return slices.keep(chosen, ctx);
  }

  static Status run(const ops::Unique& op, RunContext& ctx) {
    const Slices slices(ctx.input(0), op.axis);
    // An empty tensor can have more slices than there is memory to number them.
    OPKIT_TRY_ASSIGN(Tensor inverse, Tensor::allocate(i64, {slices.count()}, ctx.memory()));
    auto* group_of = inverse.writable<std::int64_t>();
    Ints firsts = first_occurrences(slices, group_of);
    if (!op.sorted) std::sort(firsts.begin(), firsts.end());

    Ints number_of(slices.count(), 0);
    for (std::int64_t group = 0; group < firsts.size(); ++group) number_of[firsts[group]] = group;
    Ints counts(firsts.size(), 0);
    for (std::int64_t k = 0; k < slices.count(); ++k) {
      group_of[k] = number_of[group_of[k]];
      ++counts[group_of[k]];
    }
    OPKIT_TRY(ctx.set_output(ops::Unique::indices, Tensor::vector<std::int64_t>(firsts)));
    OPKIT_TRY(ctx.set_output(ops::Unique::inverse_indices, inverse));
    OPKIT_TRY(ctx.set_output(ops::Unique::counts, Tensor::vector<std::int64_t>(counts)));
    return slices.keep(firsts, ctx);
  }

 private:
  /// Of each distinct slice, in ascending order of value. `first_of` gets that of every slice.
  static Ints first_occurrences(const Slices& slices, std::int64_t* first_of) {
    Ints order(slices.count(), 0);
    std::iota(order.begin(), order.end(), std::int64_t{0});
    std::sort(order.begin(), order.end(), [&](std::int64_t a, std::int64_t b) {
      const int relation = slices.compare(a, b);
      return relation != 0 ? relation < 0 : a < b;
    });
    Ints firsts;
    for (const std::int64_t slice : order) {
      if (firsts.empty() || slices.compare(firsts.back(), slice) != 0) firsts.push_back(slice);
      first_of[slice] = firsts.back();
    }
    return firsts;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
