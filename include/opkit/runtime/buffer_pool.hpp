// Recycles the memory of large tensors whose sizes depend on data. The heap would return it to the system, and
// each run would pay for its page faults again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "opkit/core/tensor.hpp"

namespace opkit::detail {

/// A buffer is free when the pool is its only owner, so nothing is handed back, and buffers may outlive the
/// pool.
class BufferPool {
 public:
  explicit BufferPool(MemoryBudget memory) : memory_(std::move(memory)) {}

  /// Uninitialised, aligned memory.
  Result<std::shared_ptr<std::byte>> take(std::int64_t bytes) {
    if (bytes < least_bytes) return allocate(bytes);
    // The most recently used is the likeliest to be in the cache.
    const auto fits = std::find_if(buffers_.begin(), buffers_.end(), [&](const Buffer& buffer) {
      return buffer.is_free() && buffer.bytes >= bytes && buffer.bytes / 2 <= bytes;
    });
    if (fits != buffers_.end()) {
      std::rotate(buffers_.begin(), fits, fits + 1);
    } else {
      make_room(bytes);
      OPKIT_TRY_ASSIGN(std::shared_ptr<std::byte> memory, allocate(bytes));
      buffers_.insert(buffers_.begin(), {std::move(memory), bytes});
    }
    return buffers_.front().memory;
  }

  void clear() { buffers_.clear(); }

  /// Whether its memory is from this pool, and shared with no other tensor.
  bool is_sole_user(const Tensor& tensor) const {
    return tensor.owner().use_count() == 2 &&
           std::any_of(buffers_.begin(), buffers_.end(),
                       [&](const Buffer& buffer) { return buffer.memory == tensor.owner(); });
  }

 private:
  static constexpr std::int64_t least_bytes = std::int64_t{32} << 10;  // the heap recycles smaller blocks well
  static constexpr std::size_t most_buffers = 64;

  struct Buffer {
    std::shared_ptr<std::byte> memory;
    std::int64_t bytes = 0;

    bool is_free() const { return memory.use_count() == 1; }
  };

  /// Buffers that are merely kept give way to one that is needed.
  Result<std::shared_ptr<std::byte>> allocate(std::int64_t bytes) {
    if (auto block = memory_.allocate(bytes)) return block;
    std::erase_if(buffers_, [](const Buffer& buffer) { return buffer.is_free(); });
    return memory_.allocate(bytes);
  }

  /// Drops the buffers that fall a little short, so that sizes which keep growing leave no trail behind.
  void make_room(std::int64_t bytes) {
    std::erase_if(buffers_, [&](const Buffer& buffer) {
      return buffer.is_free() && buffer.bytes < bytes && buffer.bytes > bytes / 2;
    });
    if (buffers_.size() == most_buffers) buffers_.pop_back();
  }

  MemoryBudget memory_;
  std::vector<Buffer> buffers_;  // most recently taken first
};

}  // namespace opkit::detail
