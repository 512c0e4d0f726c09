// Pooling, over a sliding window or over the whole image.
#pragma once

#include <concepts>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/rules/sizes.hpp"
#include "opkit/ops/rules/window.hpp"

namespace opkit::ops {
namespace detail {

inline TypeRow& describe_pooled(Schema& s) {
  TypeRow& t = float_types(s, 22);
  s.input("X", t);
  s.output("Y", t);
  return t;
}

inline void describe_order(Schema& s, std::int64_t& p) {
  s.legacy_attribute("p").until(2);
  s.attribute("p", p).since(2);
}

/// At opset 1, the order of the norm was a float.
inline Status upgrade_order(const SourceNode& written, std::int64_t& p) {
  const Attribute* order = written.attribute("p");
  if (order == nullptr) return {};
  p = order->kind == Attribute::Kind::real ? truncate_to_integer(order->real) : order->integer;
  if (order->kind != Attribute::Kind::real || static_cast<float>(p) == order->real) return {};
  return unsupported("attribute p is {}, expected a whole number", order->real);
}

}  // namespace detail

struct SlidingPool : Window {
  using Window::check_lists;

  bool ceil_mode = false;

  /// For a shape that the rule has accepted.
  WindowAxes axes(Span<Dim> x) const { return slide(x, {}, ceil_mode); }

  Status infer(InferContext& ctx) const {
    if (kernel_shape.empty()) return invalid("attribute kernel_shape is missing");
    OPKIT_TRY(expect_rank(ctx, 0, kernel_shape.size() + 2));
    OPKIT_TRY(check_lists(kernel_shape.size()));
    const Type& x = ctx.input(0);
    return set_image(ctx, x.dim(channel_axis(layout, x.rank())), axes(x.dims), 0);
  }

 protected:
  void describe_window(Schema& s, int ceil_mode_opset, int dilations_opset, OpsetRange kernel_required = {}) {
    s.attribute("kernel_shape", kernel_shape).required(kernel_required);
    describe_steps(s);
    describe_auto_pad(s);
    s.attribute("ceil_mode", ceil_mode).since(ceil_mode_opset);
    s.attribute("dilations", dilations).since(dilations_opset);
  }
};

struct GlobalPool {
  Layout layout = Layout::channels_first;

  /// One window that covers the image.
  WindowAxes axes(Span<Dim> x) const {
    WindowAxes whole;
    for (const Dim size : ImageShape::of(x, layout).spatial)
      whole.push_back({.input = size, .output = 1, .kernel = size});
    return whole;
  }

  void describe(Schema& s) { detail::describe_pooled(s); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank_at_least(ctx, 0, 2));
    ImageShape image = ImageShape::of(ctx.input(0).dims, layout);
    image.spatial = Dims(image.spatial.size(), 1);
    return ctx.set_shape(0, image.in(layout));
  }
};

/// A family for visitors. Each has `layout` and `axes(x)`.
template <class T>
concept Pooling = std::derived_from<T, SlidingPool> || std::derived_from<T, GlobalPool>;

/// Padding never wins. Output 1 holds the position of each maximum in the flattened input.
struct MaxPool final : SlidingPool {
  static constexpr std::string_view name = "MaxPool";
  bool storage_order = false;  ///< If set, positions count the spatial axes in column-major order.

  void describe(Schema& s) {
    detail::describe_pooled(s).since(12, i8 | u8);
    s.output("Indices", i64).optional().since(8);
    describe_window(s, 10, 10);
    s.attribute("storage_order", storage_order).since(8);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(SlidingPool::infer(ctx));
    if (!ctx.has_output(1)) return {};
    ImageShape image = ImageShape::of(ctx.input(0).dims, layout);
    image.spatial = output_sizes(axes(ctx.input(0).dims));
    return ctx.set_shape(1, image.in(layout));
  }
};

struct AveragePool final : SlidingPool {
  static constexpr std::string_view name = "AveragePool";
  bool count_include_pad = false;  ///< Cells beyond the padding, which `ceil_mode` may reach, never count.

  void describe(Schema& s) {
    detail::describe_pooled(s);
    describe_window(s, 10, 19);
    s.attribute("count_include_pad", count_include_pad).since(7);
  }
};

struct LpPool final : SlidingPool {
  static constexpr std::string_view name = "LpPool";
  std::int64_t p = 2;

  void describe(Schema& s) {
    detail::describe_pooled(s);
    describe_window(s, 18, 18, {.since = 2});
    detail::describe_order(s, p);
  }

  Status upgrade(const SourceNode& written, Builder& /*builder*/) { return detail::upgrade_order(written, p); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_at_least("p", p, 1));
    return SlidingPool::infer(ctx);
  }
};

struct GlobalMaxPool final : GlobalPool {
  static constexpr std::string_view name = "GlobalMaxPool";
};

struct GlobalAveragePool final : GlobalPool {
  static constexpr std::string_view name = "GlobalAveragePool";
};

struct GlobalLpPool final : GlobalPool {
  static constexpr std::string_view name = "GlobalLpPool";
  std::int64_t p = 2;

  void describe(Schema& s) {
    GlobalPool::describe(s);
    detail::describe_order(s, p);
  }

  Status upgrade(const SourceNode& written, Builder& /*builder*/) { return detail::upgrade_order(written, p); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_at_least("p", p, 1));
    return GlobalPool::infer(ctx);
  }
};

/// Puts each element where MaxPool found it, among zeros.
struct MaxUnpool final : Window {
  static constexpr std::string_view name = "MaxUnpool";
  enum Input : std::uint8_t { X, I, output_shape };

  void describe(Schema& s) {
    s.since(9);
    const TypeVar t = float_types(s, 22);
    s.input("X", t);
    s.input("I", i64);
    s.input("output_shape", i64).optional();
    s.output("output", t);
    s.attribute("kernel_shape", kernel_shape).required();
    describe_steps(s);
  }

  /// As for a transposed convolution, and regardless of `output_shape`.
  WindowAxes axes(Span<Dim> x) const {
    WindowAxes result = stated_axes(x, {});
    for (WindowAxis& axis : result) axis.output = axis.reach() - axis.pad_before - axis.pad_after;
    return result;
  }

  /// The smallest shape that pools to `x`.
  Dims unpooled(Span<Dim> x) const {
    return ImageShape{x[0], x[channel_axis(layout, x.size())], output_sizes(axes(x))}.in(layout);
  }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(X);
    if (kernel_shape.empty()) return invalid("attribute kernel_shape is missing");
    OPKIT_TRY(expect_rank(ctx, X, kernel_shape.size() + 2));
    OPKIT_TRY(check_lists(kernel_shape.size()));
    OPKIT_TRY(expect_shape(ctx, I, x.dims));
    if (!ctx.has_input(output_shape)) return ctx.set_shape(0, unpooled(x.dims));
    OPKIT_TRY(expect_shape(ctx, output_shape, {x.rank()}));
    const std::optional<Dims> stated = ctx.dims(output_shape);
    return ctx.set_shape(0, stated ? *stated : ctx.fresh_dims(x.rank()));
  }
};

using pools = registry<MaxPool, AveragePool, LpPool, GlobalMaxPool, GlobalAveragePool, GlobalLpPool, MaxUnpool>;

}  // namespace opkit::ops
