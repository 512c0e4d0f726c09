// Einsum's equation, as a label for each axis of each operand.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "opkit/core/ascii.hpp"
#include "opkit/core/result.hpp"
#include "opkit/core/small_vector.hpp"

namespace opkit::ops {

/// Of the first axis that has the label.
inline std::int64_t position_of(const Ints& labels, std::int64_t label) {
  return std::find(labels.begin(), labels.end(), label) - labels.begin();
}

/// A letter's label is its character code. The axes of the ellipsis follow, from the last to the first.
class Equation {
 public:
  Ints output;

  static Result<Equation> parse(std::string_view written, Span<std::int64_t> ranks) {
    std::string text(written);
    std::erase(text, ' ');
    Equation equation;
    if (const Status fault = equation.read(text, ranks); !fault)
      return fault.within(format("equation \"{}\"", written));
    return equation;
  }

  static constexpr bool is_letter(std::int64_t label) { return label < last_ellipsis_axis; }
  std::int64_t label_count() const { return last_ellipsis_axis + ellipsis_rank_; }
  Ints operand(std::int64_t k) const { return labels_.between(starts_[k], starts_[k + 1]); }
  Ints operands_from(std::int64_t k) const { return labels_.from(starts_[k]); }

  Ints ellipsis_labels() const { return *read_term(ellipsis, ellipsis_rank_); }

 private:
  static constexpr std::int64_t last_ellipsis_axis = 'z' + 1;
  static constexpr std::string_view ellipsis = "...";
  static constexpr std::string_view arrow = "->";

  static bool has_repeats(const Ints& labels) {
    for (std::int64_t axis = 0; axis < labels.size(); ++axis) {
      if (position_of(labels, labels[axis]) != axis) return true;
    }
    return false;
  }

  static Result<Ints> read_term(std::string_view term, std::int64_t ellipsis_rank) {
    Ints labels;
    const std::size_t gap = term.find(ellipsis);
    for (std::size_t at = 0; at < term.size(); ++at) {
      if (at == gap) {
        for (std::int64_t axis = ellipsis_rank - 1; axis >= 0; --axis)
          labels.push_back(last_ellipsis_axis + axis);
        at += ellipsis.size() - 1;
      } else if (opkit::detail::is_ascii_letter(term[at])) {
        labels.push_back(term[at]);
      } else {
        return invalid("\"{}\" is not letters with at most one ellipsis", term);
      }
    }
    return labels;
  }

  Status read(std::string_view text, Span<std::int64_t> ranks) {
    const std::size_t split = text.find(arrow);
    std::string_view terms = text.substr(0, split);
    const std::int64_t count = std::count(terms.begin(), terms.end(), ',') + 1;
    if (count != ranks.size()) return invalid("it has {} terms for {} inputs", count, ranks.size());
    for (const std::int64_t rank : ranks) {
      const std::string_view term = terms.substr(0, terms.find(','));
      OPKIT_TRY(read_operand(term, rank));
      terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    }
    if (split != std::string_view::npos) return read_output(text.substr(split + arrow.size()));

    // The implicit output is the ellipsis, then the letters that occur once, in the order of their codes.
    output = ellipsis_labels();
    for (std::int64_t letter = 'A'; is_letter(letter); ++letter) {
      if (std::count(labels_.begin(), labels_.end(), letter) == 1) output.push_back(letter);
    }
    return {};
  }

  Status read_operand(std::string_view term, std::int64_t rank) {
    const std::int64_t unnamed = rank - (std::ssize(term) - std::ssize(ellipsis));
    OPKIT_TRY_ASSIGN(const Ints labels, read_term(term, unnamed));
    if (labels.size() != rank) return invalid("\"{}\" does not fit an input of rank {}", term, rank);
    if (term.find(ellipsis) != std::string_view::npos) ellipsis_rank_ = std::max(ellipsis_rank_, unnamed);
    labels_.append(labels);
    starts_.push_back(labels_.size());
    return {};
  }

  Status read_output(std::string_view term) {
    OPKIT_TRY_ASSIGN(output, read_term(term, ellipsis_rank_));
    if (has_repeats(output)) return invalid("the output repeats a letter");
    for (const std::int64_t label : output) {
      if (!labels_.contains(label)) return invalid("the output has a letter that no input has");
    }
    return {};
  }

  Ints labels_;  // of all operands
  Ints starts_{0};
  std::int64_t ellipsis_rank_ = 0;
};

}  // namespace opkit::ops
