// Optionals: a tensor, a sequence, or nothing.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/join.hpp"

namespace opkit::ops {

struct Optional final {
  static constexpr std::string_view name = "Optional";
  DeclaredType type{};  ///< Of what an empty one would hold.

  void describe(Schema& s) {
    s.since(15);
    s.handles_unknown_rank = true;
    const TypeVar v = s.type(classic);
    s.input("input", v).optional().in_any_container();
    s.output("output", v).in_any_container();
    s.attribute("type", type);
  }

  Status infer(InferContext& ctx) const {
    if (!ctx.has_input(0) && type.dtype == undefined) return invalid("it has neither an input nor a type");
    Type held = ctx.has_input(0) ? ctx.input(0) : declared();
    if (held.container != Container::tensor && held.container != Container::sequence)
      return invalid("it would hold {}, expected a tensor or a sequence", held);
    held.container = held.is_tensor() ? Container::optional_tensor : Container::optional_sequence;
    ctx.set_type(0, with_fresh_dims(ctx, held));
    return {};
  }

 private:
  Type declared() const {
    Type held(type.dtype);
    held.container = type.container;
    held.has_rank = type.shape.has_value();
    for (const DeclaredDim& dim : type.stated_dims())
      held.dims.push_back(dim.size >= 0 ? Dim(dim.size) : Dim::invalid());
    return held;
  }
};

struct OptionalHasElement final {
  static constexpr std::string_view name = "OptionalHasElement";

  void describe(Schema& s) {
    s.since(15);
    s.handles_unknown_rank = true;
    s.input("input", classic).optional_since(18).in_any_container();
    s.output("output", boolean);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape(0, {}); }

  void infer_contents(InferContext& ctx) const {
    if (!ctx.has_input(0)) return ctx.set_contents(0, {0});
    const Type& input = ctx.input(0);
    if (made_by<Optional>(ctx.operand(0)) != nullptr)
      return ctx.set_contents(0, {ctx.operand(0)->producer->has_input(0) ? 1 : 0});
    if (input.dtype != undefined && input.container == without_optional(input.container))
      ctx.set_contents(0, {1});
  }
};

struct OptionalGetElement final {
  static constexpr std::string_view name = "OptionalGetElement";

  void describe(Schema& s) {
    s.since(15);
    s.handles_unknown_rank = true;
    const TypeVar v = s.type(classic);
    s.input("input", v).in_any_container();
    s.output("output", v).in_any_container();
  }

  Status infer(InferContext& ctx) const {
    Type held = ctx.input(0);
    held.container = without_optional(held.container);
    ctx.set_type(0, held);
    return {};
  }
};

using optionals = registry<Optional, OptionalHasElement, OptionalGetElement>;

}  // namespace opkit::ops
