// What the bindings for firmware share. Each is a reference kernel that can also write its call.
#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "opkit/cpu/common.hpp"
#include "opkit/dispatch/emit_context.hpp"
#include "opkit/kernels/axis_split.hpp"
#include "opkit/kernels/loop_nest.hpp"

OPKIT_FIELDS(opkit::kernels::AxisSplit, outer, length, inner);
OPKIT_FIELDS(opkit::kernels::LoopNest::Axis, size, first_stride, second_stride);
OPKIT_FIELDS(opkit::kernels::LoopNest, axes, rank);

namespace opkit::inline OPKIT_FLAGS::cpu::embedded {

/// A string as a template argument.
template <std::size_t Size>
struct Symbol {
  std::array<char, Size> characters{};

  consteval Symbol(const char (&text)[Size]) { std::copy_n(text, Size, characters.begin()); }
  constexpr std::string_view text() const { return {characters.data(), Size - 1}; }
};

/// `function<T>`, for the element type of input 0. A null pointer among the arguments would not tell it.
inline std::string for_input_type(std::string_view function, const EmitContext& ctx) {
  return format("{}<{}>", function, cpp_type_of(ctx.input(0).dtype));
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu::embedded
