// The size of an axis that is resized by a float32 scale: the product is rounded to float32, then cut.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/ops/rules/fraction.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

/// The simple fraction that `scale` is the rounding of, if products with it never fall short of a whole number
/// that the fraction reaches. They do not if it errs upwards, or by less than any rounding makes up for.
inline std::optional<Ratio> intended_fraction(float scale) {
  constexpr std::int64_t max_denominator = 100;
  constexpr double least_half_step = 0x1p-25;
  for (std::int64_t denominator = 1; denominator <= max_denominator; ++denominator) {
    const double scaled = double{scale} * static_cast<double>(denominator);
    const std::int64_t numerator = truncate_to_integer(scaled + 0.5);  // NOLINT(bugprone-incorrect-roundings)
    const double exact = static_cast<double>(numerator) / static_cast<double>(denominator);
    if (static_cast<float>(exact) != scale) continue;
    if (exact - scale >= exact * least_half_step) break;
    return Ratio{numerator, denominator};
  }
  return std::nullopt;
}

/// The scale is positive. Invalid if no expression is known to round as float32 does.
inline Dim scaled_size(InferContext& ctx, Dim size, float scale) {
  constexpr std::int64_t finest_exact_scale = 256;
  if (const std::optional<Ratio> exact = binary_fraction(scale, finest_exact_scale))
    return floor_divide(size * exact->numerator, exact->denominator);
  if (size.is_known()) return truncate_to_integer(static_cast<float>(size.value()) * scale);

  // Below this, two roundings cannot carry a product across a whole number.
  constexpr std::int64_t largest_safe_product = (1 << 23) - 1;
  const std::optional<Ratio> near = intended_fraction(scale);
  if (!near || !ctx.assume(at_most(size, largest_safe_product / near->numerator))) return Dim::invalid();
  return floor_divide(size * near->numerator, near->denominator);
}

/// The same for each axis, by the scales in an input.
inline Result<Dims> scaled_sizes(InferContext& ctx, std::int64_t scales, const Dims& from) {
  OPKIT_TRY(read_list(ctx, scales, from.size()).status());
  const Contents factors = ctx.contents(scales).value_or(Contents(from.size(), Scalar()));
  Dims to(from.size(), Dim::invalid());
  for (std::int64_t k = 0; k < to.size(); ++k) {
    const std::optional<double> scale = factors[k].real();
    if (!scale) continue;
    if (!(*scale > 0)) return invalid("scale {} is {}, expected more than 0", k, *scale);
    to[k] = scaled_size(ctx, from[k], static_cast<float>(*scale));
  }
  return to;
}

}  // namespace opkit::ops
