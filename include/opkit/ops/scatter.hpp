// Ops that copy a tensor and then write into it at indices which are data.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/indexing.hpp"
#include "opkit/ops/rules/sizes.hpp"

namespace opkit::ops {

/// How an update meets the element that is there. Updates apply in order, so with `none` the last one stays.
/// `max` and `min` date from opset 18, but PyTorch writes them at 16.
enum class ScatterReduction : std::uint8_t { none, add, mul, max, min };
inline constexpr std::array<std::string_view, 5> scatter_reductions{"none", "add", "mul", "max", "min"};

inline void describe_scattering(Schema& s, DTypeSet index_types) {
  const TypeVar t = movable_types(s);
  s.input("data", t);
  s.input("indices", index_types);
  s.input("updates", t);
  s.output("output", t);
}

struct ScatterElements final {
  static constexpr std::string_view name = "ScatterElements";
  enum Input : std::uint8_t { data, indices, updates };
  using Reduction = ScatterReduction;

  std::int64_t axis = 0;
  Reduction reduction = Reduction::none;

  void describe(Schema& s) {
    s.since(11);
    describe_scattering(s, i32 | i64);
    s.attribute("axis", axis);
    s.choice("reduction", reduction, scatter_reductions).since(16);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_element_indices(ctx, axis));
    OPKIT_TRY(expect_shape(ctx, updates, ctx.input(indices).dims));
    // No kernel would look at the indices, since there is nothing to compute.
    if (ctx.input(data).size() == 0 && provably_different(ctx.input(indices).size(), 0))
      return invalid("it has indices into {}, which is empty", ctx.input(data));
    return ctx.set_shape_like(0, ctx.input(data));
  }
};

/// What `ScatterElements` was called before opset 11.
struct Scatter final {
  static constexpr std::string_view name = "Scatter";
  using Parts = registry<ScatterElements>;

  std::int64_t axis = 0;

  void describe(Schema& s) {
    s.since(9);
    s.until(11);
    describe_scattering(s, i32 | i64);
    s.attribute("axis", axis);
  }

  Status infer(InferContext& ctx) const { return ScatterElements{axis}.infer(ctx); }
  Status decompose(Builder& b) const { return b.replace(b.add(ScatterElements{axis}, b.inputs)); }
};

struct ScatterND final {
  static constexpr std::string_view name = "ScatterND";
  enum Input : std::uint8_t { data, indices, updates };
  using Reduction = ScatterReduction;

  Reduction reduction = Reduction::none;

  void describe(Schema& s) {
    s.since(11);
    s.handles_unknown_rank = true;
    describe_scattering(s, i64);
    s.choice("reduction", reduction, scatter_reductions).since(16);
  }

  Status infer(InferContext& ctx) const {
    if (ctx.input(data).has_rank && ctx.input(indices).has_rank && ctx.input(updates).has_rank) {
      OPKIT_TRY_ASSIGN(const std::optional<Dims> shape, picked_slices(ctx, 0));
      if (shape) OPKIT_TRY(expect_shape(ctx, updates, *shape));
    }
    return ctx.set_shape_like(0, ctx.input(data));
  }
};

/// Writes consecutive steps into a cache of keys or values, from a place of its own for each batch entry.
struct TensorScatter final {
  static constexpr std::string_view name = "TensorScatter";
  enum Input : std::uint8_t { past_cache, update, write_indices };

  enum class Mode : std::uint8_t { linear, circular };
  static constexpr std::array<std::string_view, 2> modes{"linear", "circular"};

  std::int64_t axis = -2;
  Mode mode = Mode::linear;

  void describe(Schema& s) {
    s.since(24);
    const TypeVar t = s.type(DTypeSet::every() - (i2 | u2));
    s.input("past_cache", t);
    s.input("update", t);
    s.input("write_indices", i64).optional();
    s.output("present_cache", t);
    s.attribute("axis", axis);
    s.choice("mode", mode, modes);
  }

  Status infer(InferContext& ctx) const {
    const Dims& cache = ctx.input(past_cache).dims;
    OPKIT_TRY_ASSIGN(const std::int64_t time, resolve_axis(axis, cache.size()));
    if (time == 0) return invalid("axis {} is the batch axis", axis);
    OPKIT_TRY(expect_rank(ctx, update, cache.size()));
    Dims shape = cache;
    shape[time] = ctx.input(update).dims[time];
    OPKIT_TRY(expect_shape(ctx, update, shape));
    OPKIT_TRY(ctx.require(at_most(shape[time], cache[time]), "{} steps do not fit a cache of {}", shape[time],
                          cache[time]));
    OPKIT_TRY(expect_shape(ctx, write_indices, {cache[0]}));
    return ctx.set_shape(0, cache);
  }
};

using scatters = registry<Scatter, ScatterElements, ScatterND, TensorScatter>;

}  // namespace opkit::ops
