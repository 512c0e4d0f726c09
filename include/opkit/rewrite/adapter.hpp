// An adapter tells opset conversion what an op's schema cannot: that an opset means something else by a node,
// or how to do without what it lacks. It sees the op in its latest form, and builds as a decomposition does.
//
//   Status rewrite_my_op(const MyOp& op, Builder& b, OpsetChange opsets) {
//     if (!opsets.lacks(13) || !made_by<Relu>(b.operand(0))) return {};  // nothing to say
//     if (op.is_exotic) return needs_opset("an exotic MyOp", 13);
//     return b.replace(b.add(Abs{}, b.inputs));
//   }
//   constexpr Adapter my_adapters[] = {adapter<rewrite_my_op>};
//
// The nodes that it adds are converted in turn, by every adapter but itself.
#pragma once

#include <string_view>

#include "opkit/registry/builder.hpp"

namespace opkit {

struct OpsetChange {
  int from = OpsetRange::latest;  ///< The latest, for a node that a rewrite has added.
  int to = OpsetRange::latest;

  /// The target is without what `opset` brought.
  constexpr bool lacks(int opset) const { return to < opset; }

  /// The node may rely on what `opset` brought, and the target is without it.
  constexpr bool loses(int opset) const { return to < opset && opset <= from; }
};

inline Status needs_opset(std::string_view feature, int opset) {
  return unsupported("{} needs opset {}", feature, opset);
}

struct Adapter {
  OpId op = nullptr;
  Status (*rewrite)(const void* fields, Builder&, OpsetChange) = nullptr;
};

namespace detail {

template <class T>
T adapted_op(Status (*)(const T&, Builder&, OpsetChange));

}  // namespace detail

/// The op is that of the function's first parameter, unless that is a base that several ops share.
template <auto Rewrite, Op T = decltype(detail::adapted_op(Rewrite))>
inline constexpr Adapter adapter{op_id<T>, [](const void* fields, Builder& builder, OpsetChange opsets) {
                                   return Rewrite(*static_cast<const T*>(fields), builder, opsets);
                                 }};

}  // namespace opkit
