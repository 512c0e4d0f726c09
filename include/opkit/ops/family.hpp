// Families of ops, which one handler of a visitor can take together.
//
//   [&](const ops::Unary auto& op, auto node) { emit_unary(node, op.name); }
//
// An op joins one by its `family` member. Ops that have attributes state it themselves, and have no base class:
// with one, GCC 12 would warn of a missing initializer in `LeakyRelu{.alpha = 0.1F}`.
#pragma once

#include <cstdint>

namespace opkit::ops {

enum class Family : std::uint8_t { unary, binary, reduction };

/// One input, each of whose elements gives one of the output. Casts are not among them.
template <class T>
concept Unary = T::family == Family::unary;

/// Two inputs that broadcast, each pair of whose elements gives one of the output.
template <class T>
concept Binary = T::family == Family::binary;

/// The ten Reduce ops. `reduced_axes` tells which axes a node of one folds.
template <class T>
concept Reduction = T::family == Family::reduction;

}  // namespace opkit::ops
