#include "runtime/allocations.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

#include "opkit/core/integer.hpp"

namespace {

std::atomic<std::int64_t> allocations = 0;

void* counted_allocation(std::size_t bytes, std::align_val_t alignment) noexcept {
  ++allocations;
  const auto multiple = static_cast<std::size_t>(alignment);
  return std::aligned_alloc(multiple, opkit::round_up(bytes + 1, multiple));
}

constexpr std::align_val_t default_alignment{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

}  // namespace

std::int64_t opkit::test::allocation_count() { return allocations; }

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  if (void* memory = counted_allocation(bytes, alignment)) return memory;
  throw std::bad_alloc();
}

void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return counted_allocation(bytes, alignment);
}
void* operator new(std::size_t bytes) { return operator new(bytes, default_alignment); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  return counted_allocation(bytes, default_alignment);
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }
