// The discrete Fourier transform in O(n log n) at any length, in double precision.
//
// A length whose prime factors are small takes one Stockham pass for each, which needs no reordering. Any other
// becomes a convolution with a chirp, done at a power of two (Bluestein, 1970).
//
//   const Fft fft(length);
//   fft.fill_table(table, work);                    // once
//   const Fft::Number* spectrum = fft.transform(table, work);  // the signal is at the start of `work`
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include "opkit/core/integer.hpp"
#include "opkit/kernels/reference/complex.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

class Fft {
 public:
  using Number = Complex<double>;

  /// The length is at least 1.
  explicit Fft(std::int64_t length)
      : length_(length),
        size_(is_smooth(length) ? length : static_cast<std::int64_t>(std::bit_ceil(to_size(2 * length - 1)))) {}

  std::int64_t length() const { return length_; }

  // These count numbers. The table holds the roots of unity and, if needed, the chirp's spectrum and the chirp.
  std::int64_t table_size() const { return uses_chirp() ? 2 * size_ + length_ : size_; }
  std::int64_t work_size() const { return 2 * size_; }

  void fill_table(Number* table, Number* work) const {
    for (std::int64_t k = 0; k < size_; ++k) table[k] = root(k, size_);
    if (!uses_chirp()) return;
    Number* chirp = table + 2 * size_;
    std::fill_n(work, size_, Number{});
    // Squares are reduced as integers, since a large angle would lose its low bits.
    for (std::int64_t k = 0, square = 0; k < length_; square = (square + 2 * k + 1) % (2 * length_), ++k) {
      chirp[k] = root(square, 2 * length_);
      work[k] = work[(size_ - k) % size_] = chirp[k].conjugate() * (1 / static_cast<double>(size_));
    }
    std::copy_n(run_passes(table, work), size_, table + size_);
  }

  /// Forwards and unscaled. The result lies within `work`.
  const Number* transform(const Number* table, Number* work) const {
    if (!uses_chirp()) return run_passes(table, work);
    const Number* chirp = table + 2 * size_;
    for (std::int64_t k = 0; k < size_; ++k) work[k] = k < length_ ? work[k] * chirp[k] : Number{};
    const Number* spectrum = run_passes(table, work);
    // The inverse transform is the forward one between two conjugations.
    for (std::int64_t k = 0; k < size_; ++k) work[k] = (spectrum[k] * table[size_ + k]).conjugate();
    const Number* convolved = run_passes(table, work);
    for (std::int64_t k = 0; k < length_; ++k) work[k] = convolved[k].conjugate() * chirp[k];
    return work;
  }

 private:
  /// A pass costs its radix for each number, so beyond these the chirp is quicker.
  static constexpr std::array<std::int64_t, 7> radices{4, 2, 3, 5, 7, 11, 13};

  static bool is_smooth(std::int64_t length) {
    for (const std::int64_t radix : radices) {
      while (length % radix == 0) length /= radix;
    }
    return length == 1;
  }

  static Number root(std::int64_t k, std::int64_t period) {
    const double angle = -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(period);
    return {std::cos(angle), std::sin(angle)};
  }

  bool uses_chirp() const { return size_ != length_; }

  Number* run_passes(const Number* roots, Number* work) const {
    Number* x = work;
    Number* y = work + size_;
    std::int64_t done = 1;  // the product of the radices so far
    for (const std::int64_t radix : radices) {
      for (; size_ / done % radix == 0; done *= radix) {
        run_pass(roots, radix, done, x, y);
        std::swap(x, y);
      }
    }
    return x;
  }

  /// Splits each of `done` interleaved transforms into `radix` shorter ones.
  void run_pass(const Number* roots, std::int64_t radix, std::int64_t done, const Number* x, Number* y) const {
    const std::int64_t gap = size_ / radix;
    for (std::int64_t start = 0; start < gap; start += done) {
      for (std::int64_t k = 0; k < done; ++k) {
        const Number* in = x + start + k;
        Number* out = y + start * radix + k;
        if (radix == 4) {
          butterfly_of_four(in, gap, out, done);
        } else {
          butterfly(roots, radix, in, gap, out, done);
        }
        for (std::int64_t bin = 1; bin < radix; ++bin) out[bin * done] = out[bin * done] * roots[bin * start];
      }
    }
  }

  static void butterfly_of_four(const Number* in, std::int64_t gap, Number* out, std::int64_t stride) {
    const Number even_sum = in[0] + in[2 * gap];
    const Number even_difference = in[0] - in[2 * gap];
    const Number odd_sum = in[gap] + in[3 * gap];
    const Number odd_difference = in[gap] - in[3 * gap];
    const Number turned{odd_difference.imaginary, -odd_difference.real};
    out[0] = even_sum + odd_sum;
    out[stride] = even_difference + turned;
    out[2 * stride] = even_sum - odd_sum;
    out[3 * stride] = even_difference - turned;
  }

  static void butterfly(const Number* roots, std::int64_t radix, const Number* in, std::int64_t gap,
                        Number* out, std::int64_t stride) {
    for (std::int64_t bin = 0; bin < radix; ++bin) {
      Number sum = in[0];
      for (std::int64_t k = 1, turn = bin; k < radix; ++k, turn += turn + bin < radix ? bin : bin - radix)
        sum = sum + in[k * gap] * roots[turn * gap];
      out[bin * stride] = sum;
    }
  }

  std::int64_t length_;
  std::int64_t size_;  // of the transforms that are computed
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
