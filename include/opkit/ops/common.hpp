// What every op's header needs.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "opkit/registry/builder.hpp"
#include "opkit/registry/infer_context.hpp"
#include "opkit/registry/registry.hpp"

namespace opkit::ops {

using namespace dtypes;

inline constexpr Domain ml_domain{"ai.onnx.ml", 5};
inline constexpr Domain microsoft_domain{"com.microsoft", 1};

/// For ops that only move elements: opset 1's types, and `bf16` from opset 13.
inline TypeRow& movable_types(Schema& s) { return s.type(classic).since(13, bf16); }

/// The IEEE floats, and `bf16` from the opset at which the op took it up.
inline TypeRow& float_types(Schema& s, int bf16_opset) { return s.type(floats).since(bf16_opset, bf16); }

/// For the ops that ONNX extends to each new element type, and that took up the 8-bit floats at `float8_opset`.
inline TypeRow& with_newer_types(TypeRow& row, int float8_opset) {
  return row.since(float8_opset, float8s)
      .since(21, i4 | u4)
      .since(23, f4e2m1)
      .since(24, f8e8m0)
      .since(25, i2 | u2);
}

inline Status expect_at_least(std::string_view attribute, std::int64_t found, std::int64_t least) {
  return found >= least ? Status()
                        : invalid("attribute {} is {}, expected {} or more", attribute, found, least);
}

/// Gives output 0 the element type that an attribute must name.
inline Status set_named_dtype(InferContext& ctx, std::string_view attribute, DType dtype) {
  if (dtype == undefined) return invalid("attribute {} names no element type", attribute);
  ctx.set_dtype(0, dtype);
  return {};
}

}  // namespace opkit::ops
