// Kernels and passes, in order of preference.
//
//   using Kernels = opkit::backend<MyConvKernel, opkit::cpu::all>;  // yours outranks the built-in ones
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "opkit/dispatch/kernel.hpp"
#include "opkit/dispatch/pass.hpp"
#include "opkit/registry/signature.hpp"

namespace opkit {

/// A back end at run time. Parts that were compiled in different source files can be joined with `append`.
class Backend {
 public:
  std::vector<const KernelDef*> kernels;
  std::vector<const PassDef*> passes;

  Backend& append(const Backend& fallback) {
    kernels.insert(kernels.end(), fallback.kernels.begin(), fallback.kernels.end());
    passes.insert(passes.end(), fallback.passes.begin(), fallback.passes.end());
    return *this;
  }

  using Choice = opkit::Choice<KernelDef>;

  /// The first kernel that takes the node.
  Choice choose(const Node& node, const KernelOptions& options) const {
    return choose_first<KernelDef>(kernels, node, options);
  }
};

namespace detail {

template <class T>
struct MembersIn {
  static_assert(Kernel<T> || Pass<T>, "a back end lists kernels, passes and other back ends");
  using List = TypeList<T>;
};

template <class T>
  requires requires { typename T::MemberList; }
struct MembersIn<T> {
  using List = typename T::MemberList;
};

/// In place of a list of ops: no kernel is left out.
struct EveryOp {};

template <class Wanted, class T>
concept IsWanted = std::is_same_v<Wanted, EveryOp> || Contains<Wanted, T>;

template <class Wanted, class... Ops>
consteval bool wants_any(TypeList<Ops...>) {
  return (IsWanted<Wanted, Ops> || ...);
}

template <class Wanted, class Member>
concept IsWantedPass = Pass<Member> && wants_any<Wanted>(typename Member::Ops::OpList{});

/// `Wanted`, and what each pass that it calls for may add, which may call for later passes in turn.
template <class Wanted>
struct Reach {
  using List = Wanted;

  template <class Member>
  auto operator+(TypeList<Member>) const {
    if constexpr (IsWantedPass<Wanted, Member>) {
      return Reach<Concatenated<Wanted, WithParts<typename PartsOf<Member>::List>>>{};
    } else {
      return *this;
    }
  }
};

template <class Wanted, class... Members>
auto reachable(TypeList<Members...>) -> typename decltype((Reach<Wanted>{} + ... + TypeList<Members>{}))::List;

template <class Wanted, class K, class T>
consteval const KernelDef* kernel_if_wanted() {
  if constexpr (IsWanted<Wanted, T>) return &kernel_def<K, T>;
  return nullptr;
}

inline void add_kernels(Backend& out, Span<const KernelDef*> kernels) {
  for (const KernelDef* kernel : kernels) {
    if (kernel != nullptr) out.kernels.push_back(kernel);
  }
}

template <class Wanted, class Member, class... Ops>
void add_member(Backend& out, TypeList<Ops...> ops) {
  if constexpr (IsWantedPass<Wanted, Member>) {
    out.passes.push_back(&pass_def<Member>);
  } else if constexpr (!Pass<Member> && wants_any<Wanted>(decltype(ops){})) {
    add_kernels(out, {kernel_if_wanted<Wanted, Member, Ops>()...});
  }
}

template <class Wanted, class... Members>
Backend make_backend(TypeList<Members...>) {
  Backend out;
  (add_member<Wanted, Members>(out, typename Members::Ops::OpList{}), ...);
  return out;
}

}  // namespace detail

template <class... Members>
struct backend {
  using MemberList = detail::Concatenated<typename detail::MembersIn<Members>::List...>;

  /// With every kernel.
  static Backend table() { return detail::make_backend<detail::EveryOp>(MemberList{}); }

  /// Instantiates only the kernels for the ops of a registry, and for those that they may be rewritten into.
  template <class Ops>
  static Backend table_for() {
    using Wanted = decltype(detail::reachable<detail::WithParts<typename Ops::OpList>>(MemberList{}));
    return detail::make_backend<Wanted>(MemberList{});
  }
};

}  // namespace opkit
