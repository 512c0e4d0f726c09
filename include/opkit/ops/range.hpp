// Range: numbers from a start up to a limit, a step apart.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/rules/scalar_math.hpp"

namespace opkit::ops {

struct Range final {
  static constexpr std::string_view name = "Range";
  enum Input : std::uint8_t { start, limit, delta };

  /// The least precision for 16-bit floats. Each element is in fact rounded only once.
  DType stash_type = f32;

  void describe(Schema& s) {
    s.since(11);
    s.handles_unknown_rank = true;
    const TypeVar t = s.type(f32 | f64 | i16 | i32 | i64).since(27, f16 | bf16);
    s.input("start", t);
    s.input("limit", t);
    s.input("delta", t);
    s.output("output", t);
    s.attribute("stash_type", stash_type).since(27);
  }

  Status infer(InferContext& ctx) const {
    for (const Input k : {start, limit, delta}) OPKIT_TRY(expect_one_element(ctx, k));
    const Scalar from = element(ctx, start);
    const Scalar to = element(ctx, limit);
    const Scalar step = element(ctx, delta);
    if (step.real() == 0.0) return invalid("its delta is 0");

    if (!is_float(ctx.input(start).dtype))
      return ctx.set_shape(0, {integer_count(from.integer(), to.integer(), step.integer())});
    if (from.real() && to.real() && step.real())
      return ctx.set_shape(0, {real_count(*from.real(), *to.real(), *step.real())});
    return ctx.set_shape(0, {fractional_count(ctx, from, to, step)});
  }

  void infer_contents(InferContext& ctx) const {
    if (is_float(ctx.input(start).dtype)) return;
    Contents contents;
    for (Dim next = element(ctx, start).integer(); contents.size() < ctx.output(0).dims[0].value();
         next += element(ctx, delta).integer())
      contents.push_back(next);
    ctx.set_contents(0, contents);
  }

 private:
  static Scalar element(const NodeView& node, Input k) {
    const std::optional<Contents> contents = node.contents(k);
    return contents ? contents->front() : Scalar();
  }

  static Dim integer_count(Dim from, Dim to, Dim step) {
    if (!from.is_known() || !to.is_known() || !step.is_known()) return max(ceil_divide(to - from, step), 0);
    const bool rises = step.value() > 0;
    if (rises ? to.value() <= from.value() : to.value() >= from.value()) return 0;
    // The distance between two int64s may need all 64 bits.
    const auto distance = [&](Dim a, Dim b) {
      const std::uint64_t difference =
          static_cast<std::uint64_t>(b.value()) - static_cast<std::uint64_t>(a.value());
      return rises ? difference : -difference;
    };
    return opkit::ceil_divide<std::uint64_t>(distance(from, to), distance(0, step));
  }

  static Dim real_count(double from, double to, double step) {
    const double steps = (to - from) / step;
    const std::int64_t whole = truncate_to_integer(steps);
    return max(Dim(whole) + (static_cast<double>(whole) < steps ? 1 : 0), 0);
  }

  /// Symbolic floats have a count only if the distance is exact. Any step is a whole multiple of a power of
  /// two.
  static Dim fractional_count(InferContext& ctx, Scalar from, Scalar to, Scalar step) {
    constexpr std::int64_t finest_step = std::int64_t{1} << 32;
    const Fraction distance = Fraction::of(ScalarMath(ctx, ctx.input(start).dtype).subtract(to, from));
    const Fraction stride = Fraction::of(step, finest_step);
    return integer_count(0, distance.numerator * stride.denominator, stride.numerator * distance.denominator);
  }
};

}  // namespace opkit::ops
