// Refuses a formula that makes no sense, such as `rank(in0) == f32`, before any node is put to it.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "opkit/core/function_ref.hpp"
#include "opkit/support/formula.hpp"

namespace opkit::detail::support {

constexpr std::string_view to_string(Sort sort) {
  constexpr std::array names{
      "nothing",    "anything", "a test", "a number",          "a string",           "an element type",
      "an operand", "a node",   "a list", "a list of numbers", "a list of operands", "a list of nodes"};
  return names[static_cast<std::size_t>(sort)];
}

class SortChecker {
 public:
  /// `check_attribute` is given the names of the attributes that are asked of the rule's own node.
  SortChecker(bool is_about_parts, FunctionRef<Status(std::string_view)> check_attribute)
      : is_about_parts_(is_about_parts), check_attribute_(check_attribute) {}

  Status check(const Formula& test) { return expect(test, Sort::truth, {}).status(); }

  /// Of the formula that a failed check complains about.
  std::size_t offset() const { return offset_; }

 private:
  /// Each level multiplies the work for a node.
  static constexpr int max_quantifier_depth = 4;

  struct Context {
    Sort it = Sort::none;
    bool is_own_node = true;
    int quantifiers = 0;
  };

  static bool fits(Sort given, Sort wanted) {
    if (given == wanted || wanted == Sort::any) return true;
    if (given == Sort::any) return wanted != Sort::truth && wanted != Sort::operand;
    return given >= Sort::list && wanted >= Sort::list && (given == Sort::list || wanted == Sort::list);
  }

  static Sort element_of(Sort list) {
    if (list == Sort::numbers) return Sort::number;
    if (list == Sort::operands) return Sort::operand;
    return list == Sort::nodes ? Sort::node : Sort::any;
  }

  Result<Sort> expect(const Formula& formula, Sort wanted, Context context) {
    OPKIT_TRY_ASSIGN(const Sort sort, sort_of(formula, context));
    offset_ = formula.offset;
    if (!fits(sort, wanted)) return invalid("{} is {}, expected {}", formula, sort, wanted);
    if (sort == Sort::truth && wanted != Sort::truth) return invalid("{} is a test, expected a value", formula);
    return sort;
  }

  Result<Sort> sort_of(const Formula& formula, Context context) {
    const Form form = formula.form;
    offset_ = formula.offset;
    if (names_attribute(form) && context.is_own_node) OPKIT_TRY(check_attribute_(formula.text));
    if ((form == Form::part_size || form == Form::outside) && !is_about_parts_)
      return invalid("{} has a meaning only in a decline rule", facts_of(form).name);
    if (form == Form::it) {
      if (context.it == Sort::none) return invalid("\"it\" has a meaning only inside any, all or count");
      return context.it;
    }
    if (form == Form::list) return sort_of_list(formula, context);
    OPKIT_TRY(check_argument_count(formula));
    if (formula.arguments.empty()) return facts_of(form).result;

    OPKIT_TRY_ASSIGN(const Sort first, expect(formula.arguments[0], facts_of(form).parameters[0], context));
    for (const Formula& argument : Span<Formula>(formula.arguments).from(1))
      OPKIT_TRY(check_later_argument(form, first, argument, context));
    return form == Form::element ? element_of(first) : facts_of(form).result;
  }

  static Status check_argument_count(const Formula& formula) {
    const FormFacts& facts = facts_of(formula.form);
    const std::size_t wanted = facts.parameters[0] == Sort::none   ? 0
                               : facts.parameters[1] == Sort::none ? 1
                                                                   : 2;
    const std::size_t given = formula.arguments.size();
    if (given == wanted || facts.level != Level::atom || (formula.form == Form::count && given == 1)) return {};
    return invalid("{} has {} arguments, expected {}", facts.name, given, wanted);
  }

  Status check_later_argument(Form form, Sort first, const Formula& argument, Context context) {
    if (form == Form::equal || form == Form::not_equal) return expect(argument, first, context).status();
    if ((form == Form::in || form == Form::not_in) && argument.form == Form::list) {
      for (const Formula& choice : argument.arguments) OPKIT_TRY(expect(choice, first, context).status());
      return {};
    }
    if (is_quantifier(form)) {
      if (++context.quantifiers > max_quantifier_depth)
        return invalid("any, all and count nest more than {} deep", max_quantifier_depth);
      context.it = element_of(first);
      context.is_own_node = context.is_own_node && first != Sort::nodes;
    }
    return expect(argument, facts_of(form).parameters[1], context).status();
  }

  Result<Sort> sort_of_list(const Formula& list, Context context) {
    Sort common = Sort::any;
    for (const Formula& element : list.arguments) {
      OPKIT_TRY_ASSIGN(common, expect(element, common, context));
    }
    return common == Sort::operand ? Sort::operands : common == Sort::number ? Sort::numbers : Sort::list;
  }

  bool is_about_parts_;
  FunctionRef<Status(std::string_view)> check_attribute_;
  std::size_t offset_ = 0;
};

}  // namespace opkit::detail::support
