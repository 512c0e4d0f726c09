// Ops that give the same elements, in the same order, another shape.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

inline void describe_data(Schema& s, TypeVar t, std::string_view input, std::string_view output) {
  s.input(input, t);
  s.output(output, t);
}

inline void keep_contents(InferContext& ctx) {
  if (const std::optional<Contents> contents = ctx.contents(0)) ctx.set_contents(0, *contents);
}

struct Identity final {
  static constexpr std::string_view name = "Identity";

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    const TypeVar t = with_newer_types(movable_types(s), 19);
    s.input("input", t).in_any_container();
    s.output("output", t).in_any_container();
  }

  Status upgrade(const SourceNode& written, Builder& b) {
    if (!b.has_input(0) || b.input(0).is_tensor()) return {};
    const int opset = b.input(0).container == Container::sequence ? 14 : 16;
    return written.opset < opset ? invalid("its input is {}, which needs opset {}", b.input(0), opset)
                                 : Status();
  }

  Status infer(InferContext& ctx) const {
    if (const Tensor* constant = ctx.constant(0)) ctx.set_constant(0, *constant);
    ctx.set_type(0, ctx.input(0));
    return {};
  }

  void infer_contents(InferContext& ctx) const { keep_contents(ctx); }
};

struct Reshape final {
  static constexpr std::string_view name = "Reshape";
  enum Input : std::uint8_t { data, shape };

  bool allowzero = false;  ///< If not, a 0 in the shape copies the input's size on that axis.

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    describe_data(s, with_newer_types(s.type(floats).since(5, classic).since(13, bf16), 19), "data",
                  "reshaped");
    s.input("shape", i64).attribute_before(5);
    s.attribute("allowzero", allowzero).since(14);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, shape, 1));
    const std::optional<Dims> target = ctx.dims(shape);
    if (!target) return {};

    const Type& x = ctx.input(data);
    Dims result = *target;
    std::optional<std::int64_t> rest_axis;
    for (std::int64_t axis = 0; axis < result.size(); ++axis) {
      if (result[axis] != -1) {
        OPKIT_TRY_ASSIGN(result[axis], size_on_axis(ctx, *target, axis));
      } else if (std::exchange(rest_axis, axis)) {
        return invalid("the shape {} has more than one -1", *target);
      }
    }
    if (!x.has_rank) {
      if (rest_axis) result[*rest_axis] = Dim::invalid();
      return ctx.set_shape(0, result);
    }

    if (rest_axis) {
      OPKIT_TRY_ASSIGN(result[*rest_axis], rest(ctx, *target, result));
    } else {
      if (to_ints(result) && !product(result).is_valid()) return mismatch(x, *target);
      OPKIT_TRY(ctx.require(equals(x.size(), product(result)), misfit, x, *target));
    }
    return ctx.set_shape(0, result);
  }

  void infer_contents(InferContext& ctx) const { keep_contents(ctx); }

 private:
  static constexpr std::string_view misfit = "{} cannot take the shape {}";

  static Status mismatch(const Type& x, const Dims& target) { return invalid(misfit, x, target); }
  bool copies(Dim entry) const { return entry == 0 && !allowzero; }

  Result<Dim> size_on_axis(InferContext& ctx, const Dims& target, std::int64_t axis) const {
    const Type& x = ctx.input(data);
    const Dim entry = target[axis];
    if (copies(entry)) {
      if (!x.has_rank) return Dim::invalid();
      if (axis >= x.rank()) return mismatch(x, target);
      return x.dims[axis];
    }
    if (entry.is_known() && entry.value() < 0) return mismatch(x, target);
    if (axis < x.rank() && entry == x.dims[axis]) return entry;
    // A computed entry could be one of the special values.
    return ctx.assume(at_least(entry, allowzero ? 0 : 1)) ? entry : Dim::invalid();
  }

  /// What the -1 stands for. Copied axes are left out on both sides, so that they may be empty.
  Result<Dim> rest(InferContext& ctx, const Dims& target, const Dims& result) const {
    const Type& x = ctx.input(data);
    Dim elements = 1;
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
      if (axis >= target.size() || !copies(target[axis])) elements *= x.dims[axis];
    }
    Dim others = 1;
    for (std::int64_t axis = 0; axis < target.size(); ++axis) {
      if (target[axis] != -1 && !copies(target[axis])) others *= result[axis];
    }
    if (others == 0) return mismatch(x, target);
    OPKIT_TRY(ctx.require(equals(modulo(elements, others), 0), misfit, x, target));
    return floor_divide(elements, others);
  }
};

/// Folds the axes before `axis` into rows and the rest into columns.
struct Flatten final {
  static constexpr std::string_view name = "Flatten";
  std::int64_t axis = 1;

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    describe_data(s, with_newer_types(s.type(floats).since(9, classic).since(13, bf16), 21), "input", "output");
    s.attribute("axis", axis);
  }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(0);
    if (!x.has_rank) return ctx.set_shape(0, ctx.fresh_dims(2));
    OPKIT_TRY_ASSIGN(const std::int64_t cut, resolve_boundary(axis, x.rank()));
    return ctx.set_shape(0, {product(x.dims.first(cut)), product(x.dims.from(cut))});
  }

  void infer_contents(InferContext& ctx) const { keep_contents(ctx); }
};

struct Squeeze final {
  static constexpr std::string_view name = "Squeeze";
  enum Input : std::uint8_t { data, axes };

  void describe(Schema& s) {
    describe_data(s, with_newer_types(movable_types(s), 21), "data", "squeezed");
    s.input("axes", i64).optional().attribute_before(13);
  }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(data);
    const std::optional<Dims> listed = ctx.dims(axes);
    if (!ctx.has_input(axes) || (listed && listed->empty())) return squeeze_all(ctx);
    if (!listed) return {};
    const std::optional<Ints> known = to_ints(*listed);
    if (!known) return ctx.set_shape(0, ctx.fresh_dims(x.rank() - listed->size()));

    OPKIT_TRY_ASSIGN(const Ints dropped, resolve_axes(*known, x.rank()));
    Dims result;
    for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
      if (dropped.contains(axis)) {
        OPKIT_TRY(ctx.require(equals(x.dims[axis], 1), "axis {} of {} is not of size 1", axis, x));
      } else {
        result.push_back(x.dims[axis]);
      }
    }
    return ctx.set_shape(0, result);
  }

  void infer_contents(InferContext& ctx) const { keep_contents(ctx); }

 private:
  static Status squeeze_all(InferContext& ctx) {
    Dims result;
    for (const Dim dim : ctx.input(data).dims) {
      const std::optional<bool> is_one = decide(equals(dim, 1));
      if (!is_one) return {};  // then even the rank depends on it
      if (!*is_one) result.push_back(dim);
    }
    return ctx.set_shape(0, result);
  }
};

struct Unsqueeze final {
  static constexpr std::string_view name = "Unsqueeze";
  enum Input : std::uint8_t { data, axes };

  void describe(Schema& s) {
    describe_data(s, with_newer_types(movable_types(s), 21), "data", "expanded");
    s.input("axes", i64).attribute_before(13);
  }

  Status infer(InferContext& ctx) const {
    const std::optional<Dims> listed = ctx.dims(axes);
    if (!listed) return {};
    const std::int64_t rank = ctx.input(data).rank() + listed->size();
    const std::optional<Ints> known = to_ints(*listed);
    if (!known) return ctx.set_shape(0, ctx.fresh_dims(rank));

    OPKIT_TRY_ASSIGN(const Ints added, resolve_axes(*known, rank));
    Dims result;
    const Dim* kept = ctx.input(data).dims.begin();
    for (std::int64_t axis = 0; axis < rank; ++axis) result.push_back(added.contains(axis) ? 1 : *kept++);
    return ctx.set_shape(0, result);
  }

  void infer_contents(InferContext& ctx) const { keep_contents(ctx); }
};

using reshapes = registry<Identity, Reshape, Flatten, Squeeze, Unsqueeze>;

}  // namespace opkit::ops
