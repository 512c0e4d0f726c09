// Puts a formula to a node.
//
// Negation is pushed down to single tests, each of which is asked for the answer that lets the node pass. So a
// test of something unknown or absent rejects in neither sense, and a failure can say what would have passed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "opkit/support/attribute_facts.hpp"
#include "opkit/support/finding.hpp"
#include "opkit/support/formula.hpp"

namespace opkit::detail::support {

/// For the rules on whole parts.
struct PartFacts {
  std::int64_t size = 0;
  FunctionRef<bool(Position)> contains;
};

class Examiner {
 public:
  Examiner(const Outline& outline, const Subject& node, const PartFacts* part = nullptr)
      : outline_(outline), node_(&node), part_(part) {}

  /// Whether `test` has the wanted answer. Most nodes pass, so words are found only by `explain`.
  Verdict ask(const Formula& test, bool wanted) const { return demand(test, wanted).verdict; }

  Finding explain(const Formula& test, bool wanted) const {
    Examiner explaining = *this;
    explaining.explains_ = true;
    return explaining.demand(test, wanted);
  }

 private:
  Finding demand(const Formula& test, bool wanted) const {
    const Span<Formula> arguments = test.arguments;
    switch (test.form) {
      case Form::negation: return demand(arguments[0], !wanted);
      case Form::conjunction:
      case Form::disjunction:
        return combine((test.form == Form::conjunction) == wanted, arguments.size(), explains_,
                       [&](std::int64_t k) { return demand(arguments[k], wanted); });
      case Form::guard: return demand_guarded(arguments[0], arguments[1], wanted);
      case Form::any:
      case Form::all: return demand_of_elements(test, wanted);
      case Form::predicate:
        if (test.predicate.call(test.predicate.callable.get(), *node_) == wanted) return {};
        return failure([&] { return format("{} {}", wanted ? "needs" : "must not have", test.text); });
      default:
        return facts_of(test.form).level == Level::comparison ? demand_comparison(test, wanted)
                                                              : demand_property(test, wanted);
    }
  }

  Finding failure(FunctionRef<std::string()> words) const {
    return {Verdict::unsupported, explains_ ? words() : std::string()};
  }

  /// Where the guard does not hold the node passes, whichever answer is wanted.
  Finding demand_guarded(const Formula& test, const Formula& guard, bool wanted) const {
    Finding exemption = demand(guard, false);
    if (exemption.verdict == Verdict::supported) return exemption;
    Finding finding = demand(test, wanted);
    if (exemption.verdict == Verdict::conditional)
      return combine(false, 2, explains_, [&](std::int64_t k) { return k == 0 ? finding : exemption; });
    if (explains_ && finding.verdict == Verdict::unsupported) finding.text += " if " + spell(guard, it_name_);
    return finding;
  }

  Finding demand_of_elements(const Formula& test, bool wanted) const {
    const Fact list = value_of(test.arguments[0]);
    const bool needs_all = (test.form == Form::all) == wanted;
    if (!list.is(Fact::Kind::list)) return {};
    if (list.elements.empty() && !needs_all)
      return failure([&] { return name_of(test.arguments[0]) + " is empty"; });
    return combine(needs_all, std::ssize(list.elements), explains_, [&](std::int64_t k) {
      const Fact& element = list.elements[to_size(k)];
      const std::string name = explains_ ? element_name(test.arguments[0], element, k) : std::string();
      Finding finding = at_element(element, name).demand(test.arguments[1], wanted);
      if (explains_ && finding.verdict == Verdict::unsupported && element.is(Fact::Kind::node))
        finding.text = format("{} has {}, where {}", name_of(test.arguments[0]), element, finding.text);
      return finding;
    });
  }

  /// In a list of nodes, each in turn becomes the node that the test speaks of.
  Examiner at_element(const Fact& element, std::string_view name) const {
    Examiner inner = *this;
    inner.it_ = &element;
    inner.it_name_ = name;
    if (element.is(Fact::Kind::node)) inner.node_ = element.node;
    return inner;
  }

  std::string element_name(const Formula& list, const Fact& element, std::int64_t index) const {
    if (list.form == Form::list) return name_of(list.arguments[to_size(index)]);
    if (!element.is(Fact::Kind::operand)) return format("{}[{}]", name_of(list), index);
    for (const bool is_input : {true, false}) {
      const Span<const Value*> operands = is_input ? node_->inputs : node_->outputs;
      const auto* found = std::find(operands.begin(), operands.end(), element.operand);
      if (found != operands.end()) return format("{}{}", is_input ? "in" : "out", found - operands.begin());
    }
    return to_string(element);
  }

  std::string name_of(const Formula& formula) const {
    return names_attribute(formula.form) ? formula.text : spell(formula, it_name_);
  }

  /// The commonest test of all passes without building its list.
  static bool lists_dtype(const Formula& list, DType dtype) {
    return list.form == Form::list &&
           std::any_of(list.arguments.begin(), list.arguments.end(), [&](const Formula& choice) {
             return choice.form == Form::element_type && static_cast<DType>(choice.integer) == dtype;
           });
  }

  Finding demand_comparison(const Formula& test, bool wanted) const {
    const Form form = wanted ? test.form : opposite(test.form);
    const Fact left = value_of(test.arguments[0]);
    if (left.is(Fact::Kind::dtype) && form == Form::in && lists_dtype(test.arguments[1], left.dtype)) return {};
    const Fact right = value_of(test.arguments[1]);
    Finding finding = compare(left, form, right, explains_);
    if (finding.verdict != Verdict::unsupported) return finding;
    return failure([&] {
      const std::string limit = name_of(test.arguments[1]);
      const std::string shown = to_string(right);
      return format("{} is {}, needs {}{}{}", name_of(test.arguments[0]), left, facts_of(form).phrase, shown,
                    limit == shown ? "" : ", which is " + limit);
    });
  }

  Finding demand_property(const Formula& test, bool wanted) const {
    if (has_property(test).value_or(wanted) == wanted) return {};
    return failure([&] {
      const std::string name = name_of(test.form == Form::has ? test : test.arguments[0]);
      return format("{} is {}{}", name, wanted ? "not " : "", facts_of(test.form).phrase);
    });
  }

  std::optional<bool> has_property(const Formula& test) const {
    if (test.form == Form::has) return written_attribute(*node_, test.text) != nullptr;
    const Fact fact = value_of(test.arguments[0]);
    if (test.form == Form::known) return !fact.is(Fact::Kind::unknown);
    if (test.form == Form::is_static) return fact.is_static();
    if (fact.operand == nullptr) return false;
    const Value& value = *fact.operand;
    switch (test.form) {
      case Form::constant: return outline_.is_constant(value);
      case Form::fixed: return outline_.is_fixed(value);
      case Form::varying: return !outline_.is_constant(value);
      case Form::tensor: return value.type.is_tensor();
      case Form::quantized: return value.type.quantization != nullptr;
      case Form::graph_input: return outline_.is_graph_input(value.source);
      case Form::graph_output: return outline_.is_graph_output(value.source);
      case Form::outside: return is_outside(value);
      default: return true;
    }
  }

  std::optional<bool> is_outside(const Value& value) const {
    if (part_ == nullptr) return std::nullopt;
    const Span<const Subject*> makers = outline_.makers(value);
    return makers.empty() || !part_->contains(makers[0]->source->position);
  }

  Fact value_of(const Formula& formula) const {
    const Span<Formula> arguments = formula.arguments;
    switch (formula.form) {
      case Form::integer: return formula.integer;
      case Form::real: return formula.real;
      case Form::text: return std::string_view(formula.text);
      case Form::element_type: return static_cast<DType>(formula.integer);
      case Form::list: return list_of(arguments);
      case Form::input: return operand_among(node_->inputs, formula.integer);
      case Form::output: return operand_among(node_->outputs, formula.integer);
      case Form::attribute: return attribute_fact(*node_, formula.text);
      case Form::written: return written_fact(*node_, formula.text);
      case Form::element: return value_of(arguments[0]).at(value_of(arguments[1]));
      case Form::it: return *it_;
      case Form::inputs: return present_among({node_->inputs});
      case Form::outputs: return present_among({node_->outputs});
      case Form::operands: return present_among({node_->inputs, node_->outputs, node_->captures});
      case Form::op: return node_->name;
      case Form::opset: return node_->source->opset > 0 ? Fact(std::int64_t{node_->source->opset}) : Fact();
      case Form::part_size: return part_ != nullptr ? Fact(part_->size) : Fact();
      case Form::model_size: return outline_.size();
      case Form::count: return count(arguments);
      case Form::add:
      case Form::subtract:
      case Form::multiply:
      case Form::modulo: return arithmetic(value_of(arguments[0]), formula.form, value_of(arguments[1]));
      default: {
        const Value* operand = value_of(arguments[0]).operand;
        return operand != nullptr ? fact_of(*operand, formula) : Fact();
      }
    }
  }

  Fact fact_of(const Value& value, const Formula& asked) const {
    const Type& type = value.type;
    const Quantization* quantization = type.quantization;
    switch (asked.form) {
      case Form::dtype: return type.dtype;
      case Form::rank: return type.has_rank ? Fact(type.rank()) : Fact();
      case Form::shape: return type.has_rank ? Fact::list_of(type.dims) : Fact();
      case Form::dim: return Fact::list_of(type.dims).at(value_of(asked.arguments[1]));
      case Form::size: return type.has_rank ? Fact(type.size()) : Fact();
      case Form::values: return elements_of(value);
      case Form::producer: return Fact::list_of(outline_.makers(value));
      case Form::consumers: return Fact::list_of(outline_.readers(value));
      case Form::scales: return quantization != nullptr ? Fact::list_of(quantization->scales) : Fact();
      case Form::zero_points:
        return quantization != nullptr ? Fact::list_of(quantization->zero_points) : Fact();
      default:
        return quantization != nullptr && quantization->scales.size() > 1 ? Fact(quantization->axis) : Fact();
    }
  }

  static Fact elements_of(const Value& value) {
    const std::optional<Contents> contents = contents_of(value);
    if (!contents) return {};
    Fact list = Fact::empty_list(contents->size());
    for (const Scalar& element : *contents) {
      const bool is_real = is_float(value.type.dtype) && element.real();
      list.elements.push_back(is_real ? Fact(static_cast<float>(*element.real())) : Fact(element.integer()));
    }
    return list;
  }

  Fact list_of(Span<Formula> elements) const {
    Fact list = Fact::empty_list(elements.size());
    for (const Formula& element : elements) list.elements.push_back(value_of(element));
    return list;
  }

  static const Value* operand_among(Span<const Value*> operands, std::int64_t k) {
    return k >= 0 && k < operands.size() ? operands[k] : nullptr;
  }

  static Fact present_among(Span<Span<const Value*>> groups) {
    Fact list = Fact::empty_list(groups.front().size() + 1);
    for (const Span<const Value*> group : groups) {
      for (const Value* operand : group) {
        if (operand != nullptr) list.elements.emplace_back(operand);
      }
    }
    return list;
  }

  /// Of the elements for which the test surely holds.
  Fact count(Span<Formula> arguments) const {
    const Fact list = value_of(arguments[0]);
    if (!list.is(Fact::Kind::list)) return {};
    std::int64_t total = 0;
    for (const Fact& element : list.elements) {
      if (arguments.size() == 1 || at_element(element, {}).ask(arguments[1], false) == Verdict::unsupported)
        ++total;
    }
    return total;
  }

  static Fact arithmetic(const Fact& a, Form form, const Fact& b) {
    if (a.is(Fact::Kind::integer) && b.is(Fact::Kind::integer)) {
      if (form == Form::add) return a.integer + b.integer;
      if (form == Form::subtract) return a.integer - b.integer;
      return form == Form::multiply ? a.integer * b.integer : modulo(a.integer, b.integer);
    }
    const std::optional<float> x = a.known_real();
    const std::optional<float> y = b.known_real();
    if (!x || !y || form == Form::modulo) return {};
    return form == Form::multiply ? *x * *y : form == Form::add ? *x + *y : *x - *y;
  }

  const Outline& outline_;
  const Subject* node_;
  const PartFacts* part_;
  const Fact* it_ = nullptr;
  std::string_view it_name_;
  bool explains_ = false;
};

}  // namespace opkit::detail::support
