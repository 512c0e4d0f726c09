// Upper and lower case, one character to one, for the Latin, Greek, Cyrillic and Armenian letters in common
// use. It does not depend on the process's locale, and other characters stay as they are.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "opkit/core/config.hpp"
#include "opkit/core/utf8.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Capitals from `first` to `last`, each `distance` before its small letter. With a distance of 1 they
/// alternate.
struct CapitalRange {
  int first;
  int last;
  int distance;

  constexpr bool contains(int point) const {
    return first <= point && point <= last && (distance != 1 || (point - first) % 2 == 0);
  }
};

inline constexpr std::array<CapitalRange, 27> capital_ranges{{
    {'A', 'Z', 32},      {0xC0, 0xD6, 32},    {0xD8, 0xDE, 32},     {0x100, 0x12E, 1},  {0x132, 0x136, 1},
    {0x139, 0x147, 1},   {0x14A, 0x176, 1},   {0x178, 0x178, -121}, {0x179, 0x17D, 1},  {0x1A0, 0x1A4, 1},
    {0x1AF, 0x1AF, 1},   {0x1F8, 0x21E, 1},   {0x386, 0x386, 38},   {0x388, 0x38A, 37}, {0x38C, 0x38C, 64},
    {0x38E, 0x38F, 63},  {0x391, 0x3A1, 32},  {0x3A3, 0x3AB, 32},   {0x400, 0x40F, 80}, {0x410, 0x42F, 32},
    {0x460, 0x480, 1},   {0x48A, 0x4BE, 1},   {0x4C1, 0x4CD, 1},    {0x4D0, 0x52E, 1},  {0x531, 0x556, 48},
    {0x1E00, 0x1E94, 1}, {0x1EA0, 0x1EFE, 1},
}};

constexpr char32_t to_lower_case(char32_t letter) {
  const auto point = static_cast<int>(letter);
  for (const CapitalRange& range : capital_ranges) {
    if (point < range.first) break;
    if (range.contains(point)) return static_cast<char32_t>(point + range.distance);
  }
  return letter;
}

constexpr char32_t to_upper_case(char32_t letter) {
  constexpr char32_t final_sigma = 0x3C2;
  const auto point = static_cast<int>(letter == final_sigma ? letter + 1 : letter);
  for (const CapitalRange& range : capital_ranges) {
    if (range.contains(point - range.distance)) return static_cast<char32_t>(point - range.distance);
  }
  return letter;
}

/// Bytes that are not UTF-8 are kept.
inline std::string with_case(std::string_view text, char32_t (*change)(char32_t)) {
  std::string changed;
  while (!text.empty()) {
    if (const std::optional<char32_t> letter = take_utf8(text)) {
      append_utf8(changed, change(*letter));
    } else {
      changed += text.front();
      text.remove_prefix(1);
    }
  }
  return changed;
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
