// Remembers from packing whether a product's weights are finite, so that it may pass over zeros in its input.
#pragma once

#include "opkit/dispatch/contexts.hpp"
#include "opkit/kernels/gemm_zeros.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// For a kernel that has room for one packed item; the note is that there is a second. Best before packing,
/// which then finds the weights in the cache.
inline Status note_if_finite(PackContext& ctx, const Tensor& weights) {
  const std::int64_t count = weights.bytes() / std::int64_t{sizeof(float)};
  if (!kernels::all_finite(ctx.options.target, weights.data, count)) return {};
  const Result<std::byte*> note = ctx.add_packed<std::byte>(1);
  return note.status();
}

inline bool has_finite_weights(const KernelContext& ctx) { return ctx.packed<std::byte>(1) != nullptr; }

}  // namespace opkit::inline OPKIT_FLAGS::cpu
