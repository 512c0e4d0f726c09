// Profiles in C++, where a misspelt op or attribute fails to compile.
//
//   using namespace opkit::rules;
//   const Profile npu = profile(
//       accept<ops::Relu, ops::Add>(dtype_in(f32, f16)),
//       accept<ops::Conv>(rank(0) == 4, constant(1), attr(&ops::Conv::group) == 1).since("2.1").on("NPU"));
//
// The functions are those of the text form. Where one takes an operand, a number stands for that input.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "opkit/registry/op.hpp"
#include "opkit/support/profile.hpp"

namespace opkit::rules {

/// A formula that names members of `Owner`, if any, and so makes sense only for ops that derive from that.
template <class Owner = void>
struct Term {
  Formula formula;
};

}  // namespace opkit::rules

namespace opkit::detail::support {

using rules::Term;

template <class Owner>
Formula formula_of(Term<Owner> term) {
  return std::move(term.formula);
}

inline Formula formula_of(std::integral auto number) { return {.integer = static_cast<std::int64_t>(number)}; }
inline Formula formula_of(std::floating_point auto number) {
  return {.form = Form::real, .real = static_cast<float>(number)};
}
inline Formula formula_of(std::string_view text) { return {.form = Form::text, .text = std::string(text)}; }
inline Formula formula_of(DType dtype) {
  return {.form = Form::element_type, .integer = static_cast<std::int64_t>(dtype)};
}

inline Formula formula_of(DTypeSet dtypes) {
  Formula list{Form::list};
  for (int number = 1; number < dtype_count; ++number) {
    if (dtypes.contains(static_cast<DType>(number)))
      list.arguments.push_back(formula_of(static_cast<DType>(number)));
  }
  return list;
}

template <class T>
struct OwnerOf {
  using Type = void;
  static constexpr bool is_term = false;
};

template <class Owner>
struct OwnerOf<Term<Owner>> {
  using Type = Owner;
  static constexpr bool is_term = true;
};

template <class A, class B>
concept HasTerm = OwnerOf<A>::is_term || OwnerOf<B>::is_term;

template <class Owner, class Derived>
concept MayOwn = std::is_void_v<Owner> || std::is_base_of_v<Owner, Derived>;

/// The most derived of the arguments' owners.
template <class... Arguments>
struct CommonOwner {
  using Type = void;
};

template <class First, class... Rest>
struct CommonOwner<First, Rest...> {
  using A = typename OwnerOf<First>::Type;
  using B = typename CommonOwner<Rest...>::Type;
  static_assert(MayOwn<A, B> || MayOwn<B, A>, "one test names attributes of two unrelated ops");
  using Type = std::conditional_t<MayOwn<A, B>, B, A>;
};

template <class... Arguments>
using TermOf = Term<typename CommonOwner<Arguments...>::Type>;

template <class... Arguments>
TermOf<Arguments...> term(Form form, Arguments... arguments) {
  return {{form, {formula_of(std::move(arguments))...}}};
}

template <class A, class B>
TermOf<A, B> infix(Form form, A a, B b) {
  return {combined(form, formula_of(std::move(a)), formula_of(std::move(b)))};
}

/// An operand: an input by its number, `out(0)`, or `it()`.
struct OperandTerm : Term<> {
  OperandTerm(int input) : Term<>{{.form = Form::input, .integer = input}} {}
  OperandTerm(Term<> operand) : Term<>(std::move(operand)) {}
};

/// A function of one operand.
struct OperandFunction {
  Form form;

  Term<> operator()(OperandTerm operand) const { return {combined(form, std::move(operand.formula))}; }
};

/// Until its op is known, an attribute's formula holds its member's offset, and no name.
template <class Owner, class Field>
Term<Owner> member_term(Form form, Field Owner::* member) {
  const Owner prototype{};
  const auto offset =
      reinterpret_cast<const std::byte*>(&(prototype.*member)) - reinterpret_cast<const std::byte*>(&prototype);
  return {{.form = form, .integer = offset}};
}

inline void name_attributes(Formula& formula, const Schema& schema, std::ptrdiff_t owner_offset) {
  for (const AttributeRow& row : schema.attributes) {
    const bool is_member = row.kind != FieldKind::ignored && row.offset == owner_offset + formula.integer;
    if (names_attribute(formula.form) && formula.text.empty() && is_member) formula.text = row.name;
  }
  for (Formula& argument : formula.arguments) name_attributes(argument, schema, owner_offset);
}

template <class... Ops, class Owner>
Formula test_for(Term<Owner> test) {
  constexpr bool is_theirs = sizeof...(Ops) > 0 && (std::is_base_of_v<Owner, Ops> && ...);
  static_assert(is_theirs || std::is_void_v<Owner>, "a test names an attribute that its op does not have");
  if constexpr (is_theirs) {
    const auto name_for = [&](const auto& op, const Schema& schema) {
      const auto* owner = reinterpret_cast<const std::byte*>(&static_cast<const Owner&>(op));
      name_attributes(test.formula, schema, owner - reinterpret_cast<const std::byte*>(&op));
    };
    (name_for(Ops{}, OpThunks<Ops>::schema()), ...);
  }
  return std::move(test.formula);
}

template <Op... Ops>
Term<> is_one_of() {
  return infix(Form::in, Term<>{{Form::op}}, term(Form::list, Ops::name...));
}

}  // namespace opkit::detail::support

namespace opkit::rules {

// Values.

inline Term<> in(int k) { return {{.form = Form::input, .integer = k}}; }
inline Term<> out(int k) { return {{.form = Form::output, .integer = k}}; }
inline Term<> it() { return {{Form::it}}; }
inline Term<> inputs() { return {{Form::inputs}}; }
inline Term<> outputs() { return {{Form::outputs}}; }
inline Term<> operands() { return {{Form::operands}}; }
inline Term<> opset() { return {{Form::opset}}; }
inline Term<> part_size() { return {{Form::part_size}}; }
inline Term<> model_size() { return {{Form::model_size}}; }

inline constexpr detail::support::OperandFunction dtype{Form::dtype}, rank{Form::rank}, shape{Form::shape},
    size{Form::size}, values{Form::values}, scales{Form::scales}, zero_points{Form::zero_points},
    quantization_axis{Form::quantization_axis}, producer{Form::producer}, consumers{Form::consumers};

inline Term<> dim(detail::support::OperandTerm operand, auto axis) {
  return detail::support::term(Form::dim, Term<>(std::move(operand)), axis);
}

/// With its default filled in. An enum compares as its ONNX string.
template <class Owner, class Field>
Term<Owner> attr(Field Owner::* member) {
  return detail::support::member_term(Form::attribute, member);
}

template <class Owner, class Field>
Term<Owner> written(Field Owner::* member) {
  return detail::support::member_term(Form::written, member);
}

template <class Owner, class Field>
Term<Owner> has(Field Owner::* member) {
  return detail::support::member_term(Form::has, member);
}

/// For an attribute that became an input, and so has no member.
inline Term<> written(std::string_view name) { return {{.form = Form::written, .text = std::string(name)}}; }
inline Term<> has(std::string_view name) { return {{.form = Form::has, .text = std::string(name)}}; }

auto list(auto... elements) { return detail::support::term(Form::list, elements...); }
auto at(auto items, auto index) { return detail::support::term(Form::element, items, index); }
auto count(auto items, auto... test) { return detail::support::term(Form::count, items, test...); }

// Tests.

inline constexpr detail::support::OperandFunction present{Form::present}, constant{Form::constant},
    fixed{Form::fixed}, varying{Form::varying}, tensor{Form::tensor}, quantized{Form::quantized},
    graph_input{Form::graph_input}, graph_output{Form::graph_output}, outside{Form::outside};

auto known(auto value) { return detail::support::term(Form::known, value); }
auto is_static(auto value) { return detail::support::term(Form::is_static, value); }
auto any(auto items, auto test) { return detail::support::term(Form::any, items, test); }
auto all(auto items, auto test) { return detail::support::term(Form::all, items, test); }
auto is_in(auto value, auto choices) { return detail::support::term(Form::in, value, choices); }

/// `test if guard`.
auto when(auto guard, auto test) { return detail::support::term(Form::guard, test, guard); }

/// Of input 0.
Term<> dtype_in(auto... choices) { return is_in(dtype(0), (DTypeSet() | ... | choices)); }

/// For `producer` and `consumers`: `all(consumers(out(0)), is<ops::Gemm>(attr(&ops::Gemm::transB) == 1))`.
template <Op... Ops>
Term<> is(auto... tests) {
  using namespace detail::support;
  Formula whole = is_one_of<Ops...>().formula;
  ((whole = combined(Form::conjunction, std::move(whole), test_for<Ops...>(std::move(tests)))), ...);
  return {std::move(whole)};
}

/// A test of your own, which fails as "needs `what`". The node's operands stand as they are written.
template <std::predicate<const Node&> Predicate>
Term<> satisfies(std::string what, Predicate predicate) {
  const auto call = [](const void* callable, const Node& node) -> bool {
    return (*static_cast<const Predicate*>(callable))(node);
  };
  return {{.form = Form::predicate,
           .text = std::move(what),
           .predicate = {std::make_shared<Predicate>(std::move(predicate)), call}}};
}

template <class Owner>
Term<Owner> operator!(Term<Owner> test) {
  return detail::support::term(Form::negation, std::move(test));
}

#define OPKIT_RULE_OPERATOR(sign, form)                                    \
  template <class A, class B>                                              \
    requires detail::support::HasTerm<A, B>                                \
  auto operator sign(A a, B b) {                                           \
    return detail::support::infix(Form::form, std::move(a), std::move(b)); \
  }
OPKIT_RULE_OPERATOR(&&, conjunction)
OPKIT_RULE_OPERATOR(||, disjunction)
OPKIT_RULE_OPERATOR(==, equal)
OPKIT_RULE_OPERATOR(!=, not_equal)
OPKIT_RULE_OPERATOR(<, less)
OPKIT_RULE_OPERATOR(<=, at_most)
OPKIT_RULE_OPERATOR(>, greater)
OPKIT_RULE_OPERATOR(>=, at_least)
OPKIT_RULE_OPERATOR(+, add)
OPKIT_RULE_OPERATOR(-, subtract)
OPKIT_RULE_OPERATOR(*, multiply)
OPKIT_RULE_OPERATOR(%, modulo)
#undef OPKIT_RULE_OPERATOR

// Rules. With no op named, one is about every op.

class RuleBuilder {
 public:
  template <Op... Ops>
  static RuleBuilder of(RuleKind kind, auto... tests) {
    return RuleBuilder({.kind = kind,
                        .ops = {detail::support::qualified_name(detail::domain_of<Ops>().name, Ops::name)...},
                        .tests = {detail::support::test_for<Ops...>(std::move(tests))...}});
  }

  RuleBuilder named(std::string id) && { return set(rule_.id, std::move(id)); }
  RuleBuilder since(std::string version) && { return set(rule_.scope.since, std::move(version)); }
  RuleBuilder through(std::string version) && { return set(rule_.scope.through, std::move(version)); }
  RuleBuilder in(auto... versions) && { return set(rule_.scope.versions, {std::string(versions)...}); }
  RuleBuilder on(auto... devices) && { return set(rule_.scope.devices, {std::string(devices)...}); }

  operator Rule() const { return rule_; }

 private:
  explicit RuleBuilder(Rule rule) : rule_(std::move(rule)) {}

  template <class Member>
  RuleBuilder set(Member& member, Member content) {
    member = std::move(content);
    return std::move(*this);
  }

  Rule rule_;
};

template <Op... Ops>
RuleBuilder accept(auto... tests) {
  return RuleBuilder::of<Ops...>(RuleKind::accept, std::move(tests)...);
}

template <Op... Ops>
RuleBuilder require(auto test) {
  return RuleBuilder::of<Ops...>(RuleKind::require, std::move(test));
}

template <Op... Ops>
RuleBuilder reject(auto test) {
  return RuleBuilder::of<Ops...>(RuleKind::reject, std::move(test));
}

template <Op... Ops>
RuleBuilder decline(auto test) {
  return RuleBuilder::of<Ops...>(RuleKind::decline, std::move(test));
}

template <Op... Ops>
RuleBuilder waive(std::string id) {
  return RuleBuilder::of<Ops...>(RuleKind::waive).named(std::move(id));
}

}  // namespace opkit::rules

namespace opkit {

Profile profile(std::convertible_to<Rule> auto... statements) { return {.rules = {Rule(statements)...}}; }

}  // namespace opkit
