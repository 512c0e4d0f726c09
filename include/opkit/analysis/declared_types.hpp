// Turns the types that a graph declares into symbolic ones.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/analysis/options.hpp"
#include "opkit/core/arena.hpp"
#include "opkit/core/hash_index.hpp"
#include "opkit/core/result.hpp"
#include "opkit/graph/type.hpp"
#include "opkit/symbolic/dim_pool.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "opkit/symbolic/parse_condition.hpp"

namespace opkit::detail {

/// What it means that several axes of the inputs have one name.
enum class RepeatedNames : std::uint8_t { are_one_size, may_differ };

class DeclaredTypes {
 public:
  DeclaredTypes(DimPool& dims, Arena& arena, const AnalysisOptions& options, RepeatedNames repeated)
      : dims_(dims), arena_(arena), options_(options), repeated_(repeated) {}

  /// Names in it stand for the inputs' sizes.
  Result<Type> of_input(std::string_view name, const DeclaredType& declared) {
    Type type = without_shape(declared);
    for (const DeclaredDim& dim : declared.stated_dims()) {
      type.dims.push_back(may_vary(type, dim) ? Dim::invalid() : input_dim(dim, name, type.rank()));
    }
    input_names_.push_back(name);
    for (const auto& fixed : options_.shapes) {
      if (fixed.input != name) continue;
      if (!checked_element_count(fixed.shape) || !admits(type, fixed.shape)) {
        return invalid("input \"{}\" is {}, so its shape cannot be {}", name, type, fixed.shape);
      }
      type.has_rank = true;
      type.dims = to_dims(fixed.shape);
    }
    return type;
  }

  /// For a value that no rule gives a type. A name is trusted only if the inputs give it a meaning.
  Type of_inner_value(const DeclaredType& declared) {
    Type type = without_shape(declared);
    for (const DeclaredDim& dim : declared.stated_dims()) {
      type.dims.push_back(dim.size >= 0           ? Dim(dim.size)
                          : may_vary(type, dim)   ? Dim::invalid()
                          : is_dim_name(dim.name) ? fix(dims_.symbol(dim.name))
                                                  : dims_.fresh());
    }
    return type;
  }

  /// After the inputs: an option that names nothing is a mistake.
  Status check_options() const {
    for (const auto& fixed : options_.dims) {
      OPKIT_TRY(expect_dim_name(fixed.name));
      if (fixed.size < 0) return invalid("dimension \"{}\" cannot be {}", fixed.name, fixed.size);
    }
    for (const auto& fixed : options_.shapes) {
      if (!input_names_.contains(fixed.input))
        return invalid("no input is named \"{}\"; the inputs are {}", fixed.input, input_names_);
    }
    return {};
  }

  /// After the inputs: the caller's facts, in the inputs' symbols.
  Result<SmallVector<Condition>> facts() {
    SmallVector<Condition> all;
    for (const std::string& text : options_.facts) {
      const auto read_side = [&](std::string_view side) { return dim_of_inputs(side); };
      const Result<SmallVector<Condition>> read = parse_comparisons(text, read_side);
      OPKIT_TRY(read.status().within(format("the fact \"{}\"", text)));
      all.append(*read);
    }
    return all;
  }

  const Quantization* quantization(const DeclaredType& declared) {
    return declared.quantization ? &arena_.make<Quantization>(*declared.quantization) : nullptr;
  }

 private:
  /// Even under one name, the items of a sequence differ in size.
  static bool may_vary(const Type& type, const DeclaredDim& dim) {
    return type.holds_sequence() && dim.size < 0;
  }

  Type without_shape(const DeclaredType& declared) {
    Type type(declared.dtype);
    type.container = declared.container;
    type.key = declared.key;
    type.has_rank = declared.shape.has_value();
    type.quantization = quantization(declared);
    return type;
  }

  bool is_dim_name(std::string_view name) const {
    return dim_index_.find(hash_of(name), [&](std::size_t k) { return dim_names_[k] == name; }).has_value();
  }

  void add_dim_name(std::string_view name) {
    dim_index_.insert(hash_of(name), dim_names_.size());
    dim_names_.emplace_back(name);
  }

  Status expect_dim_name(std::string_view name) const {
    if (is_dim_name(name)) return {};
    return invalid("no input has a dimension named \"{}\"; the names are {}", name, dim_names_);
  }

  Dim input_dim(const DeclaredDim& dim, std::string_view input, std::int64_t axis) {
    if (dim.size >= 0) return dim.size;
    if (options_.assumes_nothing) return dims_.fresh();
    if (is_dim_name(dim.name)) {
      const Dim same = fix(dims_.symbol(dim.name));
      if (repeated_ == RepeatedNames::are_one_size || same.is_known()) return same;
      return fix(own_symbol(input, axis));
    }
    // Exporters write these, or "-1", for a size that is unrelated to any other.
    if (Span<std::string_view>({"", "?", "*", "None"}).contains(dim.name)) return fix(own_symbol(input, axis));
    const std::optional<Dim> expression = dims_.parse(dim.name);
    if (expression && provably_less(*expression, 0)) return fix(own_symbol(input, axis));

    const Dim named = expression ? *expression : dims_.symbol(dim.name);
    for_each_symbol(named, [&](Dim symbol) {
      if (const std::string name = to_string(symbol); !is_dim_name(name)) add_dim_name(name);
    });
    return fix(named);
  }

  /// Its name is an identifier, so that expressions of it can be read back.
  Dim own_symbol(std::string_view input, std::int64_t axis) {
    std::string name = format("{}{}_dim{}", !input.empty() && is_digit(input[0]) ? "_" : "", input, axis);
    std::replace_if(name.begin(), name.end(), [](char c) { return !is_word_character(c); }, '_');
    while (is_dim_name(name)) name += format("_{}", dim_names_.size());
    add_dim_name(name);
    return dims_.symbol(name);
  }

  Result<Dim> dim_of_inputs(std::string_view text) {
    const std::optional<Dim> dim = is_dim_name(text) ? dims_.symbol(text) : dims_.parse(text);
    if (!dim) return invalid("\"{}\" is not an expression", text);
    Status outcome;
    for_each_symbol(*dim, [&](Dim symbol) {
      if (outcome) outcome = expect_dim_name(to_string(symbol));
    });
    OPKIT_TRY(outcome);
    return fix(*dim);
  }

  Dim fix(Dim dim) {
    if (options_.dims.empty()) return dim;
    return substitute(dim, [&](Dim symbol) {
      for (const auto& fixed : options_.dims) {
        if (fixed.name == to_string(symbol)) return Dim(fixed.size);
      }
      return symbol;
    });
  }

  DimPool& dims_;
  Arena& arena_;
  const AnalysisOptions& options_;
  RepeatedNames repeated_;
  std::vector<std::string> dim_names_;
  HashIndex dim_index_;
  SmallVector<std::string_view> input_names_;
};

}  // namespace opkit::detail
