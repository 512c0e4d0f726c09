// Kernels of the pools.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstring>

#include "opkit/cpu/reference/window.hpp"
#include "opkit/kernels/reference/pool.hpp"
#include "opkit/ops/pool.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct PoolKernel {
  template <ops::Pooling Op>
  static Result<kernels::PlainPool> prepare(const Op& op, PrepareContext& ctx) {
    const Tensor& x = ctx.input(0);
    Dims shape = to_dims(x.shape);
    if constexpr (std::derived_from<Op, ops::GlobalPool>) {
      // One long axis serves for any number of them.
      const ops::ImageShape image = ops::ImageShape::of(shape, op.layout);
      shape = ops::ImageShape{image.batch, image.channels, {product(image.spatial)}}.in(op.layout);
    }
    kernels::PlainPool pool{.channels = channels_of(x, op.layout)};
    OPKIT_TRY_ASSIGN(pool.window, plain_window(op.axes(shape), op.layout, x));
    if constexpr (requires { op.p; }) pool.p = op.p;
    if constexpr (requires { op.count_include_pad; }) pool.counts_padding = op.count_include_pad;
    if constexpr (requires { op.storage_order; }) pool.column_major_index = op.storage_order;
    return pool;
  }
};

struct MaxPoolKernel : PoolKernel {
  using Ops = registry<ops::MaxPool, ops::GlobalMaxPool>;
  using Types = Elements<float, double, std::int8_t, std::uint8_t>;
  static constexpr std::string_view name = "max_pool";
  static constexpr InputTypes types{Types::set};

  static void run(const kernels::PlainPool& pool, RunContext& ctx) {
    Types::select(ctx.input(0).dtype, [&]<class T>() {
      kernels::plain_max_pool(pool, ctx.in<T>(0), ctx.out<T>(0), ctx.out<std::int64_t>(1));
    });
  }
};

struct AveragePoolKernel : PoolKernel {
  using Ops = registry<ops::AveragePool, ops::GlobalAveragePool>;
  static constexpr std::string_view name = "average_pool";
  static constexpr InputTypes types{f32 | f64};

  static void run(const kernels::PlainPool& pool, RunContext& ctx) {
    Elements<float, double>::select(
        ctx.input(0).dtype, [&]<class T>() { kernels::plain_average_pool(pool, ctx.in<T>(0), ctx.out<T>(0)); });
  }
};

struct LpPoolKernel : PoolKernel {
  using Ops = registry<ops::LpPool, ops::GlobalLpPool>;
  static constexpr std::string_view name = "lp_pool";
  static constexpr InputTypes types{f32 | f64};

  static void run(const kernels::PlainPool& pool, RunContext& ctx) {
    Elements<float, double>::select(
        ctx.input(0).dtype, [&]<class T>() { kernels::plain_lp_pool(pool, ctx.in<T>(0), ctx.out<T>(0)); });
  }
};

/// The indices count the cells of whatever shape was pooled. That is the output's, except where `output_shape`
/// enlarges the smallest one, as in the specification's example. Pooling the result must give the input back,
/// which tells the two apart: only in the right shape does each index lie in its own window.
struct MaxUnpoolKernel {
  using Ops = registry<ops::MaxUnpool>;
  static constexpr std::string_view name = "max_unpool";

  struct Params {
    SmallVector<kernels::ImageAxis> axes;  ///< The batch and the channels too.
    Ints smallest_shape;
  };

  static Result<Params> prepare(const ops::MaxUnpool& op, PrepareContext& ctx) {
    const Dims x = to_dims(ctx.input(0).shape);
    const std::optional<Ints> smallest = to_ints(op.unpooled(x));
    if (!smallest || !checked_element_count(*smallest))
      return invalid("it unpools to the shape {}", op.unpooled(x));
    Params params{image_axes(op.axes(x)).span(), *smallest};
    params.axes.insert(0, {});
    params.axes.insert(ops::channel_axis(op.layout, x.size()), {});
    return params;
  }

  static Status run(const Params& params, RunContext& ctx) {
    const Tensor& result = ctx.output(0);
    const Tensor& positions = ctx.input(ops::MaxUnpool::I);
    const bool is_enlarged = params.smallest_shape != result.shape &&
                             !lie_in_windows(params, positions, result.shape) &&
                             lie_in_windows(params, positions, params.smallest_shape);
    const std::int64_t width = size_of(result.dtype);
    std::fill_n(ctx.out<std::byte>(0), result.bytes(), std::byte{0});
    for (std::int64_t k = 0, size = positions.size(); k < size; ++k) {
      const std::int64_t index = positions.as<std::int64_t>()[k];
      const std::optional<std::int64_t> cell =
          relocate(index, is_enlarged ? params.smallest_shape : result.shape, result.shape);
      if (!cell) return invalid("index {} is out of range for {}", index, result);
      std::memcpy(ctx.out<std::byte>(0) + *cell * width, ctx.in<std::byte>(0) + k * width, to_size(width));
    }
    return {};
  }

 private:
  static bool lie_in_windows(const Params& params, const Tensor& positions, const Ints& shape) {
    for (std::int64_t k = 0, size = positions.size(); k < size; ++k) {
      std::int64_t index = positions.as<std::int64_t>()[k];
      if (index < 0 || index >= element_count(shape)) return false;
      for (std::int64_t axis = shape.size() - 1, window = k; axis >= 0; --axis) {
        const std::int64_t tap =
            index % shape[axis] - params.axes[axis].position(window % positions.shape[axis]);
        if (tap < 0 || tap >= params.axes[axis].kernel) return false;
        index /= shape[axis];
        window /= positions.shape[axis];
      }
    }
    return true;
  }

  /// The index of the same coordinates in another shape.
  static std::optional<std::int64_t> relocate(std::int64_t index, const Ints& from, const Ints& to) {
    if (index < 0 || index >= element_count(from)) return std::nullopt;
    std::int64_t cell = 0;
    for (std::int64_t axis = from.size() - 1, pitch = 1; axis >= 0; pitch *= to[axis--]) {
      if (index % from[axis] >= to[axis]) return std::nullopt;
      cell += index % from[axis] * pitch;
      index /= from[axis];
    }
    return cell;
  }
};

using pool_kernels = backend<MaxPoolKernel, AveragePoolKernel, LpPoolKernel, MaxUnpoolKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
