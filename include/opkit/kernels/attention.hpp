// Scaled dot-product attention: Y = softmax(scale Q K' + mask) V, for every head of every batch entry.
//
// Operands are read through strides, so splitting into heads moves no data.
// The scores of a block of queries live only in scratch, and their normalization is put off to the result.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "opkit/kernels/gemm.hpp"
#include "opkit/kernels/softmax.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Where the rows of a [batch, head, row, column] operand lie, in floats. Columns are consecutive.
struct HeadStrides {
  std::int64_t batch = 0;
  std::int64_t head = 0;
  std::int64_t row = 0;

  constexpr std::int64_t at(std::int64_t batch_index, std::int64_t head_index, std::int64_t row_index) const {
    return batch_index * batch + head_index * head + row_index * row;
  }
};

/// Only `key_size` may be zero.
struct AttentionParams {
  simd::Target target = simd::Target::portable;
  float scale = 1;
  std::int64_t batch = 1;
  std::int64_t heads = 1;
  std::int64_t queries = 1;
  std::int64_t keys = 1;
  std::int64_t key_size = 1;
  std::int64_t value_size = 1;
  HeadStrides q{}, k{}, v{}, mask{}, y{};
  bool mask_spans_keys = true;           ///< if not, a row of the mask is one float
  bool zeroes_nan_weights = false;       ///< as for a query whose keys are all masked by -infinity
  std::int64_t heads_per_key = 1;        ///< how many neighbouring heads share one of K and of V
  std::int64_t mask_period = INT64_MAX;  ///< the mask starts again after this many entries of the batch
  float forcing_level = -std::numeric_limits<float>::infinity();  ///< a mask below this replaces the score
};

struct AttentionOperands {
  const float* q = nullptr;
  const float* k = nullptr;
  const float* v = nullptr;
  const float* mask = nullptr;  ///< optional
  float* y = nullptr;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/attention.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// One worker's share of attention, with its scratch.
class AttentionWorker {
 public:
  static constexpr std::int64_t block_rows = 2 * tile_rows_multiple;

  /// In floats, and a whole number of cache lines.
  static constexpr std::int64_t scratch_size(const AttentionParams& params) {
    return round_up(scores_size(params) + keys_size(params) + values_size(params), simd::floats_per_line);
  }

  AttentionWorker(const AttentionParams& params, const AttentionOperands& operands, float* scratch)
      : params_(params),
        operands_(operands),
        scores_(scratch),
        packed_keys_(scores_ + scores_size(params)),
        packed_values_(packed_keys_ + keys_size(params)) {}

  void start_head(std::int64_t batch, std::int64_t head) {
    batch_ = batch;
    head_ = head;
    if (!packs(params_)) return;
    pack_matrix(params_.target, {params_.key_size, params_.keys, params_.k.row, true}, keys(), packed_keys_);
    pack_matrix(params_.target, {params_.keys, params_.value_size, params_.v.row}, values(), packed_values_);
  }

  void attend_block(std::int64_t block) const {
    const std::int64_t first = block * block_rows;
    const std::int64_t rows = std::min(block_rows, params_.queries - first);
    const float* q = operands_.q + params_.q.at(batch_, head_, first);
    const float* mask = operands_.mask != nullptr
                            ? operands_.mask + params_.mask.at(batch_ % params_.mask_period, head_, first)
                            : nullptr;
    float* y = operands_.y + params_.y.at(batch_, head_, first);
    const simd::Target target = params_.target;
    const std::int64_t stride = score_stride(params_);
    std::array<float, block_rows> totals{};
    SerialExecutor serial;

    if (packs(params_)) {
      gemm({target, rows, params_.keys, params_.key_size, params_.q.row, stride},
           {.a = q, .packed_b = packed_keys_, .c = scores_}, serial);
    } else {
      OPKIT_DISPATCH(target, score_unpacked)(params_, q, keys(), scores_, stride);
    }
    OPKIT_DISPATCH(target, weigh_scores)(params_, mask, rows, scores_, stride, totals.data());
    if (packs(params_)) {
      gemm({target, rows, params_.value_size, params_.keys, stride, params_.y.row},
           {.a = scores_, .packed_b = packed_values_, .c = y}, serial);
    } else {
      OPKIT_DISPATCH(target, mix_unpacked)(params_, scores_, stride, values(), y);
    }
    OPKIT_DISPATCH(target, divide_rows)(y, rows, params_.value_size, params_.y.row, totals.data());
  }

 private:
  /// Packing a key or a value costs about as much as using it twice where it lies, as a decoder's step does.
  static constexpr bool packs(const AttentionParams& params) { return params.queries > 2; }

  static constexpr std::int64_t score_stride(const AttentionParams& params) {
    return round_up(params.keys, simd::floats_per_line);
  }
  static constexpr std::int64_t scores_size(const AttentionParams& params) {
    return std::min(block_rows, params.queries) * score_stride(params);
  }
  static constexpr std::int64_t keys_size(const AttentionParams& params) {
    return packs(params) ? packed_matrix_size(params.target, params.key_size, params.keys) : 0;
  }
  static constexpr std::int64_t values_size(const AttentionParams& params) {
    return packs(params) ? packed_matrix_size(params.target, params.keys, params.value_size) : 0;
  }

  const float* keys() const { return operands_.k + params_.k.at(batch_, head_ / params_.heads_per_key, 0); }
  const float* values() const { return operands_.v + params_.v.at(batch_, head_ / params_.heads_per_key, 0); }

  const AttentionParams& params_;
  const AttentionOperands& operands_;
  float* scores_;
  float* packed_keys_;
  float* packed_values_;
  std::int64_t batch_ = 0;
  std::int64_t head_ = 0;
};

/// `scratch` has `AttentionWorker::scratch_size` floats for each of the executor's workers.
inline void attend(const AttentionParams& params, const AttentionOperands& operands, float* scratch,
                   Executor& executor) {
  const std::int64_t blocks = ceil_divide(params.queries, AttentionWorker::block_rows);
  const std::int64_t block_cost = params.keys * (params.key_size + params.value_size) *
                                  ceil_divide(params.queries / blocks, multiply_adds_per_float);
  for_blocks(executor, params.batch * params.heads, blocks, block_cost,
             [&](std::int64_t head, std::int64_t begin, std::int64_t end, int index) {
               AttentionWorker worker(params, operands,
                                      scratch + index * AttentionWorker::scratch_size(params));
               worker.start_head(head / params.heads, head % params.heads);
               for (std::int64_t block = begin; block < end; ++block) worker.attend_block(block);
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
