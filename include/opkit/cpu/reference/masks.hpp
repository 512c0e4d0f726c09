// Kernels of Trilu, EyeLike and OneHot.
#pragma once

#include <algorithm>
#include <cstring>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/copy.hpp"
#include "opkit/ops/masks.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct TriluKernel {
  using Ops = registry<ops::Trilu>;
  static constexpr std::string_view name = "trilu";
  static constexpr InputTypes types{whole_byte_types};

  static void run(const ops::Trilu& op, RunContext& ctx) {
    const Tensor& x = ctx.input(0);
    const std::int64_t rows = x.shape[x.rank() - 2];
    const std::int64_t columns = x.shape.back();
    const std::int64_t bytes = size_of(x.dtype);
    const std::int64_t diagonal = ctx.has_input(1) ? std::clamp(*ctx.in<std::int64_t>(1), -rows, columns) : 0;

    std::byte* y = ctx.out<std::byte>(0);
    std::memset(y, 0, to_size(x.bytes()));
    for (std::int64_t line = 0, lines = x.size() / columns; line < lines; ++line) {
      const std::int64_t cut =
          std::clamp<std::int64_t>(line % rows + diagonal + (op.upper ? 0 : 1), 0, columns);
      const std::int64_t start = (line * columns + (op.upper ? cut : 0)) * bytes;
      std::memcpy(y + start, x.as<std::byte>() + start, to_size((op.upper ? columns - cut : cut) * bytes));
    }
  }
};

struct EyeLikeKernel {
  using Ops = registry<ops::EyeLike>;
  static constexpr std::string_view name = "eye";

  static void run(const ops::EyeLike& op, RunContext& ctx) {
    const Tensor& y = ctx.output(0);
    const std::int64_t columns = y.shape[1];
    const std::int64_t diagonal = std::clamp(op.k, -y.shape[0], columns);
    std::memset(ctx.out<std::byte>(0), 0, to_size(y.bytes()));
    for (std::int64_t row = std::max<std::int64_t>(-diagonal, 0); row < y.shape[0] && row + diagonal < columns;
         ++row)
      write_real(y.dtype, ctx.out<std::byte>(0), row * columns + row + diagonal, 1);
  }
};

struct OneHotKernel {
  using Ops = registry<ops::OneHot>;
  static constexpr std::string_view name = "one_hot";
  static constexpr InputTypes types{numbers, numbers, whole_byte_types};

  static void run(const ops::OneHot& op, RunContext& ctx) {
    const Tensor& chosen = ctx.input(ops::OneHot::indices);
    const Tensor& y = ctx.output(0);
    const std::int64_t axis = ops::wrap_axis(op.axis, y.rank());
    const std::int64_t depth = y.shape[axis];
    const std::int64_t inner = element_count(y.shape.from(axis + 1));
    const std::int64_t bytes = size_of(y.dtype);
    const std::byte* off = ctx.in<std::byte>(ops::OneHot::values);

    kernels::fill_with(ctx.out<std::byte>(0), y.bytes(), off, bytes);
    for (std::int64_t k = 0, size = chosen.size(); k < size; ++k) {
      const std::int64_t index =
          is_float(chosen.dtype) ? truncate_to_integer(read_real(chosen, k)) : read_integer(chosen, k);
      if (index < (chosen.dtype == u64 ? 0 : -depth) || index >= depth) continue;
      const std::int64_t place = (k / inner * depth + ops::wrap_axis(index, depth)) * inner + k % inner;
      std::memcpy(ctx.out<std::byte>(0) + place * bytes, off + bytes, to_size(bytes));
    }
  }
};

using mask_kernels = backend<TriluKernel, EyeLikeKernel, OneHotKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
