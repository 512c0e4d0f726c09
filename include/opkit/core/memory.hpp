// Memory for tensors, and a cap on how much of it is alive at once.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "opkit/core/integer.hpp"
#include "opkit/core/result.hpp"

namespace opkit {

/// A cache line, and the widest vector. Everything that opkit allocates for tensors starts at a multiple.
inline constexpr std::int64_t buffer_alignment = 64;

/// Copies share one account. What is charged to it may outlive it, and may be freed on any thread.
class MemoryBudget {
  struct Account {
    explicit Account(std::int64_t bytes) : total(bytes), left(bytes) {}

    std::int64_t total;
    std::atomic<std::int64_t> left;
  };

 public:
  /// Bytes that count as in use while this object lives.
  class Charge {
   public:
    Charge() = default;
    Charge(Charge&& other) noexcept = default;
    Charge& operator=(Charge&&) = delete;

    ~Charge() {
      if (account_) account_->left += bytes_;
    }

   private:
    friend MemoryBudget;

    Charge(std::shared_ptr<Account> account, std::int64_t bytes)
        : account_(std::move(account)), bytes_(bytes) {}

    std::shared_ptr<Account> account_;
    std::int64_t bytes_ = 0;
  };

  /// About what a block costs beyond its contents. Without it, empty tensors would be free.
  static constexpr std::int64_t block_overhead = 256;

  /// With no cap.
  MemoryBudget() = default;
  explicit MemoryBudget(std::int64_t max_bytes) : account_(std::make_shared<Account>(max_bytes)) {}

  /// For a block that the caller allocates.
  Result<Charge> charge(std::int64_t bytes) const {
    if (!account_) return Charge();
    const std::int64_t cost = checked_add(bytes, block_overhead).value_or(INT64_MAX);
    for (std::int64_t left = account_->left;;) {
      if (cost > left) {
        return error(ErrorCode::limit, "it needs {} more bytes with {} in use; max_memory is {}", bytes,
                     account_->total - left, account_->total);
      }
      if (account_->left.compare_exchange_weak(left, left - cost)) return Charge(account_, cost);
    }
  }

  /// Uninitialised, aligned memory.
  Result<std::shared_ptr<std::byte>> allocate(std::int64_t bytes) const {
    OPKIT_TRY_ASSIGN(Charge cost, charge(bytes));
    const auto block = std::make_shared<Block>(std::move(cost), bytes);
    if (block->start == nullptr)
      return error(ErrorCode::limit, "out of memory: could not allocate {} bytes", bytes);
    return std::shared_ptr<std::byte>(block, block->start);
  }

 private:
  struct Block {
    static constexpr std::align_val_t alignment{buffer_alignment};

    Block(Charge paid, std::int64_t bytes)
        : cost(std::move(paid)),
          start(static_cast<std::byte*>(::operator new(to_size(bytes), alignment, std::nothrow))) {}
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block() { ::operator delete(start, alignment); }

    Charge cost;
    std::byte* start;
  };

  std::shared_ptr<Account> account_;
};

namespace detail {

[[noreturn]] inline void throw_bad_alloc() {
#if defined(__cpp_exceptions)
  throw std::bad_alloc();
#else
  std::abort();
#endif
}

}  // namespace detail

/// Calls `work`, which returns a `Status` or a `Result`, and turns a failed allocation of the standard
/// library into an error. Without exceptions, such a failure ends the program.
template <class Work>
auto catching_bad_alloc(const Work& work) -> decltype(work()) {
#if defined(__cpp_exceptions)
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return Status::out_of_memory();
  }
#else
  return work();
#endif
}

}  // namespace opkit
