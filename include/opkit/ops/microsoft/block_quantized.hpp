// ONNX Runtime's ops on weights of 2, 4 or 8 bits, which have a scale for each block of them.
#pragma once

#include "opkit/ops/gather.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/rules/delegate.hpp"
#include "opkit/ops/rules/sizes.hpp"

namespace opkit::ops::microsoft {

/// The type of the levels that are packed into bytes, lowest bits first.
inline Result<DType> packed_level(std::int64_t bits) {
  if (bits != 2 && bits != 4 && bits != 8) return invalid("attribute bits is {}, expected 2, 4 or 8", bits);
  return bits == 2 ? u2 : bits == 4 ? u4 : u8;
}

inline Status check_block_size(std::int64_t size) {
  const bool is_valid = size >= 16 && size <= INT32_MAX && (size & (size - 1)) == 0;
  return is_valid ? Status() : invalid("attribute block_size is {}, expected a power of two from 16 on", size);
}

/// `A @ B + bias`, where each of B's N columns is stored as whole blocks. The default zero point is the middle
/// level.
struct MatMulNBits final {
  static constexpr Domain domain = microsoft_domain;
  static constexpr std::string_view name = "MatMulNBits";
  enum Input : std::uint8_t { A, B, scales, zero_points, g_idx, bias };

  std::int64_t K = 0;
  std::int64_t N = 0;
  std::int64_t bits = 4;
  std::int64_t block_size = 0;
  std::int64_t accuracy_level = 0;  ///< How much precision a kernel may give up.
  std::int64_t weight_prepacked = 0;

  void describe(Schema& s) {
    s.handles_unknown_rank = true;  // the weights are checked before they are packed
    const TypeVar real = s.type(f16 | bf16 | f32);
    s.input("A", real);
    s.input("B", u8);
    s.input("scales", real);
    s.input("zero_points", u8 | f16 | bf16 | f32).optional();
    s.input("g_idx", i32).optional();
    s.input("bias", real).optional();
    s.output("Y", real);
    s.attribute("K", K).required();
    s.attribute("N", N).required();
    s.attribute("bits", bits);
    s.attribute("block_size", block_size).required();
    s.attribute("accuracy_level", accuracy_level);
    s.attribute("weight_prepacked", weight_prepacked);
  }

  /// In one column.
  std::int64_t block_count() const { return ceil_divide(K, block_size); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(packed_level(bits).status());
    OPKIT_TRY(check_block_size(block_size));
    if (K < 1 || N < 1 || !checked_element_count({K, N}) || N > INT32_MAX)
      return invalid("attributes K and N are {} and {}, expected the sizes of a matrix", K, N);
    if (weight_prepacked != 0) return unsupported("its weights are packed for a GPU");
    OPKIT_TRY(check_weights(ctx));
    OPKIT_TRY(expect_shape(ctx, bias, {N}));
    OPKIT_TRY(expect_rank_at_least(ctx, A, 1));
    if (!ctx.input(A).has_rank) return {};
    Dims shape = ctx.input(A).dims;
    OPKIT_TRY(ctx.match(shape.back(), K, "the last size of input 0").status());
    shape.back() = N;
    return ctx.set_shape(0, shape);
  }

  Dim multiply_adds(const NodeView& node) const { return matmul_multiply_adds(node); }

 private:
  /// Older files have these inputs flat, so only their sizes count.
  Status check_weights(InferContext& ctx) const {
    const auto expect_size = [&](Input k, Dim per_column) {
      if (!ctx.has_input(k)) return Status();
      return ctx.require(equals(ctx.input(k).size(), per_column * N),
                         "input {} is {}, expected {} elements for each of {} columns", std::int64_t{k},
                         ctx.input(k), per_column, N);
    };
    const bool packs_zero_points = ctx.has_input(zero_points) && ctx.input(zero_points).dtype == u8;
    OPKIT_TRY(expect_size(B, block_count() * block_size * bits / 8));
    OPKIT_TRY(expect_size(scales, block_count()));
    OPKIT_TRY(
        expect_size(zero_points, packs_zero_points ? ceil_divide(block_count() * bits, 8) : block_count()));
    if (!ctx.has_input(g_idx)) return {};
    return ctx.require(at_least(ctx.input(g_idx).size(), K), "g_idx is {}, expected {} elements",
                       ctx.input(g_idx), K);
  }
};

/// Gather, then dequantization of what was gathered. An index that is out of range gives zeros.
struct GatherBlockQuantized final {
  static constexpr Domain domain = microsoft_domain;
  static constexpr std::string_view name = "GatherBlockQuantized";
  enum Input : std::uint8_t { data, indices, scales, zero_points };

  std::int64_t gather_axis = 0;
  std::int64_t quantize_axis = 1;
  std::int64_t block_size = 128;  ///< For float data, 0 stands for the whole axis.
  std::int64_t bits = 4;          ///< Of the levels that `u8` data and zero points hold along their last axis.

  void describe(Schema& s) {
    const TypeVar level = s.type(i4 | u4 | u8 | float8s | f4e2m1);
    const TypeVar real = s.type(f16 | bf16 | f32);
    s.input("data", level);
    s.input("indices", i32 | i64);
    s.input("scales", real);
    s.input("zero_points", level).optional();
    s.output("output", real);
    s.attribute("gather_axis", gather_axis);
    s.attribute("quantize_axis", quantize_axis);
    s.attribute("block_size", block_size);
    s.attribute("bits", bits);
  }

  /// The type of one level, in data that the rule has accepted.
  DType level(DType stored) const { return stored == u8 ? *packed_level(bits) : stored; }
  std::int64_t levels_per_element(DType stored) const { return stored == u8 ? 8 / bits : 1; }

  Status infer(InferContext& ctx) const {
    Value table{.type = ctx.input(data)};
    const DType stored = table.type.dtype;
    if (stored == u8) OPKIT_TRY(packed_level(bits).status());
    if (block_size != 0 || !is_float(stored)) OPKIT_TRY(check_block_size(block_size));
    OPKIT_TRY(expect_rank_at_least(ctx, data, 1));
    table.type.dims.back() *= levels_per_element(stored);
    OPKIT_TRY(check_parameters(ctx, table.type));
    return infer_like(ctx, Gather{.axis = gather_axis}, {&table, ctx.operand(indices)});
  }

 private:
  Status check_parameters(InferContext& ctx, const Type& table) const {
    OPKIT_TRY_ASSIGN(const std::int64_t blocked, resolve_axis(quantize_axis, table.rank()));
    OPKIT_TRY(expect_rank(ctx, scales, table.rank()));
    Dims grid = table.dims;
    for (std::int64_t axis = 0; axis < grid.size(); ++axis) {
      if (axis == blocked) grid[axis] = block_size > 0 ? ceil_divide(grid[axis], block_size) : 1;
      if (axis == blocked || !is_float(table.dtype)) continue;
      // Float data may share one scale along the other axes.
      const Dim given = ctx.input(scales).dim(axis);
      if (!provably_different(given, 1)) grid[axis] = given;
    }
    OPKIT_TRY(expect_shape(ctx, scales, grid));
    grid.back() = ceil_divide(grid.back(), levels_per_element(table.dtype));
    return expect_shape(ctx, zero_points, grid);
  }
};

using block_quantized_ops = registry<MatMulNBits, GatherBlockQuantized>;

}  // namespace opkit::ops::microsoft
