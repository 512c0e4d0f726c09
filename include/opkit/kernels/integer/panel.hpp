// Packed weights. A panel serves a few vectors of neighbouring filters: a row of 32-bit numbers for each of its
// fields, then rows that have a quad of signed weights for each filter.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "opkit/kernels/integer/product_params.hpp"
#include "opkit/simd/bytes.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// What a filter has besides its weights.
struct FilterConstants {
  std::uint8_t zero_point = 0;  ///< as it is stored
  std::int32_t bias = 0;
  float multiplier = 1;
  float shift = 0;
};

/// Weight (filter, channel, tap) is at `filter * filter_step + channel * channel_step + tap`.
struct IntegerWeights {
  const std::uint8_t* bytes = nullptr;
  Flip flip = signed_flip;
  std::int64_t filter_step = 0;
  std::int64_t channel_step = 0;
  FunctionRef<FilterConstants(std::int64_t filter)> constants;
};

struct BytePanel {
  enum Field : std::uint8_t {
    bias,
    weight_sum,     ///< of the weights less their zero point
    weight_offset,  ///< what is left of the zero point in wide weights, negated
    multiplier,
    shift,
    weights
  };

  const std::byte* data;
  std::int64_t row_bytes;

  constexpr const std::byte* row(std::int64_t index) const { return data + index * row_bytes; }
};

/// Where in a filter a byte of a panel comes from, given its position; negative for padding, which is zero.
using WeightOrder = FunctionRef<std::int64_t(std::int64_t position)>;

/// The filters of one panel. Any further columns are zero.
struct PanelShape {
  std::int64_t first_filter;
  std::int64_t filters;
  std::int64_t row_bytes;
  std::int64_t quads;

  constexpr std::int64_t bytes() const { return (BytePanel::weights + quads) * row_bytes; }
};

/// Wide weights are centred on 128, and the kernel makes up for the rest with the sum of the inputs.
inline void pack_byte_panel(const PanelShape& shape, const IntegerWeights& weights, bool is_wide,
                            WeightOrder order, std::byte* panel) {
  constexpr std::int64_t most_filters = 64;
  std::fill_n(panel, shape.bytes(), std::byte{});
  const auto set = [&](BytePanel::Field field, std::int64_t column, auto value) {
    std::memcpy(panel + field * shape.row_bytes + column * simd::quad, &value, sizeof value);
  };

  std::array<std::uint8_t, most_filters> centres{};
  std::array<std::uint32_t, most_filters> offsets{};
  for (std::int64_t column = 0; column < shape.filters; ++column) {
    const FilterConstants constants = weights.constants(shape.first_filter + column);
    const std::uint8_t centre =
        is_wide ? static_cast<std::uint8_t>(signed_flip ^ weights.flip) : constants.zero_point;
    centres[to_size(column)] = centre;
    offsets[to_size(column)] =
        static_cast<std::uint32_t>((centre ^ weights.flip) - (constants.zero_point ^ weights.flip));
    set(BytePanel::bias, column, constants.bias);
    set(BytePanel::weight_offset, column, offsets[to_size(column)]);
    set(BytePanel::multiplier, column, constants.multiplier);
    set(BytePanel::shift, column, constants.shift);
  }

  std::array<std::uint32_t, most_filters> sums{};
  std::uint32_t depth = 0;
  const std::int64_t filters = shape.filters;
  const std::int64_t step = weights.filter_step;
  for (std::int64_t position = 0; position < shape.quads * simd::quad; ++position) {
    const std::int64_t source = order(position);
    if (source < 0) continue;
    ++depth;
    const std::uint8_t* from = weights.bytes + shape.first_filter * step + source;
    std::byte* to =
        panel + (BytePanel::weights + position / simd::quad) * shape.row_bytes + position % simd::quad;
    for (std::int64_t column = 0; column < filters; ++column) {
      const auto weight = static_cast<std::int8_t>(from[column * step] - centres[to_size(column)]);
      to[column * simd::quad] = static_cast<std::byte>(weight);
      sums[to_size(column)] += static_cast<std::uint32_t>(weight);
    }
  }
  for (std::int64_t column = 0; column < filters; ++column)
    set(BytePanel::weight_sum, column, sums[to_size(column)] + depth * offsets[to_size(column)]);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
