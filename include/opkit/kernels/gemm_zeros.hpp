// Finds the multiplications that a product can leave out.
//
// After a ReLU half of an image's floats are zero, and neighbouring pixels have their zeros in much the same
// channels. A tile passes over the depths at which all of its rows are zero. If B is finite, no sum changes.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "opkit/kernels/gemm_tile.hpp"

#define OPKIT_KERNEL_BODY "opkit/kernels/gemm_zeros.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// `floats` may have any alignment.
inline bool all_finite(simd::Target target, const void* floats, std::int64_t count) {
  return OPKIT_DISPATCH(target, are_finite)(static_cast<const float*>(floats), count);
}

/// The depths at which each tile of some rows of A has anything but zeros.
class LiveDepths {
 public:
  LiveDepths(simd::Target target, const float* const* a_rows, std::int64_t rows)
      : target_(target), a_rows_(a_rows), tiling_(target, widest_tile(target), rows) {}

  static constexpr std::int64_t words_of(const Segment& segment) {
    return ceil_divide(segment.end - segment.begin, LiveBits::word_bits);
  }

  /// Whether a product is large enough to repay looking for zeros. A look costs about as much as one column.
  static constexpr bool can_pay(simd::Target target, std::int64_t run, std::int64_t columns) {
    constexpr std::int64_t least = 16;
    return run >= least && columns >= least && skips_zeros(target, columns > simd::lanes_of(target) ? 2 : 1);
  }

  /// Tries a part of one tile, so that a dense matrix costs next to nothing.
  bool looks_sparse(Segment sample) const {
    std::array<std::uint64_t, 2> words{};
    sample.end = std::min(sample.end, sample.begin + std::ssize(words) * LiveBits::word_bits);
    mark_tile(tiling_.count() / 2, sample, words.data(), 1);
    return pays(std::popcount(words[0]) + std::popcount(words[1]), sample.end - sample.begin);
  }

  /// Adds the segment that the product takes next. False if there is no room.
  bool append(const Segment& segment) {
    const std::int64_t first = std::exchange(used_, used_ + words_of(segment) * tiling_.count());
    if (used_ > std::ssize(words_)) return false;
    std::fill(words_.data() + first, words_.data() + used_, std::uint64_t{0});
    depth_ += segment.end - segment.begin;
    mark(segment, first);
    return true;
  }

  /// Makes the one segment that was appended stand for another of its length too.
  void merge(const Segment& segment) { mark(segment, 0); }

  /// None unless they leave enough out.
  LiveBits bits() const {
    std::int64_t live = 0;
    for (std::int64_t i = 0; i < used_; ++i) live += std::popcount(words_[to_size(i)]);
    const std::int64_t all = depth_ * tiling_.count();
    if (!pays(live, all)) return {};
    return {words_.data(), tiling_.count(), 16 * all / std::max<std::int64_t>(live, 1)};
  }

 private:
  static constexpr bool pays(std::int64_t live, std::int64_t all) { return 8 * live <= 7 * all; }

  void mark(const Segment& segment, std::int64_t first_word) {
    for (std::int64_t tile = 0; tile < tiling_.count(); ++tile)
      mark_tile(tile, segment, words_.data() + first_word + tile, tiling_.count());
  }

  void mark_tile(std::int64_t tile, const Segment& segment, std::uint64_t* words, std::int64_t step) const {
    const std::int64_t first = tiling_.first_row(tile);
    OPKIT_DISPATCH(target_, mark_live)(a_rows_ + first, tiling_.first_row(tile + 1) - first, segment, words,
                                       step);
  }

  simd::Target target_;
  const float* const* a_rows_;
  Tiling tiling_;
  std::int64_t depth_ = 0;
  std::int64_t used_ = 0;
  std::array<std::uint64_t, 1024> words_;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
