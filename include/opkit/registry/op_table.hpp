// A registry at run time: its ops, and a hash table of their names that was built at compile time.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "opkit/registry/op_def.hpp"

namespace opkit {

class OpTable {
 public:
  using Slot = std::int16_t;
  static constexpr Slot vacant = -1;

  constexpr OpTable(Span<const OpDef*> ops, Span<Slot> slots) : ops_(ops), slots_(slots) {}

  /// Linear probing keeps ops of one name in the order of the registry.
  template <std::size_t Count>
  static consteval auto make_slots(const std::array<std::string_view, Count>& names) {
    std::array<Slot, std::bit_ceil(4 * Count + 1)> slots{};
    slots.fill(vacant);
    for (std::size_t position = 0; position < Count; ++position) {
      std::size_t slot = hash(names[position]) % slots.size();
      while (slots[slot] != vacant) slot = (slot + 1) % slots.size();
      slots[slot] = static_cast<Slot>(position);
    }
    return slots;
  }

  constexpr Span<const OpDef*> ops() const { return ops_; }

  /// The position of the first op of this name, or of `any_name`, that `accepts`; or -1.
  template <class Predicate>
  constexpr std::int64_t find(std::string_view name, const Predicate& accepts) const {
    const std::int64_t named = find_named(name, accepts);
    const std::int64_t general = find_named(any_name, accepts);
    return general >= 0 && (named < 0 || general < named) ? general : named;
  }

 private:
  template <class Predicate>
  constexpr std::int64_t find_named(std::string_view name, const Predicate& accepts) const {
    const std::int64_t mask = slots_.size() - 1;
    for (std::int64_t slot = hash(name) & mask; slots_[slot] != vacant; slot = (slot + 1) & mask) {
      const OpDef& op = *ops_[slots_[slot]];
      if (op.name == name && accepts(op)) return slots_[slot];
    }
    return -1;
  }

  /// FNV-1a.
  static constexpr std::uint32_t hash(std::string_view name) {
    std::uint32_t state = 2166136261U;
    for (const char letter : name) state = (state ^ static_cast<std::uint8_t>(letter)) * 16777619U;
    return state;
  }

  Span<const OpDef*> ops_;
  Span<Slot> slots_;
};

}  // namespace opkit
