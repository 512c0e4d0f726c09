// Reads a profile from text, a statement to a line. docs/profiles.md describes the language.
//
//   profile npu
//   versions 2.0, 2.1
//   accept Relu, Add: dtype(in0) in [f16, f32]
//   accept Conv since 2.1
//   [C1] require Conv: @group == 1
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/registry/op_table.hpp"
#include "opkit/registry/schema.hpp"
#include "opkit/support/parse_formula.hpp"
#include "opkit/support/sorts.hpp"

namespace opkit {
namespace detail::support {

class ProfileParser {
 public:
  ProfileParser(std::string_view text, std::optional<OpTable> ops) : tokens_(text), ops_(ops) {}

  Result<Profile> parse() {
    while (!tokens_.at_end()) {
      if (tokens_.take_if("\n")) continue;
      OPKIT_TRY(parse_statement());
      if (!tokens_.at_end() && !tokens_.take_if("\n")) return tokens_.unexpected("the end of the line");
    }
    if (profile_.rules.empty()) return tokens_.unexpected("a rule");
    return std::move(profile_);
  }

 private:
  using NameCheck = FunctionRef<Status(std::string_view)>;

  static constexpr auto unchecked = [](std::string_view) { return Status(); };

  Status parse_statement() {
    if (!profile_.rules.empty()) return parse_rule();
    if (tokens_.take_if("profile")) return parse_name("a name", unchecked, profile_.name);
    if (tokens_.take_if("versions")) return parse_names("a version", unchecked, profile_.versions);
    if (tokens_.take_if("devices")) return parse_names("a device", unchecked, profile_.devices);
    if (tokens_.take_if("parts")) {
      profile_.has_connected_parts = true;
      return tokens_.expect("connected");
    }
    if (tokens_.take_if("units")) {
      profile_.has_quantized_units = true;
      return tokens_.expect("quantized");
    }
    return parse_rule();
  }

  Status parse_name(std::string_view expected, NameCheck check, std::string& name) {
    const std::size_t offset = tokens_.offset();
    OPKIT_TRY_ASSIGN(name, tokens_.take_word(expected));
    // Outside a test a dash is no minus: `my-npu`.
    while (tokens_.offset() == offset + name.size() && (tokens_.peek() == "-" || tokens_.at_word()))
      name += tokens_.take();
    return tokens_.located(check(name), offset);
  }

  Status parse_names(std::string_view expected, NameCheck check, std::vector<std::string>& names) {
    do {
      OPKIT_TRY(parse_name(expected, check, names.emplace_back()));
    } while (tokens_.take_if(","));
    return {};
  }

  Status parse_rule() {
    Rule rule;
    const std::size_t offset = tokens_.offset();
    if (tokens_.take_if("[")) {
      OPKIT_TRY(parse_name("the id of a rule", unchecked, rule.id));
      OPKIT_TRY(tokens_.expect("]"));
    }
    const auto* keyword = std::find(rule_keywords.begin(), rule_keywords.end(), tokens_.peek());
    if (keyword == rule_keywords.end()) return tokens_.unexpected(format("one of {}", rule_keywords));
    tokens_.take();
    rule.kind = static_cast<RuleKind>(keyword - rule_keywords.begin());
    if (rule.kind == RuleKind::waive) OPKIT_TRY(tokens_.located(check_waived(rule.id), offset));

    if (!tokens_.take_if("*"))
      OPKIT_TRY(parse_names("an op or *", [&](std::string_view op) { return check_op(op); }, rule.ops));
    OPKIT_TRY(parse_scope(rule.scope));
    if (rule.kind != RuleKind::waive && tokens_.take_if(":")) OPKIT_TRY(parse_tests(rule));
    if (rule.kind == RuleKind::require && rule.tests.empty()) return tokens_.unexpected("\":\" and a test");
    profile_.rules.push_back(std::move(rule));
    return {};
  }

  Status parse_scope(RuleScope& scope) {
    const auto version = [&](std::string_view name) {
      return check_declared("version", name, profile_.versions);
    };
    const auto device = [&](std::string_view name) { return check_declared("device", name, profile_.devices); };
    if (tokens_.take_if("since")) OPKIT_TRY(parse_name("a version", version, scope.since));
    if (tokens_.take_if("through")) OPKIT_TRY(parse_name("a version", version, scope.through));
    if (tokens_.take_if("in")) OPKIT_TRY(parse_names("a version", version, scope.versions));
    if (tokens_.take_if("on")) OPKIT_TRY(parse_names("a device", device, scope.devices));
    return {};
  }

  Status parse_tests(Rule& rule) {
    const auto attribute = [&](std::string_view name) { return check_attribute(rule, name); };
    do {
      OPKIT_TRY_ASSIGN(Formula test, FormulaParser(tokens_).parse());
      SortChecker checker(rule.kind == RuleKind::decline, attribute);
      const Status sense = checker.check(test);
      OPKIT_TRY(tokens_.located(sense, checker.offset()));
      rule.tests.push_back(std::move(test));
    } while (rule.kind == RuleKind::accept && tokens_.take_if(","));
    return {};
  }

  static Status check_declared(std::string_view what, std::string_view name, Names declared) {
    return declared.empty() ? Status() : check_among(what, name, declared);
  }

  Status check_waived(std::string_view id) const {
    for (const Rule& earlier : profile_.rules) {
      if (earlier.id == id && !id.empty()) return {};
    }
    return invalid("a waiver needs the [id] of an earlier rule");
  }

  const OpDef* find_op(std::string_view name) const {
    if (!ops_) return nullptr;
    const std::int64_t position = ops_->find(name.substr(name.rfind('.') + 1), [&](const OpDef& op) {
      return qualified_name(op.domain.name, op.name) == name;
    });
    return position < 0 ? nullptr : ops_->ops()[position];
  }

  /// An op of another domain may be the vendor's own.
  Status check_op(std::string_view name) const {
    if (!ops_ || find_op(name) != nullptr || name.find('.') != std::string_view::npos) return {};
    return invalid("unknown op \"{}\"", name);
  }

  /// One of the rule's ops must have it, at some opset.
  Status check_attribute(const Rule& rule, std::string_view name) const {
    std::vector<std::string> known;
    for (const std::string& op_name : rule.ops) {
      const OpDef* op = find_op(op_name);
      if (op == nullptr) return {};
      for (const AttributeRow& row : op->schema().attributes) add_once(known, row.name);
      for (const OperandRow& row : op->schema().inputs) add_once(known, row.attribute_name);
    }
    if (rule.ops.empty() || lists(known, name)) return {};
    return invalid("unknown attribute \"{}\"; those of {} are {}", name, joined(rule.ops), known);
  }

  Tokens tokens_;
  std::optional<OpTable> ops_;
  Profile profile_;
};

}  // namespace detail::support

/// An error gives its line and column. With `ops`, a misspelt op or attribute is one too.
inline Result<Profile> parse_profile(std::string_view text, std::optional<OpTable> ops = {}) {
  return detail::support::ProfileParser(text, ops).parse();
}

}  // namespace opkit
