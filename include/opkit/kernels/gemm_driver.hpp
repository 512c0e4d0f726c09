// Cache blocking and threading around the register tile, for matrix products and convolutions alike.
//
// A block of rows of A stays in the level-2 cache while B streams past it once, a chunk of a panel at a time.
// Every element of C is summed in the same order however the work is split.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/core/span.hpp"
#include "opkit/kernels/gemm_zeros.hpp"
#include "opkit/kernels/parallel.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The arrays of C = activation(A B + bias + residual). The bias has an element for each column.
struct GemmOperands {
  const float* a = nullptr;
  const float* packed_b = nullptr;  ///< from `pack_matrix`
  const float* bias = nullptr;      ///< optional
  const float* residual = nullptr;  ///< optional; may be `c`, if it has the same strides
  float* c = nullptr;
  bool has_finite_b = false;  ///< lets the product pass over zeros in A, which is faster after a ReLU
};

/// Floats from one row of a matrix to the next, when its rows are the pixels of images.
struct PixelSteps {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t image = 0;
};

/// A row of A is a grid of runs of consecutive floats: one run for a matrix, one per tap for a convolution.
struct RowPattern {
  std::int64_t run = 0;
  std::int64_t runs_across = 1;
  std::int64_t step_across = 0;
  std::int64_t runs_down = 1;
  std::int64_t step_down = 0;

  constexpr std::int64_t depth() const { return run * runs_across * runs_down; }
};

/// A product whose rows are the pixels of `images` images. A plain matrix is one image, one pixel high.
struct PixelProduct {
  simd::Target target = simd::Target::portable;
  std::int64_t images = 1;
  std::int64_t height = 1;
  std::int64_t width = 0;
  PixelSteps a_steps{};
  PixelSteps c_steps{};
  PixelSteps residual_steps{};
  RowPattern pattern{};
  /// Group g has its own packed B, reads A `g * pattern.run` floats further on, and yields the next `columns`.
  std::int64_t groups = 1;
  std::int64_t columns = 0;
  simd::Activation activation{};
};

/// About as many multiply-adds as cost the same as streaming a float, the unit of `for_ranges`.
inline constexpr std::int64_t multiply_adds_per_float = 8;

/// The clamp that a kernel applies in registers, or null.
constexpr const simd::Activation* clamp_of(const simd::Activation& activation) {
  return activation.kind == simd::Activation::Kind::clamp ? &activation : nullptr;
}

/// Applies an activation to rows that have just been written.
inline void activate_results(simd::Target target, const simd::Activation& activation, float* data,
                             std::int64_t rows, std::int64_t columns, std::int64_t stride) {
  if (activation.kind == simd::Activation::Kind::none) return;
  using namespace simd;
  const auto activate = OPKIT_DISPATCH(target, activate_rows);
  if (stride == columns) {
    activate(activation, data, 1, rows * columns, 0);
  } else {
    activate(activation, data, rows, columns, stride);
  }
}

/// The same for any activation but a clamp.
inline void finish_activation(simd::Target target, const simd::Activation& activation, float* data,
                              std::int64_t rows, std::int64_t columns, std::int64_t stride) {
  if (clamp_of(activation) == nullptr) activate_results(target, activation, data, rows, columns, stride);
}

/// The rows of A and C that are multiplied by all of B in one go.
class RowBlock {
 public:
  /// Enough rows that B may come from main memory, and few enough that they stay in the level-2 cache.
  static constexpr std::int64_t max_rows = 6 * tile_rows_multiple;

  RowBlock(const PixelProduct& product, const GemmOperands& operands, std::int64_t first, std::int64_t rows)
      : product_(product),
        operands_(operands),
        panels_(product.target, product.columns),
        first_(first),
        rows_(rows),
        chunk_depth_(chunk_depth(product.pattern)) {
    for_each_line([&](std::int64_t row, std::int64_t count, const Pixel& pixel) {
      fill(&a_rows_[to_size(row)], count, operands.a, pixel, product.a_steps);
      fill(&c_rows_[to_size(row)], count, operands.c, pixel, product.c_steps);
      if (operands.residual != nullptr) {
        fill(&residual_rows_[to_size(row)], count, operands.residual, pixel, product.residual_steps);
      }
    });
  }

  /// Panels are numbered through all groups.
  void multiply(std::int64_t begin_panel, std::int64_t end_panel) const {
    std::int64_t group = begin_panel / panels_.count();
    std::int64_t index = begin_panel % panels_.count();
    const std::int64_t first_column = group * product_.columns + panels_[index].first_column;
    std::int64_t columns = 0;
    const int joined = joined_panels(rows_);
    LiveDepths depths(product_.target, a_rows_.data(), rows_);
    const LiveBits live = find_live(depths);
    for (std::int64_t left = end_panel - begin_panel; left > 0;) {
      const int count = left >= joined && panels_.are_widest(index + joined) ? joined : 1;
      const Panel panel = panels_.joined(index, count);
      multiply(group, panel, live);
      columns += panel.columns;
      left -= count;
      if ((index += count) == panels_.count()) {
        index = 0;
        ++group;
      }
    }
    if (product_.activation.kind == simd::Activation::Kind::none || clamp_of(product_.activation) != nullptr)
      return;
    for_each_line([&](std::int64_t row, std::int64_t count, const Pixel& /*pixel*/) {
      activate_results(product_.target, product_.activation, c_rows_[to_size(row)] + first_column, count,
                       columns, product_.c_steps.x);
    });
  }

 private:
  struct Pixel {
    std::int64_t image;
    std::int64_t y;
    std::int64_t x;
  };

  /// A chunk of the widest panel, and the next that is being fetched, take a third of a 1 MiB cache.
  static constexpr std::int64_t max_chunk_depth = 640;
  static constexpr std::int64_t max_segments = 16;
  using Segments = std::array<Segment, max_segments>;

  /// Visits the block's rows in stretches that lie on one line of an image.
  template <class Visitor>
  void for_each_line(const Visitor& visit) const {
    const std::int64_t line = first_ / product_.width;
    Pixel pixel{line / product_.height, line % product_.height, first_ % product_.width};
    for (std::int64_t row = 0; row < rows_;) {
      const std::int64_t count = std::min(rows_ - row, product_.width - pixel.x);
      visit(row, count, pixel);
      row += count;
      pixel = pixel.y + 1 < product_.height ? Pixel{pixel.image, pixel.y + 1, 0} : Pixel{pixel.image + 1, 0, 0};
    }
  }

  template <class Pointer>
  static void fill(Pointer* rows, std::int64_t count, Pointer base, const Pixel& pixel, PixelSteps steps) {
    const Pointer first = base + pixel.image * steps.image + pixel.y * steps.y + pixel.x * steps.x;
    for (std::int64_t i = 0; i < count; ++i) rows[i] = first + i * steps.x;
  }

  /// Lists where the chunk of a group's depths from `begin` on lies in a row of A.
  Span<Segment> list_segments(std::int64_t group, std::int64_t begin, Segments& segments) const {
    const RowPattern& pattern = product_.pattern;
    const std::int64_t end = std::min(begin + chunk_depth_, pattern.depth());
    if (pattern.depth() == pattern.run) {  // spares a matrix the divisions below
      segments[0] = {group * pattern.run + begin, group * pattern.run + end};
      return Span<Segment>(segments).first(begin < end ? 1 : 0);
    }
    std::int64_t count = 0;
    while (begin < end) {
      const std::int64_t run = begin / pattern.run;
      const std::int64_t skipped = begin % pattern.run;
      const std::int64_t length = std::min(pattern.run - skipped, end - begin);
      const std::int64_t offset = run / pattern.runs_across * pattern.step_down +
                                  run % pattern.runs_across * pattern.step_across + group * pattern.run +
                                  skipped;
      segments[to_size(count++)] = {offset, offset + length};
      begin += length;
    }
    return Span<Segment>(segments).first(count);
  }

  static std::int64_t chunk_depth(const RowPattern& pattern) {
    const std::int64_t depth = pattern.depth();
    const std::int64_t limit = std::min(max_chunk_depth, (max_segments - 1) * pattern.run);
    return depth <= limit ? depth : ceil_divide(depth, ceil_divide(depth, limit));
  }

  LiveBits find_live(LiveDepths& depths) const {
    const RowPattern& pattern = product_.pattern;
    if (!operands_.has_finite_b || product_.groups > 1 || pattern.depth() == 0 ||
        !LiveDepths::can_pay(product_.target, pattern.run, product_.columns) ||
        !depths.looks_sparse({0, pattern.run}))
      return {};
    Segments segments;
    for (std::int64_t begin = 0; begin < pattern.depth(); begin += chunk_depth_) {
      for (const Segment& segment : list_segments(0, begin, segments)) {
        if (!depths.append(segment)) return {};
      }
    }
    return depths.bits();
  }

  void multiply(std::int64_t group, const Panel& panel, const LiveBits& live) const {
    const std::int64_t depth = product_.pattern.depth();
    const std::int64_t padded_column = group * panels_.padded_columns() + panel.first_column;
    const float* b = operands_.packed_b + padded_column * depth;
    const float* b_end = operands_.packed_b + product_.groups * panels_.padded_columns() * depth;
    const Tiling tiling(product_.target, panel.vectors, rows_);
    Segments segments;
    PanelProduct work{.a_rows = a_rows_.data(),
                      .next_panel = panel.padded_columns * depth,
                      .c_rows = c_rows_.data(),
                      .residual_rows = operands_.residual != nullptr ? residual_rows_.data() : nullptr,
                      .bias = operands_.bias,
                      .first_column = group * product_.columns + panel.first_column,
                      .columns = panel.columns,
                      .fetches_output = true,
                      .live = live};
    std::int64_t begin = 0;
    do {  // once even at depth 0, which still has an epilogue
      const std::int64_t end = std::min(begin + chunk_depth_, depth);
      const Span<Segment> chunk = list_segments(group, begin, segments);
      work.segments = chunk.begin();
      work.segments_end = chunk.end();
      work.b = b + begin * panel.padded_columns;
      work.clamp = end == depth ? clamp_of(product_.activation) : nullptr;
      tiling.multiply(work, end - begin, b_end);
      for (const Segment& segment : chunk) work.live.words += LiveDepths::words_of(segment) * live.step;
      work.bias = nullptr;
      work.fetches_output = false;
      work.residual_rows = c_rows_.data();
      begin = end;
    } while (begin < depth);
  }

  const PixelProduct& product_;
  const GemmOperands& operands_;
  Panels panels_;
  std::int64_t first_;
  std::int64_t rows_;
  std::int64_t chunk_depth_;
  std::array<const float*, max_rows> a_rows_;
  std::array<float*, max_rows> c_rows_;
  std::array<const float*, max_rows> residual_rows_;
};

inline void multiply_pixels(const PixelProduct& product, const GemmOperands& operands, Executor& executor) {
  const std::int64_t rows = product.images * product.height * product.width;
  const std::int64_t group_panels = Panels(product.target, product.columns).count();
  const std::int64_t panels = product.groups * group_panels;
  if (rows == 0 || panels == 0) return;
  const std::int64_t block_rows =
      round_up(ceil_divide(rows, ceil_divide(rows, RowBlock::max_rows)), tile_rows_multiple);
  const std::int64_t panel_floats = product.pattern.depth() * (product.columns / group_panels);
  const std::int64_t panel_cost =
      panel_floats * ceil_divide(std::min(rows, block_rows), multiply_adds_per_float);
  for_blocks(
      executor, ceil_divide(rows, block_rows), panels, panel_cost,
      [&](std::int64_t block, std::int64_t begin_panel, std::int64_t end_panel, int /*worker*/) {
        const std::int64_t first = block * block_rows;
        RowBlock(product, operands, first, std::min(block_rows, rows - first)).multiply(begin_panel, end_panel);
      });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
