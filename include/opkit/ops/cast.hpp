// Ops that change the element type.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"

namespace opkit::ops {

struct Cast final {
  static constexpr std::string_view name = "Cast";

  enum class RoundMode : std::uint8_t { up, down, nearest };
  static constexpr std::array<std::string_view, 3> round_modes{"up", "down", "nearest"};

  DType to = undefined;
  bool saturate = true;                  ///< For the 8-bit floats.
  RoundMode round_mode = RoundMode::up;  ///< For `f8e8m0`.

  static TypeVar castable_types(Schema& s) {
    return with_newer_types(s.type(numbers | boolean).since(9, string).since(13, bf16), 19);
  }

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("input", castable_types(s));
    s.output("output", castable_types(s));
    s.attribute("to", to).required();
    s.attribute("saturate", saturate).since(19);
    s.choice("round_mode", round_mode, round_modes).since(24);
  }

  Status infer(InferContext& ctx) const {
    if (to == undefined) return invalid("attribute to names no element type");
    ctx.set_dtype(0, to);
    return ctx.set_shape_like(0, ctx.input(0));
  }
};

}  // namespace opkit::ops
