// Memory for many small objects that all die together, such as the nodes and values of a model.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "opkit/core/integer.hpp"
#include "opkit/core/span.hpp"

namespace opkit {

/// Objects never move, and are destroyed with the arena.
class Arena {
 public:
  using Destructor = void (*)(void*);

  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { clear(); }

  /// Aligned for pointers and 64-bit numbers.
  void* allocate(std::size_t bytes) {
    bytes = round_up(bytes, alignment);
    if (bytes > left_) add_chunk(bytes);
    left_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }

  void destroy_later(void* object, Destructor destructor) { cleanups_.push_back({object, destructor}); }

  template <class T, class... Args>
  T& make(Args&&... arguments) {
    static_assert(alignof(T) <= alignment);
    if constexpr (!std::is_trivially_destructible_v<T>) reserve_cleanup();
    T* object = ::new (allocate(sizeof(T))) T(std::forward<Args>(arguments)...);
    if constexpr (!std::is_trivially_destructible_v<T>) {
      destroy_later(object, [](void* erased) { static_cast<T*>(erased)->~T(); });
    }
    return *object;
  }

  template <class T>
  Span<T> copy(Span<T> elements) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= alignment);
    auto* copies = static_cast<T*>(allocate(to_size(elements.size()) * sizeof(T)));
    std::uninitialized_copy(elements.begin(), elements.end(), copies);
    return Span<T>::of(copies, elements.size());
  }

  std::string_view copy(std::string_view text) { return {copy<char>(text).data(), text.size()}; }

  void clear() {
    for (const Cleanup& cleanup : cleanups_) cleanup.destructor(cleanup.object);
    for (void* chunk : chunks_) ::operator delete(chunk);
    cleanups_.clear();
    chunks_.clear();
    next_ = nullptr;
    left_ = 0;
  }

 private:
  struct Cleanup {
    void* object;
    Destructor destructor;
  };

  static constexpr std::size_t alignment = 8;
  static constexpr std::size_t first_chunk_bytes = 4096;
  // Each chunk is four times the last, up to 16 MiB. `malloc` recycles a few large ones; many small ones go
  // back to the system, and cost a page fault per 4 KiB the next time.
  static constexpr std::size_t max_doublings = 12;

  /// So that an object that has been made is sure to be destroyed.
  OPKIT_NOINLINE void reserve_cleanup() {
    if (cleanups_.size() == cleanups_.capacity()) cleanups_.reserve(2 * cleanups_.size() + 1);
  }

  OPKIT_NOINLINE void add_chunk(std::size_t at_least) {
    const std::size_t bytes =
        std::max(at_least, first_chunk_bytes << std::min(2 * chunks_.size(), max_doublings));
    chunks_.push_back(nullptr);  // first, so that a failed allocation leaks nothing
    chunks_.back() = ::operator new(bytes);
    next_ = static_cast<std::byte*>(chunks_.back());
    left_ = bytes;
  }

  std::vector<void*> chunks_;
  std::vector<Cleanup> cleanups_;
  std::byte* next_ = nullptr;
  std::size_t left_ = 0;
};

}  // namespace opkit
