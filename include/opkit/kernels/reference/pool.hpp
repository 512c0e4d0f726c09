// Pooling in plain loops. Only the cells inside the image are visited, however wide the padding is.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "opkit/core/elements.hpp"
#include "opkit/kernels/reference/window.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct PlainPool {
  PlainWindow window{};
  std::int64_t channels = 1;
  std::int64_t p = 2;               ///< the order of a norm
  bool counts_padding = false;      ///< of an average
  bool column_major_index = false;  ///< of a maximum
};

/// The input pixels in the window of one output pixel.
class WindowCells {
 public:
  WindowCells(const PlainWindow& window, std::int64_t output_pixel) : rank_(window.rank) {
    std::int64_t pitch = 1;
    for (std::size_t k = rank_; k-- > 0;) {
      const ImageAxis& axis = window.axes[k];
      const std::int64_t index = output_pixel % axis.output;
      const TapRange taps = axis.taps_inside(index);
      counts_[k] = taps.count();
      steps_[k] = counts_[k] > 1 ? axis.dilation * pitch : 0;
      first_ += counts_[k] > 0 ? axis.position(index, taps.begin) * pitch : 0;
      inside_ *= counts_[k];
      padded_ *=
          static_cast<double>(axis.taps_between(index, -axis.pad_before, axis.input + axis.pad_after).count());
      output_pixel /= axis.output;
      pitch *= axis.input;
    }
  }

  double count(bool with_padding) const { return with_padding ? padded_ : static_cast<double>(inside_); }

  template <class Visit>
  void for_each(const Visit& visit) const {
    if (inside_ > 0) walk(0, first_, visit);
  }

 private:
  template <class Visit>
  void walk(std::size_t k, std::int64_t pixel, const Visit& visit) const {
    if (k + 1 == rank_) {
      for (std::int64_t i = 0; i < counts_[k]; ++i) visit(pixel + i * steps_[k]);
    } else {
      for (std::int64_t i = 0; i < counts_[k]; ++i) walk(k + 1, pixel + i * steps_[k], visit);
    }
  }

  std::size_t rank_;
  std::array<std::int64_t, PlainWindow::max_rank> counts_{};
  std::array<std::int64_t, PlainWindow::max_rank> steps_{};
  std::int64_t first_ = 0;
  std::int64_t inside_ = 1;
  double padded_ = 1;  // may be too many for an integer
};

/// One window in one plane.
struct PoolSite {
  const WindowCells& cells;
  std::int64_t plane;
  std::int64_t pixel_stride;
  std::int64_t output;

  constexpr std::int64_t input(std::int64_t pixel) const { return plane + pixel * pixel_stride; }
};

template <class Reduce>
void for_each_site(const PlainPool& pool, const Reduce& reduce) {
  const std::int64_t pixels = pool.window.output_pixels();
  const ImageStrides in = pool.window.strides(pool.channels, pool.window.input_pixels());
  const ImageStrides out = pool.window.strides(pool.channels, pixels);
  for (std::int64_t image = 0; image < pool.window.images; ++image) {
    for (std::int64_t pixel = 0; pixel < pixels; ++pixel) {
      const WindowCells cells(pool.window, pixel);
      for (std::int64_t c = 0; c < pool.channels; ++c)
        reduce(PoolSite{cells, in.plane(image, c), in.pixel, out.plane(image, c) + pixel * out.pixel});
    }
  }
}

constexpr std::int64_t column_major_pixel(const PlainWindow& window, std::int64_t pixel) {
  std::int64_t reversed = 0;
  for (std::size_t k = window.rank; k-- > 0;) {
    reversed = reversed * window.axes[k].input + pixel % window.axes[k].input;
    pixel /= window.axes[k].input;
  }
  return reversed;
}

/// Either output may be null. The first of equal maxima wins, and a NaN only among NaNs. A window that lies
/// wholly in the padding gives the lowest number, at index -1.
template <class T>
void plain_max_pool(const PlainPool& pool, const T* x, T* y, std::int64_t* indices) {
  for_each_site(pool, [&](const PoolSite& site) {
    T best = std::numeric_limits<T>::lowest();
    std::int64_t winner = -1;
    site.cells.for_each([&](std::int64_t pixel) {
      const T cell = x[site.input(pixel)];
      if (winner >= 0 && !(cell > best) && !is_nan(best)) return;
      best = cell;
      winner = pixel;
    });
    if (y != nullptr) y[site.output] = best;
    if (indices == nullptr) return;
    if (winner >= 0 && pool.column_major_index) winner = column_major_pixel(pool.window, winner);
    indices[site.output] = winner >= 0 ? site.input(winner) : -1;
  });
}

template <class T>
void plain_average_pool(const PlainPool& pool, const T* x, T* y) {
  for_each_site(pool, [&](const PoolSite& site) {
    T sum = 0;
    site.cells.for_each([&](std::int64_t pixel) { sum += x[site.input(pixel)]; });
    const auto count = static_cast<T>(site.cells.count(pool.counts_padding));
    y[site.output] = count > 0 ? sum / count : 0;
  });
}

template <class T>
void plain_lp_pool(const PlainPool& pool, const T* x, T* y) {
  const auto p = static_cast<double>(pool.p);
  for_each_site(pool, [&](const PoolSite& site) {
    double sum = 0;
    site.cells.for_each(
        [&](std::int64_t pixel) { sum += std::pow(std::abs(double{x[site.input(pixel)]}), p); });
    y[site.output] = static_cast<T>(std::pow(sum, 1 / p));
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
