// The size of an axis that is resized by a float32 scale: the product is rounded to float32, then cut.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/ops/rules/contents.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

/// The scale is positive. Invalid if no expression is known to round as float32 does.
inline Dim scaled_size(InferContext& ctx, Dim size, float scale) {
  // A scale such as 2 or 0.75 gives exact products, up to sizes that float32 itself cannot hold.
  constexpr std::int64_t finest_exact_scale = 256;
  if (const Fraction exact = Fraction::of({size, scale}, finest_exact_scale); exact.numerator.is_valid())
    return exact.rounded(Rounding::down);
  if (size.is_known()) return truncate_to_integer(static_cast<float>(size.value()) * scale);

  Fraction product = fraction_rounding_like(scale, Rounding::down);
  product.numerator *= size;
  constexpr int spare_bits = 2;  // keep the rounding errors below the gap to the next integer
  return ScalarMath(ctx, DType::f32).fits_mantissa(product.numerator, spare_bits)
             ? product.rounded(Rounding::down)
             : Dim::invalid();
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
