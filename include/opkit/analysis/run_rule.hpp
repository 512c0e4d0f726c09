// Calls an op's shape rule, for symbolic analysis and for the runtime alike.
#pragma once

#include <optional>

#include "opkit/core/limits.hpp"
#include "opkit/registry/infer_context.hpp"
#include "opkit/registry/schema.hpp"

namespace opkit::detail {

inline Status check_ranks(std::string_view role, Span<const Value*> operands, const Limits& limits) {
  for (std::int64_t k = 0; k < operands.size(); ++k) {
    if (operands[k] == nullptr || operands[k]->type.dims.size() <= limits.max_rank) continue;
    return error(ErrorCode::limit, "{} {} has {} axes; max_rank is {}", role, k, operands[k]->type.dims.size(),
                 limits.max_rank);
  }
  return {};
}

inline Status infer_shapes(AnyOp op, InferContext& context) {
  if (!context.has_every_rank() && !op.def->schema().handles_unknown_rank) return {};
  return op.def->infer(op.fields, context);
}

inline void infer_contents(AnyOp op, InferContext& context) {
  if (op.def->infer_contents == nullptr || !context.has_output(0)) return;
  const Type& result = context.output(0);
  if (!result.is_tensor() || !result.has_rank) return;
  for (const Dim dim : result.dims) {
    if (!dim.is_known()) return;
  }
  const std::optional<std::int64_t> size = result.size().known();
  if (size && *size >= 1 && *size <= max_contents_size) op.def->infer_contents(op.fields, context);
}

/// The tensor that inference has worked out in full, if it holds integers. Floats are left to the kernels,
/// whose rounding is the one that counts.
inline std::optional<Tensor> known_tensor(const Value& value) {
  if (value.constant != nullptr) return *value.constant;
  if (value.contents.empty() || !is_integral(value.type.dtype)) return std::nullopt;
  const std::optional<Ints> elements = to_ints(*dims_of(value));
  if (!elements) return std::nullopt;
  Result<Tensor> tensor = Tensor::allocate(value.type.dtype, *value.type.static_shape());
  if (!tensor) return std::nullopt;
  for (std::int64_t k = 0; k < elements->size(); ++k) {
    write_bits(tensor->dtype, tensor->writable<void>(), k, static_cast<std::uint64_t>((*elements)[k]));
  }
  return *std::move(tensor);
}

}  // namespace opkit::detail
