// Ops that join tensors along an axis, or cut one up.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/walk.hpp"

namespace opkit::ops {

struct Concat final {
  static constexpr std::string_view name = "Concat";
  std::int64_t axis = 1;

  void describe(Schema& s) {
    const TypeVar t = s.type(floats).since(4, classic).since(13, bf16);
    s.input("inputs", t).variadic();
    s.output("concat_result", t);
    s.attribute("axis", axis).required({.since = 4});
  }

  Status infer(InferContext& ctx) const {
    Dims result = ctx.input(0).dims;
    OPKIT_TRY_ASSIGN(const std::int64_t joined, resolve_axis(axis, result.size()));
    for (std::int64_t k = 1; k < ctx.inputs.size(); ++k) {
      OPKIT_TRY(expect_rank(ctx, k, result.size()));
      const Type& part = ctx.input(k);
      for (std::int64_t other = 0; other < result.size(); ++other) {
        if (other == joined) continue;
        OPKIT_TRY(ctx.require(equals(part.dims[other], result[other]),
                              "input {} is {} and input 0 is {}: they differ on axis {}", k, part, ctx.input(0),
                              other));
        if (part.dims[other].is_known()) result[other] = part.dims[other];
      }
      result[joined] += part.dims[joined];
    }
    return ctx.set_shape(0, result);
  }

  void infer_contents(InferContext& ctx) const {
    const Type& result = ctx.output(0);
    const std::int64_t rows = product(result.dims.first(wrap_axis(axis, result.rank()))).value();
    Contents joined;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (const Value* input : ctx.inputs) {
        const std::optional<Contents> part = contents_of(*input);
        if (!part) return;
        const std::int64_t length = part->size() / rows;
        joined.append(part->between(row * length, (row + 1) * length));
      }
    }
    ctx.set_contents(0, joined);
  }
};

/// With neither `split` nor `num_outputs`, as before opset 18, the parts are equal.
struct Split final {
  static constexpr std::string_view name = "Split";
  enum Input : std::uint8_t { input, split };

  std::int64_t axis = 0;
  std::optional<std::int64_t> num_outputs{};  ///< The last part may be smaller.

  void describe(Schema& s) {
    const TypeVar t = s.type(floats).since(2, classic).since(13, bf16);
    s.input("input", t);
    s.input("split", i64).optional().attribute_before(13);
    s.input("split", t).optional().until(2);
    s.output("outputs", t).variadic();
    s.attribute("axis", axis);
    s.attribute("num_outputs", num_outputs).since(18);
  }

  Status upgrade(const SourceNode& written, Builder& b) {
    constexpr std::int64_t float_split = 2;  // opset 1 alone
    if (b.has_input(float_split)) {
      OPKIT_TRY_ASSIGN(const Ints sizes, read_whole_numbers(b, float_split));
      b.set_input(split, b.add_ints(sizes));
      b.set_input(float_split, nullptr);
    }
    if (written.opset >= 18 && !b.has_input(split) && !num_outputs)
      return invalid("it has neither input split nor attribute num_outputs");
    return {};
  }

  Status infer(InferContext& ctx) const {
    Dims result = ctx.input(input).dims;
    OPKIT_TRY_ASSIGN(const std::int64_t cut, resolve_axis(axis, result.size()));
    const Dim total = result[cut];
    OPKIT_TRY_ASSIGN(const Dims sizes, lists_sizes(ctx) ? listed_sizes(ctx, total) : even_sizes(ctx, total));
    for (std::int64_t k = 0; k < sizes.size(); ++k) {
      result[cut] = sizes[k];
      OPKIT_TRY(ctx.set_shape(k, result));
    }
    return {};
  }

  void infer_contents(InferContext& ctx) const {
    const std::optional<Ints> shape = followed_shape(ctx);
    if (!shape) return;
    const std::int64_t cut = wrap_axis(axis, shape->size());
    std::int64_t first = 0;
    for (std::int64_t k = 0; ctx.has_output(k) && ctx.output(k).dims[cut].is_known(); ++k) {
      const std::int64_t count = ctx.output(k).dims[cut].value();
      if (count > (*shape)[cut] - first) return;
      follow(ctx, Walk::over(*shape).narrow(cut, first, count), k);
      first += count;
    }
  }

 private:
  static bool lists_sizes(const NodeView& node) {
    return node.has_input(split) && node.input(split).size() != 0;
  }

  Result<Dims> listed_sizes(InferContext& ctx, Dim total) const {
    if (num_outputs) return invalid("it has both input split and attribute num_outputs");
    OPKIT_TRY_ASSIGN(Dims sizes, read_list(ctx, split, ctx.outputs.size()));
    Dim sum = 0;
    for (const Dim size : sizes) {
      OPKIT_TRY(ctx.require(at_least(size, 0), "the sizes are {}, expected none to be negative", sizes));
      sum += size;
    }
    if (to_ints(sizes) && !sum.is_valid()) return invalid("the sizes {} do not add up to {}", sizes, total);
    OPKIT_TRY(ctx.require(equals(sum, total), "the sizes {} do not add up to {}", sizes, total));
    for (Dim& size : sizes) size = size.is_valid() ? size : ctx.fresh_dim(total);
    return sizes;
  }

  Result<Dims> even_sizes(InferContext& ctx, Dim total) const {
    constexpr std::string_view complaint = "a size of {} does not split into {} parts";
    const std::int64_t parts = ctx.outputs.size();
    if (parts == 0 || num_outputs.value_or(parts) != parts)
      return invalid("attribute num_outputs is {}, but it has {} outputs", num_outputs.value_or(0), parts);
    if (!num_outputs) {
      OPKIT_TRY(ctx.require(equals(modulo(total, parts), 0), complaint, total, parts));
      return Dims(parts, floor_divide(total, parts));
    }
    Dims sizes(parts, ceil_divide(total, parts));
    sizes.back() = total - sizes.front() * (parts - 1);
    OPKIT_TRY(ctx.require(at_least(sizes.back(), 0), complaint, total, parts));
    return sizes;
  }
};

using concatenations = registry<Concat, Split>;

}  // namespace opkit::ops
