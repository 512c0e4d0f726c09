// Where some tensors lie in memory, to tell quickly whether another overlaps any of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "opkit/core/tensor_view.hpp"

namespace opkit::detail {

class Extents {
 public:
  explicit Extents(std::size_t count) : extents_(count) {}

  /// As many as it was made for. It allocates nothing.
  void assign(Span<TensorView> tensors) {
    std::transform(tensors.begin(), tensors.end(), extents_.begin(),
                   [](const TensorView& tensor) { return extent_of(tensor); });
    if (extents_.size() < 2) return;
    std::sort(extents_.begin(), extents_.end(), [](Extent a, Extent b) { return a.start < b.start; });
    for (std::size_t k = 1; k < extents_.size(); ++k)
      extents_[k].end = std::max(extents_[k].end, extents_[k - 1].end);
  }

  bool overlap(const MutableTensorView& tensor) const {
    const Extent other = extent_of(tensor);
    const auto later = std::partition_point(extents_.begin(), extents_.end(),
                                            [&](Extent extent) { return extent.start < other.end; });
    return later != extents_.begin() && std::prev(later)->end > other.start;
  }

 private:
  struct Extent {
    std::uintptr_t start = 0;
    std::uintptr_t end = 0;
  };

  template <class Void>
  static Extent extent_of(const BasicTensorView<Void>& tensor) {
    const auto start = reinterpret_cast<std::uintptr_t>(tensor.data);
    return {start, start + to_size(tensor.bytes())};
  }

  std::vector<Extent> extents_;  // by their starts; each ends where the furthest so far does
};

}  // namespace opkit::detail
