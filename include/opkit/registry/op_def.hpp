// An op with its C++ type erased, so that everything that handles ops in general compiles once.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "opkit/core/arena.hpp"
#include "opkit/core/result.hpp"
#include "opkit/symbolic/dim.hpp"

namespace opkit {

class Builder;
class InferContext;
class Schema;
struct NodeView;
struct SourceNode;

/// A family of ops that is versioned together.
struct Domain {
  std::string_view name;
  int latest_opset = 1;
};

inline constexpr Domain onnx_domain{"", 27};

/// For an op that goes by its name alone, in any domain and at any opset.
inline constexpr Domain any_domain{"*", INT32_MAX};

/// For an op that is offered every node, and picks among them with `claims`.
inline constexpr std::string_view any_name = "*";

/// A graph attribute: the position of its block in `Node::bodies`.
struct Subgraph {
  std::int32_t index = -1;
};

/// Tells op types apart with no RTTI, and without instantiating their rules.
using OpId = const void*;

namespace detail {
template <class Op>
inline constexpr char op_tag = 0;
}

template <class Op>
inline constexpr OpId op_id = &detail::op_tag<Op>;

/// The members of an op struct, as `registry/op.hpp` describes them. Optional ones may be null.
struct OpDef {
  OpId id = nullptr;
  std::string_view name;
  Domain domain;
  const Schema& (*schema)() = nullptr;
  void* (*create)(Arena&) = nullptr;
  Status (*infer)(const void*, InferContext&) = nullptr;
  void (*infer_contents)(const void*, InferContext&) = nullptr;
  bool (*claims)(const SourceNode&, const NodeView&) = nullptr;
  Status (*upgrade)(void*, const SourceNode&, Builder&) = nullptr;
  Status (*decompose)(const void*, Builder&) = nullptr;
  std::optional<Subgraph> (*chosen_body)(const void*, const NodeView&) = nullptr;
  Dim (*multiply_adds)(const void*, const NodeView&) = nullptr;
};

/// Refers to an op struct that lives in a module.
struct AnyOp {
  const OpDef* def = nullptr;
  const void* fields = nullptr;

  explicit operator bool() const { return def != nullptr; }

  template <class Op>
  const Op* as() const {
    return def != nullptr && def->id == op_id<Op> ? static_cast<const Op*>(fields) : nullptr;
  }
};

}  // namespace opkit
