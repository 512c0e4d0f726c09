// The loops of quantize.hpp.

inline void quantize_row(QuantizeScale scale, Flip flip, const float* x, std::uint8_t* y, std::int64_t count) {
  const auto zero_point = static_cast<std::int16_t>(scale.zero_point ^ flip);
  const Floats bound = broadcast(UINT8_MAX);
  for (std::int64_t i = 0; i < count; i += vector_bytes) {
    Vectors<quad> steps{};
#pragma GCC unroll 4
    for (std::int64_t v = 0; v < quad; ++v) {
      const std::int64_t at = i + v * lanes;
      if (at >= count) continue;
      const Floats quotient = load_up_to(x + at, count - at) / scale.scale;
      steps[to_size(v)] = select(less(-bound, quotient), min(bound, quotient), -bound);  // NaN is lowest
    }
    store_bytes_up_to(y + i, nearest_bytes(steps, zero_point) ^ flip, count - i);
  }
}

inline void dequantize_row(QuantizeScale scale, Flip flip, const std::uint8_t* x, float* y,
                           std::int64_t count) {
  const std::int32_t zero_point = scale.zero_point ^ flip;
  for (std::int64_t i = 0; i < count; i += vector_bytes) {
    const WideBytes levels = interleave(load_bytes_up_to(x + i, count - i) ^ flip, Bytes{}, Bytes{}, Bytes{});
#pragma GCC unroll 4
    for (std::int64_t v = 0; v < quad; ++v) {
      const std::int64_t at = i + v * lanes;
      if (at < count) store_up_to(y + at, to_floats(levels[to_size(v)] - zero_point) * scale.scale, count - at);
    }
  }
}

/// Ignores NaN.
inline DynamicRange range_of_row(const float* x, std::int64_t count) {
  Vectors<2> low{};
  Vectors<2> high{};
  for (std::int64_t i = 0; i < count; i += std::int64_t{2} * lanes) {
#pragma GCC unroll 2
    for (std::size_t v = 0; v < 2; ++v) {
      const std::int64_t at = i + static_cast<std::int64_t>(v) * lanes;
      if (at >= count) continue;
      Floats next = load_up_to(x + at, count - at);
      // Only NEON's minimum lets a NaN in its first operand through.
      if constexpr (this_target == simd::Target::neon) next = select(is_nan(next), Floats{}, next);
      low[v] = min(next, low[v]);
      high[v] = max(next, high[v]);
    }
  }
  return DynamicRange::between(min_of_lanes(min(low[0], low[1])), max_of_lanes(max(high[0], high[1])));
}
