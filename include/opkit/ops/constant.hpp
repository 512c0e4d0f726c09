// Ops whose result is written in the model, or follows from a shape.
#pragma once

#include <algorithm>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

/// However the node spells its value, it arrives as `value`.
struct Constant final {
  static constexpr std::string_view name = "Constant";
  Tensor value;

  void describe(Schema& s) {
    // Before opset 9 the specification has only floats, but exporters have always written shapes this way.
    s.output("output", with_newer_types(movable_types(s), 19));
    s.attribute("value", value).required({.until = 11});
    s.attribute("sparse_value", value).since(11);
    for (const char* spelling :
         {"value_float", "value_floats", "value_int", "value_ints", "value_string", "value_strings"}) {
      s.legacy_attribute(spelling).since(12);
    }
  }

  Status upgrade(const SourceNode& written, Builder&) {
    const Attribute* given = nullptr;
    for (const Attribute& attribute : written.attributes) {
      if (attribute.name.starts_with("__")) continue;
      if (given != nullptr)
        return invalid("it has both {} and {}, expected one value", given->name, attribute.name);
      given = &attribute;
    }
    if (given != nullptr && given->kind != Attribute::Kind::tensor) value = Tensor(view_of(*given));
    return {};
  }

  Status infer(InferContext& ctx) const {
    if (value.dtype == undefined) return invalid("it has no value");
    ctx.set_constant(0, value);
    return {};
  }

 private:
  static TensorView view_of(const Attribute& attribute) {
    switch (attribute.kind) {
      case Attribute::Kind::integer: return {&attribute.integer, {}};
      case Attribute::Kind::real: return {&attribute.real, {}};
      case Attribute::Kind::text: return {&attribute.text, {}};
      case Attribute::Kind::integers: return {attribute.integers.data(), {attribute.integers.size()}};
      case Attribute::Kind::reals: return {attribute.reals.data(), {attribute.reals.size()}};
      case Attribute::Kind::texts: return {attribute.texts.data(), {attribute.texts.size()}};
      default: return {};
    }
  }
};

struct ConstantOfShape final {
  static constexpr std::string_view name = "ConstantOfShape";
  Tensor value;  ///< One element. If it is absent, the result is f32 zeros.

  void describe(Schema& s) {
    s.since(9);
    s.handles_unknown_rank = true;
    s.input("input", i64);
    s.output("output", with_newer_types(s.type(numbers | boolean).since(20, bf16), 20));
    s.attribute("value", value);
  }

  Status infer(InferContext& ctx) const {
    const bool has_value = value.dtype != undefined;
    if (has_value && value.size() != 1) return invalid("attribute value is {}, expected one element", value);
    ctx.set_dtype(0, has_value ? value.dtype : f32);
    const std::optional<Dims> shape = ctx.dims(0);
    return shape ? ctx.set_shape(0, *shape) : Status();
  }

  void infer_contents(InferContext& ctx) const {
    const Scalar element = value.dtype != undefined ? scalar_at(value, 0) : Scalar(0);
    ctx.set_contents(0, Contents(ctx.output(0).size().value(), element));
  }
};

struct Shape final {
  static constexpr std::string_view name = "Shape";
  std::int64_t start = 0;
  std::optional<std::int64_t> end{};

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("data", with_newer_types(movable_types(s), 19));
    s.output("shape", i64);
    s.attribute("start", start).since(15);
    s.attribute("end", end).since(15);
  }

  Status infer(InferContext& ctx) const {
    const Type& data = ctx.input(0);
    return ctx.set_shape(0, {data.has_rank ? Dim(selected(data).size()) : ctx.fresh_dim()});
  }

  void infer_contents(InferContext& ctx) const {
    Contents contents;
    for (const Dim dim : selected(ctx.input(0))) contents.push_back(dim);
    ctx.set_contents(0, contents);
  }

  Span<Dim> selected(const Type& data) const {
    const auto clamped = [&](std::int64_t axis) {
      return std::clamp<std::int64_t>(wrap_axis(axis, data.rank()), 0, data.rank());
    };
    return data.dims.between(clamped(start), std::max(clamped(start), clamped(end.value_or(data.rank()))));
  }
};

struct Size final {
  static constexpr std::string_view name = "Size";

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("data", with_newer_types(movable_types(s), 19));
    s.output("size", i64);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape(0, {}); }

  void infer_contents(InferContext& ctx) const {
    if (ctx.input(0).has_rank) ctx.set_contents(0, {ctx.input(0).size()});
  }
};

using constants = registry<Constant, ConstantOfShape, Shape, Size>;

}  // namespace opkit::ops
