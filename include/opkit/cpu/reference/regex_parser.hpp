// Reads RE2's syntax, apart from Unicode's classes (`\pL`) and single bytes (`\C`), which are refused.
//
// Jumps are relative, so the states of one part of a pattern can be copied anywhere, and as often as it
// repeats.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

#include "opkit/core/result.hpp"
#include "opkit/cpu/reference/regex.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class RegexParser {
 public:
  static Result<Regex> parse(std::string_view pattern) {
    RegexParser parser(pattern);
    Result<States> states = parser.alternatives(0);
    if (states && !parser.rest_.empty()) states = invalid("a parenthesis closes nothing");
    if (!states) return states.status().within(format("pattern \"{}\"", pattern));
    return Regex{*std::move(states), std::move(parser.sets_)};
  }

 private:
  using Kind = Regex::Kind;
  using States = SmallVector<Regex::State>;

  static constexpr int max_depth = 100;
  static constexpr std::int64_t max_repeats = 1000;  // as in RE2
  static constexpr std::int64_t max_states = 1 << 18;

  struct Flags {
    bool ignores_case = false;
    bool is_multiline = false;
    bool dot_takes_newline = false;
  };

  struct Repeats {
    std::int64_t least;
    std::optional<std::int64_t> most;
  };

  explicit RegexParser(std::string_view pattern) : rest_(pattern) {}

  bool takes(std::string_view token) {
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::optional<std::int64_t> take_number(int base, std::size_t most_digits) {
    const std::string_view digits = rest_.substr(0, most_digits);
    std::uint32_t number = 0;
    const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), number, base);
    if (fault != std::errc()) return std::nullopt;
    rest_.remove_prefix(to_size(end - digits.data()));
    return number;
  }

  static Status check_size(std::int64_t states) {
    return states <= max_states ? Status()
                                : error(ErrorCode::limit, "it needs more than {} states", max_states);
  }

  Result<States> alternatives(int depth) {
    if (depth > max_depth) return error(ErrorCode::limit, "groups nest more than {} deep", max_depth);
    States states;
    Ints exits;
    for (bool has_more = true; has_more;) {
      OPKIT_TRY_ASSIGN(const States choice, sequence(depth));
      has_more = takes("|");
      if (has_more) states.push_back({Kind::fork, choice.size() + 2});
      states.append(choice);
      if (has_more) exits.push_back(states.size());
      if (has_more) states.push_back({Kind::jump});
      OPKIT_TRY(check_size(states.size()));
    }
    for (const std::int64_t exit : exits) states[exit].argument = states.size() - exit;
    return states;
  }

  Result<States> sequence(int depth) {
    States states;
    while (!rest_.empty() && (is_quoting_ || (rest_.front() != '|' && rest_.front() != ')'))) {
      OPKIT_TRY_ASSIGN(States part, atom(depth));
      if (is_quoting_ && takes("\\E")) is_quoting_ = false;
      if (const std::optional<Repeats> repeats = is_quoting_ ? std::nullopt : take_repeats()) {
        takes("?");  // laziness does not change whether a whole text matches
        OPKIT_TRY_ASSIGN(part, repeated(part, *repeats));
      }
      states.append(part);
      OPKIT_TRY(check_size(states.size()));
    }
    return states;
  }

  /// A brace that starts no count is an ordinary character.
  std::optional<Repeats> take_repeats() {
    constexpr std::size_t most_digits = 9;
    if (takes("*")) return Repeats{0, std::nullopt};
    if (takes("+")) return Repeats{1, std::nullopt};
    if (takes("?")) return Repeats{0, 1};
    const std::string_view start = rest_;
    if (const std::optional<std::int64_t> least = takes("{") ? take_number(10, most_digits) : std::nullopt) {
      const Repeats repeats{*least, takes(",") ? take_number(10, most_digits) : least};
      if (takes("}")) return repeats;
    }
    rest_ = start;
    return std::nullopt;
  }

  static Result<States> repeated(const States& part, Repeats repeats) {
    const std::int64_t copies = repeats.most.value_or(std::max<std::int64_t>(repeats.least, 1));
    if (copies < repeats.least || copies > max_repeats)
      return invalid("it repeats {} to {} times, expected a range within {}", repeats.least, copies,
                     max_repeats);
    OPKIT_TRY(check_size(copies * (part.size() + 1)));
    States states;
    for (std::int64_t copy = 0; copy < copies; ++copy) {
      const std::int64_t to_end = (copies - copy) * (part.size() + 1) + (repeats.most ? 0 : 1);
      if (copy >= repeats.least) states.push_back({Kind::fork, to_end});
      states.append(part);
    }
    if (!repeats.most) states.push_back({Kind::fork, -part.size()});
    return states;
  }

  Result<States> atom(int depth) {
    if (!is_quoting_ && takes("\\Q")) {
      is_quoting_ = !takes("\\E");
      if (!is_quoting_ || rest_.empty()) return States();
    }
    if (is_quoting_) return literal(plain_character());
    if (take_repeats()) return invalid("a repetition has nothing to repeat");
    if (takes("(")) return group(depth);
    if (takes("[")) return bracketed_set();
    if (takes(".")) return flags_.dot_takes_newline ? one_of({{}, true}) : one_of({{{'\n', '\n'}}, true});
    if (const std::optional<Kind> place = take_place()) return States{{*place}};
    if (CharacterSet set; take_perl_class(set)) return one_of(std::move(set));
    return literal(character());
  }

  std::optional<Kind> take_place() {
    if (takes("^")) return flags_.is_multiline ? Kind::line_start : Kind::text_start;
    if (takes("$")) return flags_.is_multiline ? Kind::line_end : Kind::text_end;
    if (takes("\\A")) return Kind::text_start;
    if (takes("\\z")) return Kind::text_end;
    if (takes("\\b")) return Kind::word_edge;
    if (takes("\\B")) return Kind::no_word_edge;
    return std::nullopt;
  }

  Result<States> group(int depth) {
    const Flags outer = flags_;
    if (rest_.starts_with("?<=") || rest_.starts_with("?<!")) return invalid("RE2 cannot look behind");
    if (takes("?P<") || takes("?<")) {
      rest_.remove_prefix(std::min(rest_.find('>'), rest_.size()));
      if (!takes(">")) return invalid("a group's name is not closed");
    } else if (takes("?")) {
      take_flags();
      if (takes(")")) return States();  // they hold until the enclosing group ends
      if (!takes(":")) return invalid("RE2 has no such kind of group");
    }
    OPKIT_TRY_ASSIGN(States states, alternatives(depth + 1));
    if (!takes(")")) return invalid("a group is not closed");
    flags_ = outer;
    return states;
  }

  void take_flags() {
    for (bool sets = true;;) {
      if (takes("-"))
        sets = false;
      else if (takes("i"))
        flags_.ignores_case = sets;
      else if (takes("m"))
        flags_.is_multiline = sets;
      else if (takes("s"))
        flags_.dot_takes_newline = sets;
      else if (!takes("U"))
        return;
    }
  }

  States one_of(CharacterSet set) {
    set.ignores_case = flags_.ignores_case;
    sets_.push_back(std::move(set));
    return {{Kind::character, std::ssize(sets_) - 1}};
  }

  Result<States> literal(const Result<char32_t>& letter) {
    OPKIT_TRY(letter.status());
    return one_of({{{*letter, *letter}}});
  }

  Result<States> bracketed_set() {
    CharacterSet set{.is_negated = takes("^")};
    do {  // a bracket that comes first is a member
      if (take_perl_class(set) || take_posix_class(set)) continue;
      OPKIT_TRY_ASSIGN(const char32_t first, character());
      OPKIT_TRY_ASSIGN(const char32_t last, !rest_.starts_with("-]") && takes("-") ? character() : first);
      if (last < first) return invalid("a range of characters runs backwards");
      set.ranges.push_back({first, last});
    } while (!takes("]"));
    return one_of(std::move(set));
  }

  /// `ends` has the first and last character of each range, in ascending order.
  static bool add_ranges(CharacterSet& set, std::string_view ends, bool is_negated) {
    char32_t gap = 0;
    for (std::size_t k = 0; k < ends.size(); k += 2) {
      const CharacterSet::Range range{static_cast<char32_t>(ends[k]), static_cast<char32_t>(ends[k + 1])};
      if (!is_negated) set.ranges.push_back(range);
      if (is_negated && gap < range.first) set.ranges.push_back({gap, range.first - 1});
      gap = range.last + 1;
    }
    if (is_negated) set.ranges.push_back({gap, CharacterSet::last_character});
    return true;
  }

  bool take_perl_class(CharacterSet& set) {
    const std::string_view start = rest_;
    if (takes("\\d") || takes("\\D")) return add_ranges(set, "09", start[1] == 'D');
    if (takes("\\s") || takes("\\S")) return add_ranges(set, "\t\n\f\r  ", start[1] == 'S');
    if (takes("\\w") || takes("\\W")) return add_ranges(set, "09AZ__az", start[1] == 'W');
    return false;
  }

  bool take_posix_class(CharacterSet& set) {
    using namespace std::string_view_literals;
    static constexpr std::array<std::array<std::string_view, 2>, 14> classes{{
        {"alnum:]", "09AZaz"},
        {"alpha:]", "AZaz"},
        {"ascii:]", "\0\x7F"sv},
        {"blank:]", "\t\t  "},
        {"cntrl:]", "\0\x1F\x7F\x7F"sv},
        {"digit:]", "09"},
        {"graph:]", "!~"},
        {"lower:]", "az"},
        {"print:]", " ~"},
        {"punct:]", "!/:@[`{~"},
        {"space:]", "\t\r  "},
        {"upper:]", "AZ"},
        {"word:]", "09AZ__az"},
        {"xdigit:]", "09AFaf"},
    }};
    const std::string_view start = rest_;
    if (!takes("[:")) return false;
    const bool is_negated = takes("^");
    for (const auto& [class_name, ends] : classes) {
      if (takes(class_name)) return add_ranges(set, ends, is_negated);
    }
    rest_ = start;
    return false;
  }

  Result<char32_t> plain_character() {
    if (rest_.empty()) return invalid("it ends too soon");
    const std::optional<char32_t> letter = take_utf8(rest_);
    return letter ? Result<char32_t>(*letter) : invalid("it is not UTF-8");
  }

  Result<char32_t> character() {
    if (!takes("\\")) return plain_character();
    if (takes("x")) return hexadecimal_character();
    const auto is_octal = [&](std::size_t k) { return k < rest_.size() && rest_[k] >= '0' && rest_[k] <= '7'; };
    // One digit other than 0 would be a back reference, which RE2 lacks.
    if (rest_.starts_with('0') || (is_octal(0) && is_octal(1)))
      return static_cast<char32_t>(take_number(8, 3).value_or(0));

    OPKIT_TRY_ASSIGN(const char32_t letter, plain_character());
    constexpr std::u32string_view controls = U"abtnvfr";  // from 7 on
    if (const std::size_t k = controls.find(letter); k != controls.npos) return static_cast<char32_t>('\a' + k);
    if (letter == 'p' || letter == 'P' || letter == 'C') return unsupported("it has a Unicode class or \\C");
    const bool is_punctuation =
        letter < 0x80 && to_lower_case(letter) == to_upper_case(letter) && (letter < '0' || letter > '9');
    return is_punctuation ? Result<char32_t>(letter) : invalid("RE2 has no such escape");
  }

  Result<char32_t> hexadecimal_character() {
    const bool is_braced = takes("{");
    const std::size_t length_before = rest_.size();
    const std::optional<std::int64_t> point = take_number(16, is_braced ? rest_.size() : 2);
    const bool is_complete = is_braced ? takes("}") : length_before - rest_.size() == 2;
    if (!point || !is_complete || *point > CharacterSet::last_character)
      return invalid("a \\x escape names no character");
    return static_cast<char32_t>(*point);
  }

  std::string_view rest_;
  Flags flags_;
  bool is_quoting_ = false;  // between \Q and \E
  std::vector<CharacterSet> sets_;
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
