// What a back end's rewrite pass is: fusion, or a change of layout. See `rewrite/rewrite.hpp` for how rules
// work.
//
//   struct FuseConvRelu {
//     using Ops = registry<ops::Conv>;     // it is left out of programs that have none of these
//     using Parts = registry<FusedConv>;   // every op that it may add
//
//     Status rewrite(const Node&, Builder&, const KernelOptions&);
//   };
//
// Passes run in order, each in a sweep of its own and on a new object, after nodes with no kernel were lowered.
// A pass with `static constexpr bool is_early = true` runs before the others. It sees each node before it is
// lowered, and a DequantizeLinear of constants before it is folded.
#pragma once

#include <concepts>

#include "opkit/dispatch/contexts.hpp"
#include "opkit/registry/builder.hpp"

namespace opkit {

template <class T>
concept Pass = requires(T pass, const Node& node, Builder& builder, const KernelOptions& options) {
  typename T::Ops::OpList;
  { pass.rewrite(node, builder, options) } -> std::same_as<Status>;
};

template <class T>
concept EarlyPass = Pass<T> && T::is_early;

struct PassDef {
  void* (*create)(Arena&);
  Status (*rewrite)(void* pass, const Node&, Builder&, const KernelOptions&);
  bool is_early;
};

template <Pass P>
inline constexpr PassDef pass_def{
    [](Arena& arena) -> void* { return &arena.make<P>(); },
    [](void* pass, const Node& node, Builder& builder, const KernelOptions& options) {
      return static_cast<P*>(pass)->rewrite(node, builder, options);
    },
    EarlyPass<P>,
};

}  // namespace opkit
