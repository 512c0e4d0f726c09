// What every header that `embed` emits needs beside its kernels.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>

#include "opkit/core/executor.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The `T` that lies `offset` bytes into some memory. The fence costs no instruction. It keeps the compiler
/// from mixing the accesses of two steps that use the same memory for different types.
template <class T>
OPKIT_ALWAYS_INLINE T* at(void* memory, std::size_t offset = 0) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return static_cast<T*>(static_cast<void*>(static_cast<std::byte*>(memory) + offset));
}

template <class T>
OPKIT_ALWAYS_INLINE const T* at(const void* memory, std::size_t offset = 0) {
  return at<T>(const_cast<void*>(memory), offset);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
