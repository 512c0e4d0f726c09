// What a rule says of a node, as a tree. The C++ form and the text form of a profile both build this, and it
// prints as the text form: `rank(in0) == 4 and all(@strides, it <= 2)`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/registry/node.hpp"

namespace opkit {

/// In the order of `detail::support::forms`.
// clang-format off
enum class Form : std::uint8_t {
  integer, real, text, element_type, list, input, output, attribute, predicate, element,
  written, has, it, inputs, outputs, operands, op, opset, part_size, model_size,
  dtype, rank, shape, dim, size, values, scales, zero_points, quantization_axis, producer, consumers,
  present, constant, fixed, varying, tensor, quantized, graph_input, graph_output, outside, known, is_static,
  count, any, all,
  guard, disjunction, conjunction, negation,
  equal, not_equal, less, at_most, greater, at_least, in, not_in, add, subtract, multiply, modulo,
};
// clang-format on

/// A user's own test.
struct NodePredicate {
  std::shared_ptr<const void> callable;
  bool (*call)(const void* callable, const Node& node) = nullptr;
};

struct Formula {
  Form form = Form::integer;
  std::vector<Formula> arguments{};
  std::int64_t integer = 0;  ///< A number, a `DType`, or the position of an operand.
  float real = 0;
  std::string text{};  ///< A string, the name of an attribute, or what a predicate asks for.
  NodePredicate predicate{};
  std::size_t offset = 0;  ///< In the text that it was read from.
};

namespace detail::support {

/// What a formula stands for. An attribute's is `any`, since one rule may serve several ops.
enum class Sort : std::uint8_t {
  none,
  any,
  truth,
  number,
  text,
  dtype,
  operand,
  node,
  list,
  numbers,
  operands,
  nodes
};

/// How tightly a form binds.
enum class Level : std::uint8_t { guard, disjunction, conjunction, negation, comparison, sum, product, atom };

struct FormFacts {
  std::string_view name;  ///< Empty for one that has a syntax of its own.
  Sort result = Sort::any;
  std::array<Sort, 2> parameters{};
  std::string_view phrase{};  ///< Completes "in0 is ...".
  Level level = Level::atom;
};

inline constexpr auto forms = [] {
  using enum Sort;
  return std::to_array<FormFacts>({
      {"", number},
      {"", number},
      {"", text},
      {"", dtype},
      {"", list},
      {"", operand},
      {"", operand},
      {"", any},
      {"", truth},
      {"", any, {list, number}},
      {"written", any},
      {"has", truth, {}, "written"},
      {"it", any},
      {"inputs", operands},
      {"outputs", operands},
      {"operands", operands},
      {"op", text},
      {"opset", number},
      {"part_size", number},
      {"model_size", number},
      {"dtype", dtype, {operand}},
      {"rank", number, {operand}},
      {"shape", numbers, {operand}},
      {"dim", number, {operand, number}},
      {"size", number, {operand}},
      {"values", numbers, {operand}},
      {"scales", numbers, {operand}},
      {"zero_points", numbers, {operand}},
      {"quantization_axis", number, {operand}},
      {"producer", nodes, {operand}},
      {"consumers", nodes, {operand}},
      {"present", truth, {operand}, "present"},
      {"constant", truth, {operand}, "constant"},
      {"fixed", truth, {operand}, "fixed"},
      {"varying", truth, {operand}, "varying"},
      {"tensor", truth, {operand}, "a tensor"},
      {"quantized", truth, {operand}, "quantized"},
      {"graph_input", truth, {operand}, "a graph input"},
      {"graph_output", truth, {operand}, "a graph output"},
      {"outside", truth, {operand}, "from outside the part"},
      {"known", truth, {any}, "known"},
      {"static", truth, {any}, "static"},
      {"count", number, {list, truth}},
      {"any", truth, {list, truth}},
      {"all", truth, {list, truth}},
      {"if", truth, {truth, truth}, {}, Level::guard},
      {"or", truth, {truth, truth}, {}, Level::disjunction},
      {"and", truth, {truth, truth}, {}, Level::conjunction},
      {"not", truth, {truth}, {}, Level::negation},
      {"==", truth, {any, any}, "", Level::comparison},
      {"!=", truth, {any, any}, "other than ", Level::comparison},
      {"<", truth, {number, number}, "less than ", Level::comparison},
      {"<=", truth, {number, number}, "at most ", Level::comparison},
      {">", truth, {number, number}, "more than ", Level::comparison},
      {">=", truth, {number, number}, "at least ", Level::comparison},
      {"in", truth, {any, list}, "one of ", Level::comparison},
      {"not in", truth, {any, list}, "none of ", Level::comparison},
      {"+", number, {number, number}, {}, Level::sum},
      {"-", number, {number, number}, {}, Level::sum},
      {"*", number, {number, number}, {}, Level::product},
      {"%", number, {number, number}, {}, Level::product},
  });
}();
static_assert(forms.size() == static_cast<std::size_t>(Form::modulo) + 1);

constexpr const FormFacts& facts_of(Form form) { return forms[static_cast<std::size_t>(form)]; }

/// Its second argument is asked of each element of its first.
constexpr bool is_quantifier(Form form) {
  return form == Form::count || form == Form::any || form == Form::all;
}
constexpr bool names_attribute(Form form) {
  return form == Form::attribute || form == Form::written || form == Form::has;
}

inline Formula combined(Form form, Formula first) {
  Formula whole{.form = form, .offset = first.offset};
  whole.arguments.push_back(std::move(first));
  return whole;
}

/// A chain of `and`, or of `or`, stays flat.
inline Formula combined(Form form, Formula first, Formula second) {
  const bool extends = first.form == form && (form == Form::conjunction || form == Form::disjunction);
  Formula whole = extends ? std::move(first) : combined(form, std::move(first));
  whole.arguments.push_back(std::move(second));
  return whole;
}

inline std::string spell(const Formula& formula, std::string_view it, Level context = Level::guard);

inline std::string spell_arguments(const Formula& formula, std::string_view it, std::string_view separator,
                                   Level context) {
  std::string text;
  for (const Formula& argument : formula.arguments) {
    const bool rebinds = !text.empty() && is_quantifier(formula.form);
    if (!text.empty()) text += separator;
    text += spell(argument, rebinds ? "it" : it, context);
  }
  return text;
}

inline std::string spell_atom(const Formula& formula, std::string_view it) {
  const std::string_view name = facts_of(formula.form).name;
  switch (formula.form) {
    case Form::integer: return format("{}", formula.integer);
    case Form::real: return with_point(format("{}", formula.real));
    case Form::text: return '"' + formula.text + '"';
    case Form::element_type: return format("{}", static_cast<DType>(formula.integer));
    case Form::list: return '[' + spell_arguments(formula, it, ", ", Level::guard) + ']';
    case Form::input: return format("in{}", formula.integer);
    case Form::output: return format("out{}", formula.integer);
    case Form::attribute: return '@' + formula.text;
    case Form::predicate: return '<' + formula.text + '>';
    case Form::it: return std::string(it);
    case Form::written:
    case Form::has: return format("{}({})", name, formula.text);
    case Form::element:
      return spell(formula.arguments[0], it, Level::atom) + '[' + spell(formula.arguments[1], it) + ']';
    default:
      if (formula.arguments.empty()) return std::string(name);
      return format("{}({})", name, spell_arguments(formula, it, ", ", Level::guard));
  }
}

constexpr Level tighter(Level level) { return static_cast<Level>(static_cast<int>(level) + 1); }

/// With `it` in place of the enclosing quantifier's element.
inline std::string spell(const Formula& formula, std::string_view it, Level context) {
  const FormFacts& facts = facts_of(formula.form);
  if (facts.level == Level::atom) return spell_atom(formula, it);
  const std::string text = formula.form == Form::negation
                               ? "not " + spell(formula.arguments[0], it, Level::sum)
                               : spell_arguments(formula, it, format(" {} ", facts.name), tighter(facts.level));
  return facts.level < context ? '(' + text + ')' : text;
}

}  // namespace detail::support

inline std::string to_string(const Formula& formula) { return detail::support::spell(formula, "it"); }

}  // namespace opkit
