// Follows which task writes and which last reads each slot of a plan, and which slots are views of others.
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "opkit/core/hash_index.hpp"
#include "opkit/dispatch/slot.hpp"

namespace opkit::detail {

class Lifetimes {
 public:
  static constexpr std::int64_t forever = std::numeric_limits<std::int64_t>::max();

  enum class Home : std::uint8_t {
    outside,  ///< An input, a constant, or a value of an enclosing plan.
    arena,
    heap,
    view,
  };

  struct Life {
    Slot* slot = nullptr;
    Home home = Home::outside;
    std::size_t root = 0;  ///< The life that owns the memory: itself, unless it is a view.
    std::int64_t first_task = 0;
    std::int64_t last_task = 0;
  };

  void write(Slot* slot, Home home, std::int64_t task) { add({slot, home, lives_.size(), task, task}); }
  void view(Slot* slot, Slot* source) { add({slot, Home::view, root_of(source)}); }

  void read(Span<Slot*> slots, std::int64_t task) {
    for (Slot* slot : slots) {
      if (slot != nullptr && slot->known != Known::elements) lives_[root_of(slot)].last_task = task;
    }
  }

  /// The position in `lives()` of the one that owns the slot's memory.
  std::size_t root_of(Slot* slot) {
    const auto found = index_.find(hash_of(slot), [&](std::size_t k) { return lives_[k].slot == slot; });
    if (found) return lives_[*found].root;
    write(slot, Home::outside, 0);
    return lives_.size() - 1;
  }

  const std::vector<Life>& lives() const { return lives_; }

 private:
  void add(const Life& life) {
    index_.insert(hash_of(life.slot), lives_.size());
    lives_.push_back(life);
  }

  std::vector<Life> lives_;
  HashIndex index_;
};

}  // namespace opkit::detail
