// A regular expression as a nondeterministic automaton (Thompson, 1968). Matching follows all of its paths at
// once, so it takes the length of the text times that of the pattern at worst, and no stack.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/core/small_vector.hpp"
#include "opkit/cpu/reference/letter_case.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct CharacterSet {
  static constexpr char32_t last_character = 0x10FFFF;

  struct Range {
    char32_t first;
    char32_t last;
  };

  std::vector<Range> ranges{};
  bool is_negated = false;
  bool ignores_case = false;

  bool contains(char32_t letter) const {
    const bool is_listed =
        lists(letter) || (ignores_case && (lists(to_lower_case(letter)) || lists(to_upper_case(letter))));
    return is_listed != is_negated;
  }

 private:
  bool lists(char32_t letter) const {
    return std::any_of(ranges.begin(), ranges.end(),
                       [&](Range range) { return range.first <= letter && letter <= range.last; });
  }
};

struct Regex {
  enum class Kind : std::uint8_t {
    character,  ///< Takes one of set `argument`.
    jump,       ///< By `argument` states.
    fork,       ///< Both jumps and goes on.
    // These go on only at such a place in the text.
    text_start,
    text_end,
    line_start,
    line_end,
    word_edge,
    no_word_edge,
  };

  struct State {
    Kind kind;
    std::int64_t argument = 0;
  };

  SmallVector<State> states;  ///< A text matches if it can end just past the last.
  std::vector<CharacterSet> sets;
};

class RegexMatcher {
 public:
  static std::int64_t room_for(const Regex& regex) { return 3 * (regex.states.size() + 1); }

  RegexMatcher(const Regex& regex, std::int64_t* room)
      : regex_(regex),
        size_(regex.states.size() + 1),
        last_visits_(room),
        current_(room + size_),
        next_(room + 2 * size_) {
    std::fill_n(last_visits_, size_, 0);
  }

  /// A text that is not UTF-8 matches nothing.
  bool matches_all_of(std::string_view text) {
    std::string_view rest = text;
    begin_step();
    enter(0);
    follow_free_moves(text, 0);
    while (!rest.empty()) {
      const std::optional<char32_t> letter = take_utf8(rest);
      if (!letter || next_count_ == 0) return false;
      take(*letter);
      follow_free_moves(text, text.size() - rest.size());
    }
    return last_visits_[size_ - 1] == step_;
  }

 private:
  using Kind = Regex::Kind;

  void begin_step() {
    ++step_;
    next_count_ = 0;
  }

  void enter(std::int64_t state) {
    if (std::exchange(last_visits_[state], step_) != step_ && state < regex_.states.size())
      next_[next_count_++] = state;
  }

  void take(char32_t letter) {
    std::swap(current_, next_);
    const auto active = Span<std::int64_t>::of(current_, next_count_);
    begin_step();
    for (const std::int64_t position : active) {
      const auto [kind, set] = regex_.states[position];
      if (kind == Kind::character && regex_.sets[to_size(set)].contains(letter)) enter(position + 1);
    }
  }

  void follow_free_moves(std::string_view text, std::size_t place) {
    for (std::int64_t k = 0; k < next_count_; ++k) {
      const auto [kind, distance] = regex_.states[next_[k]];
      if (kind == Kind::jump || kind == Kind::fork) enter(next_[k] + distance);
      if (goes_on(kind, text.substr(0, place), text.substr(place))) enter(next_[k] + 1);
    }
  }

  static bool is_word_part(char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
  }

  static bool goes_on(Kind kind, std::string_view before, std::string_view after) {
    const auto is_word_edge = [&] {
      return (!before.empty() && is_word_part(before.back())) !=
             (!after.empty() && is_word_part(after.front()));
    };
    switch (kind) {
      case Kind::text_start: return before.empty();
      case Kind::text_end: return after.empty();
      case Kind::line_start: return before.empty() || before.back() == '\n';
      case Kind::line_end: return after.empty() || after.front() == '\n';
      case Kind::word_edge: return is_word_edge();
      case Kind::no_word_edge: return !is_word_edge();
      default: return kind == Kind::fork;
    }
  }

  const Regex& regex_;
  std::int64_t size_;
  std::int64_t* last_visits_;  // by state: the latest step that entered it
  std::int64_t* current_;
  std::int64_t* next_;
  std::int64_t next_count_ = 0;
  std::int64_t step_ = 0;
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
