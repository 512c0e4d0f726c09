// The values that actual input shapes give to a model's symbols, and which of its conditions those break.
// It only reads the model, so any number of threads may each have one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>

#include "opkit/analysis/module.hpp"
#include "opkit/symbolic/evaluate.hpp"

namespace opkit {

class InputSizes {
 public:
  void clear() { axes_.clear(); }

  /// The shape has the rank that `input` declares, if it declares one.
  void add(const Value& input, Span<std::int64_t> shape) {
    if (input.type.rank() != shape.size()) return;
    for (std::int64_t axis = 0; axis < shape.size(); ++axis) {
      const Dim declared = input.type.dims[axis];
      if (!declared.is_known() && declared.is_valid()) axes_.push_back({&input, axis, shape[axis]});
    }
  }

  /// Of any size of the model. Nothing if it depends on data, or on an input that was not added.
  std::optional<std::int64_t> value_of(Dim dim) const {
    return evaluate(dim, [&](Dim symbol) { return value_of_symbol(symbol); });
  }

  // Both are false of a condition on a size that has no value.
  bool breaks(const ModelCondition& entry) const {
    return std::all_of(entry.any_of.begin(), entry.any_of.end(),
                       [&](const Condition& condition) { return truth_of(condition) == false; });
  }

  bool meets(const ModelCondition& entry) const {
    return std::any_of(entry.any_of.begin(), entry.any_of.end(),
                       [&](const Condition& condition) { return truth_of(condition) == true; });
  }

  /// `seq is 600 (axis 1 of input "ids"), but node "add" (Add) needs seq <= 512`.
  std::string complaint(const ModelCondition& broken) const {
    SmallVector<Dim> sides;
    for (const Condition& condition : broken.any_of) sides.append({condition.left, condition.right});
    if (broken.node == nullptr) return format("{}, but it was stated that {}", describe(sides), broken);
    return format("{}, but {} needs {}", describe(sides), *broken.node, broken);
  }

  /// Empty unless an axis does not have the size that its name has by the other axes.
  std::string disagreement() const {
    for (const Axis& axis : axes_) {
      if (value_of(axis.declared()).value_or(axis.size) == axis.size) continue;
      return format("{}, but {} is {} and is declared as {}", describe({axis.declared()}), axis.place(),
                    axis.size, axis.declared());
    }
    return {};
  }

 private:
  struct Axis {
    const Value* input;
    std::int64_t axis;
    std::int64_t size;

    Dim declared() const { return input->type.dims[axis]; }
    std::string place() const { return format("axis {} of input \"{}\"", axis, input->name); }
  };

  struct Binding {
    const Axis* source;
    std::int64_t value;
  };

  std::optional<std::int64_t> value_of_symbol(Dim symbol) const {
    const std::optional<Binding> binding = binding_of(symbol);
    return binding ? std::optional(binding->value) : std::nullopt;
  }

  std::optional<bool> truth_of(const Condition& condition) const {
    return evaluate(condition, [&](Dim symbol) { return value_of_symbol(symbol); });
  }

  std::optional<Binding> named_by_axis(Dim symbol) const {
    for (const Axis& axis : axes_) {
      if (axis.declared() == symbol) return Binding{&axis, axis.size};
    }
    return std::nullopt;
  }

  /// A symbol that no axis has to itself may still follow from one such as `past + seq` or `2 * half`.
  std::optional<Binding> binding_of(Dim symbol) const {
    if (const std::optional<Binding> named = named_by_axis(symbol)) return named;
    for (const Axis& axis : axes_) {
      const auto size_at = [&](Dim guess) {
        return substitute(axis.declared(), [&](Dim other) {
          const std::optional<Binding> named = named_by_axis(other);
          return other == symbol ? guess : named ? Dim(named->value) : Dim::invalid();
        });
      };
      const Dim guess = floor_divide(axis.size - size_at(0), size_at(1) - size_at(0));
      if (guess.is_known() && size_at(guess) == axis.size) return Binding{&axis, guess.value()};
    }
    return std::nullopt;
  }

  /// Each symbol of `dims` has a value.
  std::string describe(Span<Dim> dims) const {
    SmallVector<Dim> symbols;
    for (const Dim dim : dims) {
      for_each_symbol(dim, [&](Dim symbol) {
        if (!symbols.contains(symbol)) symbols.push_back(symbol);
      });
    }
    std::string text;
    for (const Dim symbol : symbols) {
      const Binding binding = *binding_of(symbol);
      text += format("{}{} is {} ({})", text.empty() ? "" : " and ", symbol, binding.value,
                     binding.source->place());
    }
    return text;
  }

  SmallVector<Axis, 16> axes_;
};

}  // namespace opkit
