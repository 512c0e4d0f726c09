// Cutting tensors into pieces and joining them, for the kernels of sequences and subgraphs. No rule sees their
// concrete shapes, so everything is checked here. A string in a result points into its source.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/rules/axes.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

inline Result<std::int64_t> only_element(const Tensor& tensor, std::string_view what) {
  if (!is_integral(tensor.dtype) || tensor.size() != 1)
    return invalid("{} is {}, expected one element", what, tensor);
  return read_integer(tensor, 0);
}

/// Every input from `first` on is present.
inline std::vector<Data> all_inputs(const RunContext& ctx, std::int64_t first = 0) {
  std::vector<Data> inputs;
  for (std::int64_t k = first; k < ctx.input_count(); ++k) inputs.push_back(ctx.data(k));
  return inputs;
}

/// There are at least as many results as outputs.
inline Status set_outputs(const RunContext& ctx, Span<Data> results) {
  for (std::int64_t k = 0; k < ctx.output_count(); ++k) OPKIT_TRY(ctx.set_output(k, results[k]));
  return {};
}

/// The results of many runs of a subgraph: a sequence for each of some of its outputs.
class Collections {
 public:
  Collections(std::int64_t count, const MemoryBudget& memory) : memory_(memory) {
    for (std::int64_t k = 0; k < count; ++k) sequences_.push_back(Data::sequence({}));
  }

  Span<Data> sequences() const { return sequences_; }

  /// There are at least as many results as sequences.
  Status append(Span<Data> results) {
    const Data* result = results.begin();
    for (Data& sequence : sequences_) {
      OPKIT_TRY_ASSIGN(sequence, sequence.appended(*result++, memory_));
    }
    return {};
  }

 private:
  const MemoryBudget& memory_;
  std::vector<Data> sequences_;
};

/// Fills a new tensor from its first element to its last.
class TensorFiller {
 public:
  explicit TensorFiller(Tensor& target) : target_(target) {}

  void append(const Tensor& source, std::int64_t start, std::int64_t count) {
    const DType dtype = target_.dtype;
    if (packed.contains(dtype)) {
      for (std::int64_t k = 0; k < count; ++k)
        write_bits(dtype, target_.writable<void>(), filled_ + k, read_bits(dtype, source.data, start + k));
    } else {
      std::copy_n(source.as<std::byte>() + byte_size(dtype, start), byte_size(dtype, count),
                  target_.writable<std::byte>() + byte_size(dtype, filled_));
    }
    filled_ += count;
  }

 private:
  Tensor& target_;
  std::int64_t filled_ = 0;
};

inline Ints without_axis(Ints shape, std::int64_t axis) {
  shape.erase(axis);
  return shape;
}

/// The axis and the range are valid.
inline Result<Tensor> cut_piece(const Tensor& whole, std::int64_t axis, std::int64_t start, std::int64_t length,
                                const MemoryBudget& memory) {
  Ints shape = whole.shape;
  shape[axis] = length;
  OPKIT_TRY_ASSIGN(Tensor piece, Tensor::allocate(whole.dtype, shape, memory));
  const std::int64_t rows = piece.size() > 0 ? element_count(shape.first(axis)) : 0;
  const std::int64_t inner = element_count(shape.from(axis + 1));
  TensorFiller filler(piece);
  for (std::int64_t row = 0; row < rows; ++row)
    filler.append(whole, (row * whole.shape[axis] + start) * inner, length * inner);
  return piece;
}

/// One index of an axis, without that axis.
inline Result<Tensor> cut_slice(const Tensor& whole, std::int64_t axis, std::int64_t index,
                                const MemoryBudget& memory) {
  OPKIT_TRY_ASSIGN(const Tensor piece, cut_piece(whole, axis, index, 1, memory));
  return piece.reshaped(without_axis(whole.shape, axis));
}

/// Along an axis that the pieces have, or with `stacks` along a new one. There is at least one piece.
inline Result<Tensor> join_pieces(Span<Data> pieces, std::int64_t written_axis, bool stacks,
                                  const MemoryBudget& memory) {
  const Tensor& first = pieces.front().tensor();
  OPKIT_TRY_ASSIGN(const std::int64_t axis, ops::resolve_axis(written_axis, first.rank() + (stacks ? 1 : 0)));
  Ints shape = first.shape;
  std::int64_t length = 0;
  for (const Data& data : pieces) {
    const Tensor& piece = data.tensor();
    if (!stacks && piece.rank() == first.rank()) shape[axis] = piece.shape[axis];
    if (!data.is_tensor() || piece.dtype != first.dtype || piece.shape != shape)
      return invalid("{} and {} cannot be joined on axis {}", first, piece, written_axis);
    length = std::min(length + (stacks ? 1 : shape[axis]), max_element_count + 1);
  }
  if (stacks) shape.insert(axis, 0);
  shape[axis] = length;

  OPKIT_TRY_ASSIGN(Tensor whole, Tensor::allocate(first.dtype, shape, memory));
  const std::int64_t rows = whole.size() > 0 ? element_count(shape.first(axis)) : 0;
  TensorFiller filler(whole);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (const Data& piece : pieces) {
      const std::int64_t count = piece.tensor().size() / rows;
      filler.append(piece.tensor(), row * count, count);
    }
  }
  return whole;
}

/// A stack of no slices like `slice`.
inline Result<Tensor> empty_stack(const Tensor& slice, std::int64_t written_axis) {
  OPKIT_TRY_ASSIGN(const std::int64_t axis, ops::resolve_axis(written_axis, slice.rank() + 1));
  Ints shape = slice.shape;
  shape.insert(axis, 0);
  return Tensor::allocate(slice.dtype, shape);
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
