// A callable passed by reference, with no allocation. It must not outlive the call that it is passed to.
#pragma once

#include <type_traits>
#include <utility>

#include "opkit/core/config.hpp"

namespace opkit {

template <class Signature>
class FunctionRef;

template <class Return, class... Args>
class FunctionRef<Return(Args...)> {
 public:
  template <class Callable>
    requires std::is_invocable_r_v<Return, const Callable&, Args...>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Args... args) -> Return {
          return (*static_cast<const Callable*>(erased))(std::forward<Args>(args)...);
        }) {}

  Return operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Return (*call_)(const void*, Args...);
};

}  // namespace opkit
