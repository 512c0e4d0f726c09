// Turns indices that are data into checked offsets, for gathering and scattering alike.
// Input 0 is the data and input 1 the indices.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/gather.hpp"
#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/walk.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

inline Status index_out_of_range(std::int64_t index, std::int64_t length) {
  return invalid("index {} is out of range for an axis of size {}", index, length);
}

inline Result<kernels::IndexList> checked_indices(const Tensor& tensor, std::int64_t length) {
  const kernels::IndexList list{tensor.data, tensor.size(), tensor.dtype == i64};
  const std::int64_t bad = list.first_outside(length);
  if (bad < list.size) return index_out_of_range(list[bad], length);
  return list;
}

/// The parts of the data that the indices pick, which are all of one size.
class Picks {
 public:
  /// Receives the offsets, in elements of the data, of the parts from number `first` on.
  using Visitor = FunctionRef<void(std::int64_t first, Span<std::int64_t> offsets)>;

  /// Single elements: each index replaces one coordinate of its own position.
  static Picks elements(const KernelContext& ctx, std::int64_t written_axis) {
    const Ints& shape = ctx.input(0).shape;
    const std::int64_t axis = ops::wrap_axis(written_axis, shape.size());
    Picks picks;
    picks.rows_ = {ctx.input(1).shape, row_major_strides(shape)};
    picks.tuple_.add_loop(shape[axis], std::exchange(picks.rows_.strides[axis], 0));
    picks.columns_ = picks.rows_.sizes.back();
    picks.column_stride_ = picks.rows_.strides.back();
    picks.rows_.sizes.pop_back();
    return picks;
  }

  /// Slices: each tuple of indices gives the coordinates that follow the batch axes.
  static Picks slices(const KernelContext& ctx, std::int64_t batch_dims) {
    const Ints& shape = ctx.input(0).shape;
    const Ints& tuples = ctx.input(1).shape;
    const Ints strides = row_major_strides(shape);
    const std::int64_t end = batch_dims + tuples.back();
    Picks picks;
    picks.rows_ = {shape.first(batch_dims), strides.first(batch_dims)};
    picks.tuple_ = {shape.between(batch_dims, end), strides.between(batch_dims, end)};
    picks.columns_ = element_count(tuples.between(batch_dims, tuples.size() - 1));
    picks.part_size_ = element_count(shape.from(end));
    return picks;
  }

  /// In elements.
  std::int64_t part_size() const { return part_size_; }

  /// In order, a batch at a time, which spreads the cost of the call. It stops at an index that is out of
  /// range.
  Status visit(const Tensor& index_tensor, Visitor visitor) const {
    return index_tensor.dtype == i64 ? visit(index_tensor.as<std::int64_t>(), visitor)
                                     : visit(index_tensor.as<std::int32_t>(), visitor);
  }

 private:
  template <class Index>
  Status visit(const Index* indices, Visitor visitor) const {
    constexpr std::int64_t batch_size = 256;
    std::array<std::int64_t, batch_size> offsets;
    const std::int64_t entries = tuple_.sizes.size();
    const std::int64_t column_stride = column_stride_;
    for (std::int64_t row = 0, rows = element_count(rows_.sizes); row < rows && columns_ > 0; ++row) {
      const std::int64_t row_start = rows_.source_of(row);
      for (std::int64_t column = 0; column < columns_; column += batch_size) {
        const std::int64_t first = row * columns_ + column;
        const std::int64_t count = std::min(batch_size, columns_ - column);
        const auto start_of = [=](std::int64_t k) { return row_start + (column + k) * column_stride; };
        const auto offset_of = [&](std::int64_t k) { return offsets[to_size(k)]; };
        const Index* tuples = indices + first * entries;
        for (std::int64_t k = 0; entries == 0 && k < count; ++k) offsets[to_size(k)] = start_of(k);
        if (entries > 0) OPKIT_TRY(add_entry(tuples, 0, count, start_of, offsets.data()));
        for (std::int64_t entry = 1; entry < entries; ++entry)
          OPKIT_TRY(add_entry(tuples, entry, count, offset_of, offsets.data()));
        visitor(first, Span<std::int64_t>::of(offsets.data(), count));
      }
    }
    return {};
  }

  /// Moves `count` parts on from their `origin` along the axis that one entry of their tuples addresses.
  Status add_entry(const auto* tuples, std::int64_t entry, std::int64_t count, auto origin,
                   std::int64_t* offsets) const {
    const std::int64_t length = tuple_.sizes[entry];
    const std::int64_t stride = tuple_.strides[entry];
    const std::int64_t entries = tuple_.sizes.size();
#pragma GCC unroll 4
    for (std::int64_t k = 0; k < count; ++k) {
      std::int64_t place = tuples[k * entries + entry];
      if (static_cast<std::uint64_t>(place) >= static_cast<std::uint64_t>(length)) [[unlikely]] {
        if (place >= 0 || place < -length) return index_out_of_range(place, length);
        place += length;
      }
      offsets[k] = origin(k) + place * stride;
    }
    return {};
  }

  // The parts form rows and columns, whose position gives the coordinates that no index does.
  ops::Walk rows_;
  std::int64_t columns_ = 0;
  std::int64_t column_stride_ = 0;
  ops::Walk tuple_;  // the axes that one part's indices address
  std::int64_t part_size_ = 1;
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
