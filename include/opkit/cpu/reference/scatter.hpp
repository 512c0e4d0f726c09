// Kernels that copy a tensor and then write into it at indices which are data.
#pragma once

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "opkit/cpu/reference/indexing.hpp"
#include "opkit/kernels/reference/complex.hpp"
#include "opkit/ops/scatter.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// What the two scattering kernels share.
struct Scattering {
  using Ops = registry<ops::ScatterElements, ops::ScatterND>;

  struct Params {
    Picks picks;
    ops::ScatterReduction reduction;
  };

  static Result<Params> prepare(const ops::ScatterElements& op, PrepareContext& ctx) {
    return Params{Picks::elements(ctx, op.axis), op.reduction};
  }

  static Result<Params> prepare(const ops::ScatterND& op, PrepareContext& ctx) {
    return Params{Picks::slices(ctx, 0), op.reduction};
  }

 protected:
  static Status scatter(const Picks& picks, RunContext& ctx, Picks::Visitor update) {
    std::memcpy(ctx.out<std::byte>(0), ctx.in<std::byte>(0), to_size(ctx.input(0).bytes()));
    return picks.visit(ctx.input(1), update);
  }
};

struct ScatterKernel : Scattering {
  static constexpr std::string_view name = "scatter";
  static constexpr InputTypes types{whole_byte_types};

  static Status accepts(const auto& op, const NodeView&, const KernelOptions&) {
    return op.reduction == ops::ScatterReduction::none ? Status() : unsupported("it has a reduction");
  }

  static Status run(const Params& params, RunContext& ctx) {
    return scatter(params.picks, ctx, [&](std::int64_t first, Span<std::int64_t> offsets) {
      const std::int64_t element_bytes = size_of(ctx.input(0).dtype);
      kernels::with_fixed_size(params.picks.part_size() * element_bytes, [&](auto bytes) {
        const std::byte* update = ctx.in<std::byte>(2) + to_size(first) * bytes;
        std::byte* target = ctx.out<std::byte>(0);
        for (const std::int64_t offset : offsets) {
          std::memcpy(target + offset * element_bytes, update, bytes);
          update += bytes;
        }
      });
    });
  }
};

struct ReducingScatterKernel : Scattering {
  using Reduction = ops::ScatterReduction;
  using Ordered = Elements<float, double, std::int64_t, std::uint64_t, bool>;

  static constexpr std::string_view name = "scatter.reduce";
  static constexpr InputTypes types{Ordered::set | c64 | c128};

  static Status accepts(const auto& op, const NodeView& node, const KernelOptions&) {
    const bool compares = op.reduction == Reduction::max || op.reduction == Reduction::min;
    return compares && (c64 | c128).contains(node.input(0).dtype) ? unsupported("complex numbers have no order")
                                                                  : Status();
  }

  static Status run(const Params& params, RunContext& ctx) {
    return scatter(params.picks, ctx, [&](std::int64_t first, Span<std::int64_t> offsets) {
      const auto combine_all = [&]<class T>() {
        const std::int64_t size = params.picks.part_size();
        const T* update = ctx.in<T>(2) + first * size;
        T* target = ctx.out<T>(0);
        for (const std::int64_t offset : offsets) {
          for (T* old = target + offset; old != target + offset + size; ++old)
            *old = combine(params.reduction, *old, *update++);
        }
      };
      const DType dtype = ctx.input(0).dtype;
      if (dtype == c64) return combine_all.operator()<kernels::Complex<float>>();
      if (dtype == c128) return combine_all.operator()<kernels::Complex<double>>();
      return Ordered::select(dtype, combine_all);
    });
  }

 private:
  template <class T>
  static T combine(Reduction reduction, T old, T update) {
    if constexpr (std::is_arithmetic_v<T>) {
      if (reduction == Reduction::max) return std::max(old, update);
      if (reduction == Reduction::min) return std::min(old, update);
    }
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    const auto a = static_cast<Wrapping>(old);
    const auto b = static_cast<Wrapping>(update);
    const Wrapping result = reduction == Reduction::add ? a + b : a * b;
    return static_cast<T>(result);
  }
};

struct TensorScatterKernel {
  using Ops = registry<ops::TensorScatter>;
  static constexpr std::string_view name = "scatter.cache";
  static constexpr InputTypes types{whole_byte_types};

  static Status run(const ops::TensorScatter& op, RunContext& ctx) {
    const Tensor& cache = ctx.input(0);
    const std::int64_t axis = ops::wrap_axis(op.axis, cache.rank());
    const std::int64_t capacity = cache.shape[axis];
    const std::int64_t steps = ctx.input(1).shape[axis];
    const std::int64_t rows = element_count(cache.shape.between(1, axis));
    const std::int64_t step_bytes = byte_size(cache.dtype, element_count(cache.shape.from(axis + 1)));
    std::memcpy(ctx.out<std::byte>(0), cache.data, to_size(cache.bytes()));

    for (std::int64_t entry = 0; entry < cache.shape[0]; ++entry) {
      std::int64_t start = ctx.has_input(2) ? ctx.in<std::int64_t>(2)[entry] : 0;
      if (start < 0 || (op.mode == ops::TensorScatter::Mode::linear && start > capacity - steps))
        return invalid("{} steps from index {} do not fit a cache of {}", steps, start, capacity);
      start %= capacity;
      const std::byte* update = ctx.in<std::byte>(1) + entry * rows * steps * step_bytes;
      std::byte* target = ctx.out<std::byte>(0) + entry * rows * capacity * step_bytes;
      const auto write = [&](std::int64_t first, std::int64_t count, std::int64_t place) {
        kernels::copy_rows({rows, count * step_bytes, steps * step_bytes, capacity * step_bytes},
                           update + first * step_bytes, target + place * step_bytes);
      };
      const std::int64_t before_end = std::min(steps, capacity - start);
      write(0, before_end, start);
      write(before_end, steps - before_end, 0);
    }
    return {};
  }
};

using scatter_kernels = backend<ScatterKernel, ReducingScatterKernel, TensorScatterKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
