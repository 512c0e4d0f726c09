// Finds entries of someone else's array by hash. It stores no keys, so it allocates nothing per entry and stays
// valid when the array is copied or moved.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>  // and with it, std::hash
#include <utility>
#include <vector>

#include "opkit/core/config.hpp"

namespace opkit {

template <class Key>
std::size_t hash_of(const Key& key) {
  return std::hash<Key>{}(key);
}

class HashIndex {
 public:
  /// The position of an entry with this hash for which `matches(position)` holds.
  template <class Matches>
  std::optional<std::size_t> find(std::size_t hash, const Matches& matches) const {
    if (slots_.empty()) return std::nullopt;
    const std::uint32_t tag = scramble(hash);
    for (std::size_t k = tag & mask(); slots_[k].position != vacant; k = (k + 1) & mask()) {
      if (slots_[k].tag == tag && matches(slots_[k].position)) return slots_[k].position;
    }
    return std::nullopt;
  }

  void insert(std::size_t hash, std::size_t position) {
    if (2 * ++size_ > slots_.size()) grow();
    place({scramble(hash), static_cast<std::uint32_t>(position)});
  }

 private:
  static constexpr std::uint32_t vacant = UINT32_MAX;

  struct Slot {
    std::uint32_t tag = 0;
    std::uint32_t position = vacant;
  };

  // Pointers and integers hash to themselves, so their patterns are spread by Fibonacci hashing.
  static std::uint32_t scramble(std::uint64_t hash) {
    return static_cast<std::uint32_t>((hash * 0x9E3779B97F4A7C15U) >> 32);
  }

  std::size_t mask() const { return slots_.size() - 1; }

  void place(Slot slot) {
    std::size_t k = slot.tag & mask();
    while (slots_[k].position != vacant) k = (k + 1) & mask();
    slots_[k] = slot;
  }

  OPKIT_NOINLINE void grow() {
    const auto old = std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 16 : 4 * slots_.size()));
    for (const Slot slot : old) {
      if (slot.position != vacant) place(slot);
    }
  }

  std::vector<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace opkit
