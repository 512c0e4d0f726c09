// The shapes of queries, keys and values, which every attention op checks in the same way.
#pragma once

#include <cstdint>

#include "opkit/ops/rules/sizes.hpp"

namespace opkit::ops {

/// A batch of sequences, in which each token has a vector for each head.
struct Heads {
  Dim batch;
  Dim count;
  Dim length;
  Dim size;

  Dims split() const { return {batch, count, length, size}; }
  Dims merged() const { return {batch, length, count * size}; }

  Heads with_count(Dim other) const { return {batch, other, length, size}; }
  Heads with_length(Dim other) const { return {batch, count, other, size}; }
  Heads with_size(Dim other) const { return {batch, count, length, other}; }
};

inline Status check_head_count(std::string_view attribute, std::int64_t count) {
  if (count >= 1 && count <= INT32_MAX) return {};
  return invalid("attribute {} is {}, expected a positive number of heads", attribute, count);
}

inline Result<Dim> head_size(InferContext& ctx, Dim width, std::int64_t count) {
  OPKIT_TRY(
      ctx.require(equals(modulo(width, count), 0), "a width of {} does not split into {} heads", width, count));
  return floor_divide(width, count);
}

/// Input `k` is split into heads already, or else merges as many as the attribute says.
inline Result<Heads> heads_of(InferContext& ctx, std::int64_t k, std::string_view attribute,
                              std::int64_t count) {
  const Type& x = ctx.input(k);
  if (x.rank() == 4) return Heads{x.dim(0), x.dim(1), x.dim(2), x.dim(3)};
  if (x.rank() != 3) return invalid("input {} is {}, expected rank 3 or 4", k, x);
  OPKIT_TRY(check_head_count(attribute, count));
  OPKIT_TRY_ASSIGN(const Dim size, head_size(ctx, x.dim(2), count));
  return Heads{x.dim(0), count, x.dim(1), size};
}

struct AttentionShape {
  Heads query;
  Heads key;
  Heads value;

  Heads result() const { return query.with_size(value.size); }
  Dims scores() const { return query.with_size(key.length).split(); }

  /// Groups of query heads may share a head of keys and values.
  Status check(InferContext& ctx) const {
    OPKIT_TRY(ctx.match(key.batch, query.batch, "the batch size of the keys").status());
    OPKIT_TRY(ctx.match(value.batch, query.batch, "the batch size of the values").status());
    OPKIT_TRY(ctx.match(key.size, query.size, "the head size of the keys").status());
    OPKIT_TRY(ctx.match(value.count, key.count, "the number of value heads").status());
    OPKIT_TRY(ctx.match(value.length, key.length, "the number of values").status());
    constexpr std::string_view uneven = "{} query heads cannot share {} key heads evenly";
    OPKIT_TRY(ctx.require(at_least(query.count, 1), "the queries have no heads"));
    OPKIT_TRY(ctx.require(at_least(key.count, 1), uneven, query.count, key.count));
    return ctx.require(equals(modulo(query.count, key.count), 0), uneven, query.count, key.count);
  }

  /// Checks the cached keys in input `k` and the values that follow them. Returns their length.
  Result<Dim> check_past(InferContext& ctx, std::int64_t k) const {
    if (ctx.has_input(k) != ctx.has_input(k + 1))
      return invalid("past keys and past values must come together");
    if (!ctx.has_input(k)) return Dim(0);
    const Dim past = ctx.input(k).rank() == 4 ? ctx.input(k).dim(2) : Dim::invalid();
    OPKIT_TRY(expect_shape(ctx, k, key.with_length(past).split()));
    OPKIT_TRY(expect_shape(ctx, k + 1, value.with_length(past).split()));
    return past;
  }

  /// From now on there are `total` keys and values, which outputs 1 and 2 hold.
  Status set_present(InferContext& ctx, Dim total) {
    key.length = value.length = total;
    OPKIT_TRY(ctx.set_shape(1, key.split()));
    return ctx.set_shape(2, value.split());
  }
};

}  // namespace opkit::ops
