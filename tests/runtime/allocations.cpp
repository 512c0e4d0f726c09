#include "runtime/allocations.hpp"

#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "opkit/core/integer.hpp"

namespace {

std::atomic<std::int64_t> allocations = 0;
std::atomic<std::int64_t> last_served_allocation = INT64_MAX;
std::atomic<std::int64_t> allocated_bytes = 0;

std::int64_t size_of_block(void* memory) { return static_cast<std::int64_t>(malloc_usable_size(memory)); }

void* counted_allocation(std::size_t bytes, std::align_val_t alignment) noexcept {
  if (++allocations > last_served_allocation) return nullptr;
  const auto multiple = static_cast<std::size_t>(alignment);
  void* memory = std::aligned_alloc(multiple, opkit::round_up(bytes + 1, multiple));
  allocated_bytes += size_of_block(memory);
  return memory;
}

void counted_free(void* memory) noexcept {
  allocated_bytes -= size_of_block(memory);
  std::free(memory);
}

constexpr std::align_val_t default_alignment{__STDCPP_DEFAULT_NEW_ALIGNMENT__};

}  // namespace

namespace opkit::test {

std::int64_t allocation_count() { return allocations; }
std::int64_t live_bytes() { return allocated_bytes; }

HeapFailure::HeapFailure(std::int64_t allocations_before) : last_served_(allocations + allocations_before) {
  last_served_allocation = last_served_;
}

HeapFailure::~HeapFailure() { last_served_allocation = INT64_MAX; }

}  // namespace opkit::test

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

void operator delete(void* memory) noexcept { counted_free(memory); }
void operator delete(void* memory, std::size_t) noexcept { counted_free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { counted_free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { counted_free(memory); }
