// Places buffers in one arena so that those that are alive at the same time do not overlap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "opkit/core/integer.hpp"
#include "opkit/core/small_vector.hpp"
#include "opkit/core/tensor.hpp"

namespace opkit {

struct BufferPlacement {
  std::int64_t bytes = 0;
  std::int64_t first_step = 0;  ///< It is alive in both of these, and between them.
  std::int64_t last_step = 0;
  std::int64_t offset = 0;  ///< The result.
};

namespace detail {

/// With more buffers than this alive at once, the oldest gets room of its own, which keeps the time linear.
inline constexpr std::size_t max_buffers_compared = 256;

struct Overlaps {
  std::vector<SmallVector<std::size_t>> of;
  std::vector<bool> is_apart;
};

inline Overlaps find_overlaps(const std::vector<BufferPlacement>& buffers) {
  Overlaps overlaps{std::vector<SmallVector<std::size_t>>(buffers.size()), std::vector<bool>(buffers.size())};
  std::vector<std::size_t> alive;
  for (std::size_t k = 0; k < buffers.size(); ++k) {
    std::erase_if(alive, [&](std::size_t other) { return buffers[other].last_step < buffers[k].first_step; });
    if (alive.size() == max_buffers_compared) {
      overlaps.is_apart[alive.front()] = true;
      alive.erase(alive.begin());
    }
    for (const std::size_t other : alive) {
      overlaps.of[k].push_back(other);
      overlaps.of[other].push_back(k);
    }
    alive.push_back(k);
  }
  return overlaps;
}

inline std::int64_t end_of(const BufferPlacement& buffer, std::int64_t alignment) {
  return buffer.offset + round_up(buffer.bytes, alignment);
}

inline std::int64_t lowest_gap(std::int64_t bytes, std::vector<const BufferPlacement*>& neighbours,
                               std::int64_t alignment) {
  std::sort(neighbours.begin(), neighbours.end(),
            [](const auto* a, const auto* b) { return a->offset < b->offset; });
  std::int64_t offset = 0;
  for (const BufferPlacement* neighbour : neighbours) {
    if (offset + bytes <= neighbour->offset) break;
    offset = std::max(offset, end_of(*neighbour, alignment));
  }
  return offset;
}

}  // namespace detail

/// The largest goes first, and each at the lowest aligned offset that is free for its lifetime.
/// `buffers` are ordered by their first step. Returns the size of the arena.
inline Result<std::int64_t> place_buffers(std::vector<BufferPlacement>& buffers,
                                          std::int64_t alignment = buffer_alignment) {
  std::int64_t total = 0;
  for (const BufferPlacement& buffer : buffers) {
    const auto sum = checked_add(total, buffer.bytes + alignment);
    if (!sum) return error(ErrorCode::limit, "the tensors of the model need more memory than can be addressed");
    total = *sum;
  }

  const detail::Overlaps overlaps = detail::find_overlaps(buffers);
  std::vector<std::size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    if (overlaps.is_apart[a] != overlaps.is_apart[b]) return overlaps.is_apart[b];
    return buffers[a].bytes != buffers[b].bytes ? buffers[a].bytes > buffers[b].bytes : a < b;
  });

  std::int64_t size = 0;
  std::vector<bool> is_placed(buffers.size());
  std::vector<const BufferPlacement*> neighbours;
  for (const std::size_t k : order) {
    neighbours.clear();
    for (const std::size_t other : overlaps.of[k]) {
      if (is_placed[other]) neighbours.push_back(&buffers[other]);
    }
    buffers[k].offset =
        overlaps.is_apart[k] ? size : detail::lowest_gap(buffers[k].bytes, neighbours, alignment);
    is_placed[k] = true;
    size = std::max(size, detail::end_of(buffers[k], alignment));
  }
  return size;
}

}  // namespace opkit
