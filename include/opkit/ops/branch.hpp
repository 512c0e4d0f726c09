// If: one of two subgraphs, which read what they need from the enclosing graphs.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/join.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

/// The element types that may pass through a subgraph.
inline TypeVar control_flow_types(Schema& s) { return with_newer_types(s.type(classic).since(16, bf16), 19); }

struct If final {
  static constexpr std::string_view name = "If";
  Subgraph then_branch{};
  Subgraph else_branch{};

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("cond", boolean);
    s.output("outputs", control_flow_types(s)).mixed().in_any_container();
    s.attribute("then_branch", then_branch).required();
    s.attribute("else_branch", else_branch).required();
  }

  std::optional<Subgraph> chosen_body(const NodeView& node) const {
    const std::optional<bool> choice = truth_of(*node.operand(0));
    if (!choice) return std::nullopt;
    return *choice ? then_branch : else_branch;
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_one_element(ctx, 0));
    const std::optional<bool> choice = truth_of(*ctx.operand(0));
    const Result<const Block*> if_true = ctx.infer_body(then_branch, {}, choice == true);
    const Result<const Block*> if_false = ctx.infer_body(else_branch, {}, choice == false);
    OPKIT_TRY(check_output_count(ctx, "then_branch", if_true));
    OPKIT_TRY(check_output_count(ctx, "else_branch", if_false));
    if (choice) return pass_on(ctx, *choice ? if_true : if_false);

    // A branch that is invalid for these sizes is an error only if it runs, so any result is the other's.
    if (!if_false) return if_false.status().is(ErrorCode::invalid) ? pass_on(ctx, if_true) : if_false.status();
    if (!if_true) return if_true.status().is(ErrorCode::invalid) ? pass_on(ctx, if_false) : if_true.status();
    for (std::int64_t k = 0; k < ctx.outputs.size(); ++k)
      OPKIT_TRY(merge(ctx, k, *(*if_true)->outputs[k], *(*if_false)->outputs[k]));
    return {};
  }

 private:
  static Status check_output_count(const NodeView& node, std::string_view branch,
                                   const Result<const Block*>& body) {
    if (!body || (*body)->outputs.size() >= node.outputs.size()) return {};
    return invalid("{} has {} outputs, expected {}", branch, (*body)->outputs.size(), node.outputs.size());
  }

  static Status pass_on(InferContext& ctx, const Result<const Block*>& body) {
    OPKIT_TRY(body.status());
    for (std::int64_t k = 0; k < ctx.outputs.size(); ++k) {
      const Value& result = *(*body)->outputs[k];
      if (result.constant != nullptr) ctx.set_constant(k, *result.constant);
      ctx.set_type(k, result.type);
      if (!result.contents.empty()) ctx.set_contents(k, result.contents);
    }
    return {};
  }

  static Dim select(Dim flag, Dim if_true, Dim if_false) {
    const Dim common = join_dims(if_true, if_false);
    return common.is_valid() ? common : if_false + flag * (if_true - if_false);
  }

  static Status merge(InferContext& ctx, std::int64_t k, const Value& a, const Value& b) {
    if (!can_join(a.type, b.type))
      return invalid("output {} is {} in then_branch and {} in else_branch", k, a.type, b.type);
    const Dim flag = min(only_element(*ctx.operand(0)), 1);
    Type type = join_types(ctx, a.type, b.type);
    for (std::int64_t axis = 0; !type.holds_sequence() && axis < type.rank(); ++axis) {
      Dim& dim = type.dims[axis];
      dim = select(flag, a.type.dims[axis], b.type.dims[axis]);
      if (!dim.is_valid()) dim = ctx.fresh_dim(max(a.type.dims[axis], b.type.dims[axis]));
    }
    ctx.set_type(k, type);

    std::optional<Contents> merged = contents_of(a);
    const std::optional<Contents> others = contents_of(b);
    if (!merged || !others || merged->empty() || !type.static_shape()) return {};
    for (std::int64_t index = 0; index < merged->size(); ++index) {
      Scalar& element = (*merged)[index];
      const Scalar& other = (*others)[index];
      element.count =
          element.factor == other.factor ? select(flag, element.count, other.count) : Dim::invalid();
    }
    ctx.set_contents(k, *merged);
    return {};
  }
};

}  // namespace opkit::ops
