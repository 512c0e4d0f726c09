// Turns the types that a graph declares into symbolic ones.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "opkit/analysis/options.hpp"
#include "opkit/core/arena.hpp"
#include "opkit/core/result.hpp"
#include "opkit/graph/type.hpp"
#include "opkit/symbolic/dim_pool.hpp"
#include "opkit/symbolic/evaluate.hpp"

namespace opkit::detail {

class DeclaredTypes {
 public:
  DeclaredTypes(DimPool& dims, Arena& arena, const AnalysisOptions& options)
      : dims_(dims), arena_(arena), options_(options) {}

  /// Names in it stand for the inputs' sizes.
  Result<Type> of_input(std::string_view name, const DeclaredType& declared) {
    Type type = without_shape(declared);
    for (const DeclaredDim& dim : declared.shape ? Span<DeclaredDim>(*declared.shape) : Span<DeclaredDim>()) {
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
    for (const DeclaredDim& dim : declared.shape ? Span<DeclaredDim>(*declared.shape) : Span<DeclaredDim>()) {
      const bool is_known_name = Span<std::string>(dim_names_).contains(dim.name);
      type.dims.push_back(dim.size >= 0         ? Dim(dim.size)
                          : may_vary(type, dim) ? Dim::invalid()
                          : is_known_name       ? fix(dims_.symbol(dim.name))
                                                : dims_.fresh());
    }
    return type;
  }

  /// After the inputs: an option that names nothing is a mistake.
  Status check_options() const {
    for (const auto& fixed : options_.dims) {
      if (!Span<std::string>(dim_names_).contains(fixed.name)) {
        return invalid("no input has a dimension named \"{}\"; the names are {}", fixed.name, dim_names_);
      }
      if (fixed.size < 0) return invalid("dimension \"{}\" cannot be {}", fixed.name, fixed.size);
    }
    for (const auto& fixed : options_.shapes) {
      if (!input_names_.contains(fixed.input))
        return invalid("no input is named \"{}\"; the inputs are {}", fixed.input, input_names_);
    }
    return {};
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

  Dim input_dim(const DeclaredDim& dim, std::string_view input, std::int64_t axis) {
    if (dim.size >= 0) return dim.size;
    if (options_.assumes_nothing) return dims_.fresh();
    const std::optional<Dim> expression = dims_.parse(dim.name);
    // Exporters write "", "?" and "-1" for a size that is unrelated to any other.
    const bool is_anonymous =
        dim.name.empty() || dim.name == "?" || (expression && provably_less(*expression, 0));
    const Dim named = is_anonymous ? dims_.symbol(opkit::format("{}_dim{}", input, axis))
                      : expression ? *expression
                                   : dims_.symbol(dim.name);
    for_each_symbol(named, [&](Dim symbol) {
      const std::string name = to_string(symbol);
      if (!Span<std::string>(dim_names_).contains(name)) dim_names_.push_back(name);
    });
    return fix(named);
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
  std::vector<std::string> dim_names_;
  SmallVector<std::string_view> input_names_;
};

}  // namespace opkit::detail
