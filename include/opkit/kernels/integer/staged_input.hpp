// The input of an integer convolution as its inner loops want it: levels, inside a border of the zero point.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/kernels/integer/product_params.hpp"
#include "opkit/simd/bytes.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

class StagedInput {
 public:
  /// With `reads_ahead`, the kernel may read the rest of a quad beyond the last pixel.
  constexpr StagedInput(const IntegerProductParams& params, bool reads_ahead)
      : params_(params),
        y_(covering(params.y)),
        x_(covering(params.x)),
        is_copied_(reads_ahead || params.input_flip != unsigned_flip || y_.total != y_.size ||
                   x_.total != x_.size) {}

  /// Of what `make` returns.
  constexpr std::int64_t size() const { return params_.images * image_bytes(); }
  constexpr std::int64_t scratch_size() const { return is_copied_ ? size() + simd::quad : 0; }

  /// From the first tap of a window to another.
  constexpr std::int64_t tap_offset(std::int64_t tap) const {
    return tap / params_.x.kernel * params_.y.dilation * line_bytes() +
           tap % params_.x.kernel * params_.x.dilation * params_.input_channels;
  }

  /// The first tap of a line of outputs, counted through all images, in what `make` returns.
  constexpr std::int64_t line_offset(std::int64_t line) const {
    return line / params_.y.output * image_bytes() +
           (params_.y.position(line % params_.y.output) + y_.before) * line_bytes() +
           (params_.x.position(0) + x_.before) * params_.input_channels;
  }

  /// From one output's first tap to that of the next in its line.
  constexpr std::int64_t pixel_step() const { return params_.x.stride * params_.input_channels; }

  /// A copy in `scratch`, or the input itself if it will do.
  const std::uint8_t* make(const IntegerOperands& operands, std::byte* scratch, Executor& executor) const {
    if (!is_copied_) return operands.input;
    auto* copy = reinterpret_cast<std::uint8_t*>(scratch);
    const std::int64_t lines = params_.images * y_.total;
    for_ranges(executor, lines, line_bytes() / simd::quad,
               [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                 for (std::int64_t line = begin; line < end; ++line)
                   make_line(operands, line, copy + line * line_bytes());
               });
    std::fill_n(copy + lines * line_bytes(), simd::quad, std::uint8_t{});
    return copy;
  }

 private:
  static constexpr BorderedAxis covering(const ImageAxis& axis) {
    return BorderedAxis::covering(axis.input, axis.position(0),
                                  axis.position(axis.output - 1, axis.kernel - 1));
  }

  constexpr std::int64_t line_bytes() const { return x_.total * params_.input_channels; }
  constexpr std::int64_t image_bytes() const { return y_.total * line_bytes(); }

  void make_line(const IntegerOperands& operands, std::int64_t line, std::uint8_t* to) const {
    const std::uint8_t zero_point = zero_level(params_, operands);
    const std::uint8_t* end = to + line_bytes();
    const std::int64_t y = line % y_.total - y_.before;
    if (y >= 0 && y < y_.size) {
      const std::int64_t bytes = x_.size * params_.input_channels;
      to = std::fill_n(to, x_.before * params_.input_channels, zero_point);
      to = copy_levels(operands.input + (line / y_.total * y_.size + y) * bytes, bytes, to);
    }
    std::fill_n(to, end - to, zero_point);
  }

  std::uint8_t* copy_levels(const std::uint8_t* from, std::int64_t count, std::uint8_t* to) const {
    namespace plain = simd::portable;
    const Flip flip = params_.input_flip;
    if (flip == unsigned_flip) return std::copy_n(from, count, to);
    for (std::int64_t i = 0; i < count; i += plain::vector_bytes)
      plain::store_bytes_up_to(to + i, plain::load_bytes_up_to(from + i, count - i) ^ flip, count - i);
    return to + count;
  }

  const IntegerProductParams& params_;
  BorderedAxis y_;
  BorderedAxis x_;
  bool is_copied_;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
