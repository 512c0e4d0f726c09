// A window over several spatial axes, in either layout. A pixel is a position on them, counted in row-major
// order.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "opkit/kernels/image_window.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Where the elements of a batch of images lie.
struct ImageStrides {
  std::int64_t image = 0;
  std::int64_t channel = 0;
  std::int64_t pixel = 0;

  constexpr std::int64_t plane(std::int64_t n, std::int64_t c) const { return n * image + c * channel; }
};

struct PlainWindow {
  static constexpr std::size_t max_rank = 6;

  std::array<ImageAxis, max_rank> axes{};  ///< those past `rank` have size 1
  std::uint32_t rank = 1;
  bool channels_last = false;
  std::int64_t images = 1;

  constexpr std::int64_t input_pixels() const { return product_of(&ImageAxis::input); }
  constexpr std::int64_t output_pixels() const { return product_of(&ImageAxis::output); }
  constexpr std::int64_t taps() const { return product_of(&ImageAxis::kernel); }

  constexpr ImageStrides strides(std::int64_t channels, std::int64_t pixels) const {
    return {channels * pixels, channels_last ? 1 : pixels, channels_last ? channels : 1};
  }

 private:
  constexpr std::int64_t product_of(std::int64_t ImageAxis::* size) const {
    std::int64_t product = 1;
    for (const ImageAxis& axis : axes) product *= axis.*size;
    return product;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
