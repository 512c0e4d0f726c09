// The characters of the strings that kernels make.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/core/memory.hpp"

namespace opkit {

/// A stack: a subgraph's strings are dropped when it has run, so a loop does not pile them up.
class StringStore {
 public:
  struct Mark {
    std::size_t chunks = 0;
    char* next = nullptr;
    std::int64_t left = 0;
  };

  /// A copy of `text` followed by `suffix`.
  Result<std::string_view> keep(std::string_view text, std::string_view suffix, const MemoryBudget& memory) {
    const std::int64_t length = std::ssize(text) + std::ssize(suffix);
    if (length > top_.left) OPKIT_TRY(add_chunk(std::max(length, least_chunk_bytes), memory));
    const std::string_view copy(top_.next, to_size(length));
    top_.next = std::copy(suffix.begin(), suffix.end(), std::copy(text.begin(), text.end(), top_.next));
    top_.left -= length;
    return copy;
  }

  Mark mark() const { return top_; }

  /// Drops what was kept since.
  void rewind(Mark mark) {
    chunks_.resize(mark.chunks);
    top_ = mark;
  }

  void clear() { rewind({}); }

 private:
  static constexpr std::int64_t least_chunk_bytes = 4096;

  Status add_chunk(std::int64_t bytes, const MemoryBudget& memory) {
    OPKIT_TRY_ASSIGN(std::shared_ptr<std::byte> chunk, memory.allocate(bytes));
    chunks_.push_back(std::move(chunk));
    top_ = {chunks_.size(), reinterpret_cast<char*>(chunks_.back().get()), bytes};
    return {};
  }

  std::vector<std::shared_ptr<std::byte>> chunks_;
  Mark top_;
};

}  // namespace opkit
