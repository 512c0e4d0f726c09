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

/// The filters of one panel. Any further columns hold numbers of no meaning.
struct PanelShape {
  std::int64_t first_filter;
  std::int64_t filters;
  std::int64_t row_bytes;
  std::int64_t quads;

  constexpr std::int64_t bytes() const { return (BytePanel::weights + quads) * row_bytes; }
};

/// Weights are centred on the middle of their range. If that is not their zero point, they are wide, and the
/// kernel makes up for the difference with the sum of the inputs.
class PanelPacker {
 public:
  PanelPacker(const PanelShape& shape, const IntegerWeights& weights, std::byte* panel)
      : shape_(shape), weights_(weights), panel_(panel) {}

  void pack(WeightOrder order) const {
    std::fill_n(panel_, BytePanel::weights * shape_.row_bytes, std::byte{});
    std::uint32_t depth = 0;
    for (std::int64_t index = 0; index < shape_.quads; ++index) {
      Sources sources{};
      std::array<std::uint8_t, simd::quad> present{};
      for (std::size_t k = 0; k < sources.size(); ++k) {
        const std::int64_t source = order(index * simd::quad + static_cast<std::int64_t>(k));
        sources[k] =
            weights_.bytes + shape_.first_filter * weights_.filter_step + std::max<std::int64_t>(source, 0);
        present[k] = source < 0 ? 0 : UINT8_MAX;
        depth += source < 0 ? 0 : 1;
      }
      gather(sources, row(BytePanel::weights + index));
      centre(row(BytePanel::weights + index), present.data());
    }
    for (std::int64_t column = 0; column < shape_.filters; ++column) set_constants(column, depth);
  }

 private:
  /// The four weights of the first filter that make a quad.
  using Sources = std::array<const std::uint8_t*, simd::quad>;

  std::byte* row(std::int64_t index) const { return panel_ + index * shape_.row_bytes; }

  void gather(Sources from, std::byte* to) const {
    using namespace simd::portable;
    const std::int64_t step = weights_.filter_step;
    const std::int64_t filters = shape_.filters;
    std::fill(to + filters * quad, to + shape_.row_bytes, std::byte{});
    std::int64_t column = 0;
    for (; step == 1 && column + vector_bytes <= filters; column += vector_bytes) {
      const WideBytes quads = interleave(load_bytes(from[0] + column), load_bytes(from[1] + column),
                                         load_bytes(from[2] + column), load_bytes(from[3] + column));
      std::memcpy(to + column * quad, quads.data(), sizeof quads);
    }
    for (; column < filters; ++column) {
      const std::int64_t at = column * step;
      const std::array bytes{from[0][at], from[1][at], from[2][at], from[3][at]};
      std::memcpy(to + column * quad, bytes.data(), sizeof bytes);
    }
  }

  /// Makes a row signed, zeroes its padding, and adds it to the sums.
  void centre(std::byte* quads, const std::uint8_t* present) const {
    using namespace simd::portable;
    const Bytes toggle = broadcast_byte(weights_.flip) ^ signed_flip;
    const Bytes mask = broadcast_quad(present);
    const DotOperand ones = unsigned_operand(broadcast_byte(1));
    std::byte* sums = row(BytePanel::weight_sum);
    for (std::int64_t at = 0, end = shape_.row_bytes; at < end; at += vector_bytes) {
      const Bytes centred = (load_bytes(quads + at) ^ toggle) & mask;
      store_bytes(quads + at, centred);
      store_bytes(sums + at,
                  view_as<Bytes>(dot(view_as<Ints>(load_bytes(sums + at)), ones, signed_operand(centred))));
    }
  }

  void set_constants(std::int64_t column, std::uint32_t depth) const {
    const auto set = [&](BytePanel::Field field, auto value) {
      std::memcpy(row(field) + column * simd::quad, &value, sizeof value);
    };
    const FilterConstants constants = weights_.constants(shape_.first_filter + column);
    const auto offset = static_cast<std::uint32_t>(signed_flip - (constants.zero_point ^ weights_.flip));
    std::uint32_t sum = 0;
    std::memcpy(&sum, row(BytePanel::weight_sum) + column * simd::quad, sizeof sum);
    set(BytePanel::bias, constants.bias);
    set(BytePanel::weight_sum, sum + depth * offset);
    set(BytePanel::weight_offset, offset);
    set(BytePanel::multiplier, constants.multiplier);
    set(BytePanel::shift, constants.shift);
  }

  PanelShape shape_;
  const IntegerWeights& weights_;
  std::byte* panel_;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
