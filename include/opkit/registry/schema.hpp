// An op's signature at every opset, as rows of data. Reading, validation and the table of ops derive from it.
//
//   void describe(Schema& s) {
//     const TypeVar t = s.type(floats | wide_ints).since(13, bf16);
//     s.input("data", t);
//     s.input("axes", i64).optional().attribute_before(13);
//     s.output("reduced", t);
//     s.attribute("keepdims", keepdims);
//   }
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "opkit/core/tensor.hpp"
#include "opkit/graph/declared_type.hpp"
#include "opkit/registry/op_def.hpp"

namespace opkit {

using Strings = std::vector<std::string>;

/// From `since` up to, but not including, `until`.
struct OpsetRange {
  static constexpr int forever = INT32_MAX;
  /// Stands for the latest opset of any domain.
  static constexpr int latest = forever - 1;

  int since = 1;
  int until = forever;

  constexpr bool contains(int opset) const { return since <= opset && opset < until; }
};

/// Operands that share a type variable have the same element type.
struct TypeVar {
  std::int32_t index = 0;
};

class TypeRow {
 public:
  TypeRow(TypeVar variable, DTypeSet types) : variable_(variable) { since(1, types); }

  /// These types are allowed too, from that opset on.
  TypeRow& since(int opset, DTypeSet types) { return allow({opset}, types); }

  /// These types were allowed too, before that opset.
  TypeRow& until(int opset, DTypeSet types) { return allow({1, opset}, types); }

  DTypeSet at(int opset) const {
    DTypeSet types;
    for (const Grant& grant : grants_) {
      if (grant.opsets.contains(opset)) types = types | grant.types;
    }
    return types;
  }

  operator TypeVar() const { return variable_; }

 private:
  struct Grant {
    OpsetRange opsets;
    DTypeSet types;
  };

  OPKIT_NOINLINE TypeRow& allow(OpsetRange opsets, DTypeSet types) {
    grants_.push_back({opsets, types});
    return *this;
  }

  TypeVar variable_;
  SmallVector<Grant, 4> grants_;
};

struct OperandRow {
  std::string_view name;
  TypeVar type;
  OpsetRange opsets{};
  int optional_from = OpsetRange::forever;
  bool is_variadic = false;
  bool is_mixed = false;
  std::optional<Container> container = Container::tensor;  ///< Nothing if any will do.
  std::string_view attribute_name{};                       ///< What it was before `opsets.since`, if anything.
  int attribute_from = 1;

  OperandRow& since(int opset) {
    opsets.since = opset;
    return *this;
  }

  OperandRow& until(int opset) {
    opsets.until = opset;
    return *this;
  }

  OperandRow& optional() { return optional_since(1); }
  OperandRow& optional_since(int opset) {
    optional_from = opset;
    return *this;
  }

  /// The last row may stand for one or more operands, or with `optional` for any number.
  OperandRow& variadic() {
    is_variadic = true;
    return *this;
  }

  /// Each of the variadic operands has its own element type.
  OperandRow& mixed() {
    is_mixed = true;
    return variadic();
  }

  OperandRow& in(Container holder) {
    container = holder;
    return *this;
  }

  OperandRow& in_any_container() {
    container = std::nullopt;
    return *this;
  }

  /// Before `opset` this input was an attribute. Reading turns that into a constant operand.
  OperandRow& attribute_before(int opset, std::string_view old_name = {}) {
    attribute_name = old_name.empty() ? name : old_name;
    return since(opset);
  }

  /// Before `opset` it was not even that attribute, and the op's `upgrade` supplies it.
  OperandRow& attribute_since(int opset) {
    attribute_from = opset;
    return *this;
  }

  bool is_attribute_at(int opset) const {
    return !attribute_name.empty() && attribute_from <= opset && opset < opsets.since;
  }
};

/// The C++ type of the member that holds an attribute.
enum class FieldKind : std::uint8_t {
  ignored,
  integer,
  optional_integer,
  flag,
  real,
  optional_real,
  text,
  choice,
  dtype,
  integers,
  reals,
  texts,
  tensor,
  subgraph,
  type,
};

struct AttributeRow {
  std::string_view name;
  FieldKind kind = FieldKind::ignored;
  std::ptrdiff_t offset = 0;  ///< Of its member in the op struct.
  Span<std::string_view> choices{};
  OpsetRange opsets{};
  OpsetRange required_in{1, 1};

  AttributeRow& since(int opset) {
    opsets.since = opset;
    return *this;
  }

  AttributeRow& until(int opset) {
    opsets.until = opset;
    return *this;
  }

  AttributeRow& required(OpsetRange range = {}) {
    required_in = range;
    return *this;
  }
};

/// A reference to a row lasts until the next row of its kind is added.
class Schema {
 public:
  explicit Schema(const void* prototype) : prototype_(static_cast<const std::byte*>(prototype)) {}

  OpsetRange opsets;

  /// The rule is called even if an input's rank is unknown. By default the outputs' ranks are then unknown too.
  bool handles_unknown_rank = false;

  /// An attribute that has no row is not an error. `Node::source` still shows it.
  bool ignores_other_attributes = false;

  /// Its results are not a function of its inputs, so it is never folded.
  bool is_random = false;

  std::vector<TypeRow> types;
  std::vector<OperandRow> inputs;
  std::vector<OperandRow> outputs;
  std::vector<AttributeRow> attributes;

  void since(int opset) { opsets.since = opset; }
  void until(int opset) { opsets.until = opset; }

  OPKIT_NOINLINE TypeRow& type(DTypeSet allowed) {
    return types.emplace_back(TypeVar{static_cast<std::int32_t>(types.size())}, allowed);
  }

  OPKIT_NOINLINE OperandRow& input(std::string_view name, TypeVar variable) {
    return inputs.emplace_back(OperandRow{name, variable});
  }

  OPKIT_NOINLINE OperandRow& output(std::string_view name, TypeVar variable) {
    return outputs.emplace_back(OperandRow{name, variable});
  }

  /// With a type variable of its own.
  OperandRow& input(std::string_view name, DTypeSet allowed) { return input(name, type(allowed)); }
  OperandRow& output(std::string_view name, DTypeSet allowed) { return output(name, type(allowed)); }

  /// `field` is a member of the op that is being described.
  template <class Field>
  AttributeRow& attribute(std::string_view name, Field& field) {
    return add_attribute(name, kind_of<Field>(), &field);
  }

  /// A string attribute held as an enum. `names` is static, and in the order of the enumerators.
  template <class Enum>
    requires(std::is_enum_v<Enum> && sizeof(Enum) == 1)
  AttributeRow& choice(std::string_view name, Enum& field, Span<std::string_view> names) {
    AttributeRow& row = add_attribute(name, FieldKind::choice, &field);
    row.choices = names;
    return row;
  }

  /// An attribute with no member: it has no effect, or only `upgrade` looks at it.
  AttributeRow& legacy_attribute(std::string_view name) {
    return add_attribute(name, FieldKind::ignored, prototype_);
  }

 private:
  template <class Field>
  static consteval FieldKind kind_of() {
    if constexpr (std::is_same_v<Field, std::int64_t>)
      return FieldKind::integer;
    else if constexpr (std::is_same_v<Field, std::optional<std::int64_t>>)
      return FieldKind::optional_integer;
    else if constexpr (std::is_same_v<Field, bool>)
      return FieldKind::flag;
    else if constexpr (std::is_same_v<Field, float>)
      return FieldKind::real;
    else if constexpr (std::is_same_v<Field, std::optional<float>>)
      return FieldKind::optional_real;
    else if constexpr (std::is_same_v<Field, std::string>)
      return FieldKind::text;
    else if constexpr (std::is_same_v<Field, DType>)
      return FieldKind::dtype;
    else if constexpr (std::is_same_v<Field, Ints>)
      return FieldKind::integers;
    else if constexpr (std::is_same_v<Field, Floats>)
      return FieldKind::reals;
    else if constexpr (std::is_same_v<Field, Strings>)
      return FieldKind::texts;
    else if constexpr (std::is_same_v<Field, Tensor>)
      return FieldKind::tensor;
    else if constexpr (std::is_same_v<Field, Subgraph>)
      return FieldKind::subgraph;
    else {
      static_assert(std::is_same_v<Field, DeclaredType>,
                    "an attribute's member has one of the types of FieldKind");
      return FieldKind::type;
    }
  }

  OPKIT_NOINLINE AttributeRow& add_attribute(std::string_view name, FieldKind kind, const void* field) {
    return attributes.emplace_back(AttributeRow{name, kind, static_cast<const std::byte*>(field) - prototype_});
  }

  const std::byte* prototype_;  // only while the op is being described
};

}  // namespace opkit
