// What `graph_traits::attributes` writes to.
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "opkit/core/arena.hpp"
#include "opkit/core/function_ref.hpp"
#include "opkit/graph/source.hpp"

namespace opkit {

/// In the body of a function: the call's attribute of this name. If the call has none, neither has the node.
struct AttributeReference {
  std::string_view name;
};

/// `add(name, content)` takes a number, a string, a range of either, a tensor, a declared type, or a subgraph.
/// A subgraph and the elements of a tensor must outlive the model; everything else is copied.
template <class G>
class AttributeSink {
 public:
  AttributeSink(Arena& arena, FunctionRef<const SourceGraph*(const G&)> read_subgraph, Span<Attribute> of_call)
      : arena_(arena), read_subgraph_(read_subgraph), of_call_(of_call) {}

  template <class T>
  void add(std::string_view name, const T& content) {
    Attribute attribute{arena_.copy(name)};
    fill(attribute, content);
    attributes_.push_back(attribute);
  }

  void add(std::string_view name, AttributeReference reference) {
    for (const Attribute& given : of_call_) {
      if (given.name != reference.name) continue;
      attributes_.push_back(given);
      attributes_.back().name = arena_.copy(name);
      attributes_.back().is_inherited = true;
      return;
    }
  }

  Span<Attribute> finish() { return arena_.copy<Attribute>(attributes_); }

 private:
  using Kind = Attribute::Kind;

  template <class T>
  void fill(Attribute& attribute, const T& content) {
    if constexpr (std::is_same_v<T, G>) {
      attribute.kind = Kind::graph;
      attribute.graph = read_subgraph_(content);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      attribute.kind = Kind::integer;
      attribute.integer = static_cast<std::int64_t>(content);
    } else if constexpr (std::is_floating_point_v<T>) {
      attribute.kind = Kind::real;
      attribute.real = static_cast<float>(content);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      attribute.kind = Kind::text;
      attribute.text = arena_.copy(std::string_view(content));
    } else if constexpr (std::is_convertible_v<T, TensorView>) {
      attribute.kind = Kind::tensor;
      attribute.tensor = &arena_.make<Tensor>(content);
    } else if constexpr (std::is_same_v<T, DeclaredType>) {
      attribute.kind = Kind::type;
      attribute.type = &arena_.make<DeclaredType>(content);
    } else {
      fill_list(attribute, content);
    }
  }

  template <class Range>
  void fill_list(Attribute& attribute, const Range& elements) {
    using Item = std::remove_cvref_t<decltype(*elements.begin())>;
    if constexpr (std::is_integral_v<Item>) {
      attribute.kind = Kind::integers;
      attribute.integers = copy_as<std::int64_t>(elements);
    } else if constexpr (std::is_floating_point_v<Item>) {
      attribute.kind = Kind::reals;
      attribute.reals = copy_as<float>(elements);
    } else {
      SmallVector<std::string_view> texts;
      for (const auto& text : elements) texts.push_back(arena_.copy(std::string_view(text)));
      attribute.kind = Kind::texts;
      attribute.texts = arena_.copy<std::string_view>(texts);
    }
  }

  template <class Number, class Range>
  Span<Number> copy_as(const Range& elements) {
    SmallVector<Number> numbers;
    for (const auto element : elements) numbers.push_back(static_cast<Number>(element));
    return arena_.copy<Number>(numbers);
  }

  Arena& arena_;
  FunctionRef<const SourceGraph*(const G&)> read_subgraph_;
  Span<Attribute> of_call_;
  SmallVector<Attribute> attributes_;
};

}  // namespace opkit
