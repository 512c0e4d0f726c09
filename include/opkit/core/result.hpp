// Failures are values: a function returns `Status`, or `Result<T>` if it has something to give.
//
//   Result<Shape> flatten(...) {
//     OPKIT_TRY(check_rank(x));                         // returns the error, if any
//     OPKIT_TRY_ASSIGN(const auto axis, resolve(...));  // the same, or else declares `axis`
//     if (axis == 0) return invalid("axis is {}, expected 1 or more", axis);
//     return shape;
//   }
#pragma once

#include <cassert>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "opkit/core/text.hpp"

namespace opkit {

/// Stable, for programs to test. The message is for people.
enum class ErrorCode : std::uint8_t {
  invalid = 1,  ///< The model, file or input breaks its specification.
  unsupported,  ///< It is valid, but this registry or back end does not take it.
  undecided,    ///< The answer depends on sizes or data that are not known yet.
  limit,        ///< It needs more than is available, or than `Limits` allows.
  io,           ///< A file could not be read or written.
  cancelled,    ///< The caller asked for it to stop.
};

/// Success, or an error. One pointer wide, and success allocates nothing.
class [[nodiscard]] Status {
 public:
  Status() = default;
  OPKIT_COLD Status(ErrorCode code, std::string message) : fault_(new Fault{code, std::move(message)}) {}
  Status(const Status& other) : fault_(other.ok() ? nullptr : copy(other.fault_)) {}
  Status(Status&& other) noexcept : fault_(std::exchange(other.fault_, nullptr)) {}

  Status& operator=(Status other) noexcept {
    std::swap(fault_, other.fault_);
    return *this;
  }

  ~Status() {
    if (!ok()) destroy(fault_);
  }

  // These two allocate nothing. Their messages are short enough to lie inside a `std::string`.
  OPKIT_COLD static Status out_of_memory() {
    static const Fault fault{ErrorCode::limit, "out of memory", true};
    return Status(fault);
  }

  OPKIT_COLD static Status cancelled() {
    static const Fault fault{ErrorCode::cancelled, "cancelled", true};
    return Status(fault);
  }

  bool ok() const { return fault_ == nullptr; }
  explicit operator bool() const { return ok(); }
  bool is(ErrorCode wanted) const { return !ok() && fault_->code == wanted; }

  /// Only for an error.
  ErrorCode code() const { return fault_->code; }
  std::string_view message() const { return ok() ? std::string_view() : fault_->message; }

  /// The same outcome; an error's message gets `place: ` in front.
  Status within(std::string_view place) const {
    return ok() ? Status() : Status(code(), format("{}: {}", place, message()));
  }

 private:
  struct Fault {
    ErrorCode code;
    std::string message;
    bool is_static = false;
  };

  explicit Status(const Fault& lasting) : fault_(&lasting) {}

  OPKIT_COLD static const Fault* copy(const Fault* fault) {
    return fault->is_static ? fault : new Fault(*fault);
  }

  OPKIT_COLD static void destroy(const Fault* fault) {
    if (!fault->is_static) delete fault;
  }

  const Fault* fault_ = nullptr;
};

namespace detail {

OPKIT_COLD inline Status fail(ErrorCode code, std::string_view pattern, Span<FormatArgument> arguments) {
  return {code, format_erased(pattern, arguments)};
}

}  // namespace detail

template <class... Args>
Status error(ErrorCode code, std::string_view pattern, const Args&... arguments) {
  return detail::fail(code, pattern, {detail::FormatArgument(arguments)...});
}

template <class... Args>
Status invalid(std::string_view pattern, const Args&... arguments) {
  return detail::fail(ErrorCode::invalid, pattern, {detail::FormatArgument(arguments)...});
}

template <class... Args>
Status unsupported(std::string_view pattern, const Args&... arguments) {
  return detail::fail(ErrorCode::unsupported, pattern, {detail::FormatArgument(arguments)...});
}

/// A `T`, or the error that prevented it.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(const T& value) : value_(value) {}
  Result(T&& value) : value_(std::move(value)) {}
  Result(Status failure) : status_(std::move(failure)) { assert(!status_.ok()); }

  bool ok() const { return status_.ok(); }
  explicit operator bool() const { return ok(); }
  const Status& status() const& { return status_; }
  Status status() && { return std::move(status_); }

  /// Only when `ok()`.
  T& operator*() & { return *operator->(); }
  const T& operator*() const& { return *operator->(); }
  T&& operator*() && { return std::move(*operator->()); }
  T* operator->() { return const_cast<T*>(std::as_const(*this).operator->()); }

  const T* operator->() const {
    assert(ok() && "check a Result before using its value");
    return &*value_;
  }

 private:
  Status status_;
  std::optional<T> value_;
};

}  // namespace opkit

#define OPKIT_TRY(...)                                                                         \
  do {                                                                                         \
    if (::opkit::Status opkit_status = (__VA_ARGS__); !opkit_status.ok()) return opkit_status; \
  } while (false)

#define OPKIT_TRY_ASSIGN(target, ...) \
  OPKIT_TRY_ASSIGN_VIA(OPKIT_JOIN(opkit_result_, __LINE__), target, __VA_ARGS__)

#define OPKIT_TRY_ASSIGN_VIA(result, target, ...)      \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
