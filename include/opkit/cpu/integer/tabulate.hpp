// Turns any elementwise function from one tensor of bytes to another into a table of its 256 results: an
// activation between DequantizeLinear and QuantizeLinear, a change of scale, or a whole SiLU or GELU.
//
// The table is the same nodes applied to a constant, so it is folded by the kernels that it replaces.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>

#include "opkit/cpu/integer/tensor_scale.hpp"
#include "opkit/cpu/tuned/op_kinds.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// `table[X]`, where X's bytes count as unsigned.
struct ByteLookup final {
  static constexpr std::string_view name = "ByteLookup";
  static constexpr std::int64_t entries = 256;
  enum Input : std::uint8_t { X, table };

  void describe(Schema& s) {
    const TypeVar result = s.type(ops::eight_bit_ints);
    s.handles_unknown_rank = true;
    s.input("X", ops::eight_bit_ints);
    s.input("table", result);
    s.output("Y", result);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape_like(0, ctx.input(X)); }
};

struct Tabulate {
  using Ops = registry<ops::QuantizeLinear>;
  using Parts = registry<ByteLookup>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& /*options*/) const {
    if (!node.has_output(0) || !TensorScale::making<ops::QuantizeLinear>(node.outputs[0])) return {};
    Search search;
    if (!search.visit(node.operand(0)) || search.source == nullptr) return {};
    const Type& bytes = search.source->type;
    if (!bytes.has_rank || !node.output(0).has_rank || bytes.rank() != node.output(0).rank()) return {};

    std::array<std::uint8_t, ByteLookup::entries> all{};
    std::iota(all.begin(), all.end(), std::uint8_t{});
    const Value* arguments = b.add_constant(Tensor::copy_of({bytes.dtype, {ByteLookup::entries}, all.data()}));
    const Value* table = replay(b, node.outputs[0], search.source, arguments);
    return table->constant != nullptr ? b.replace(b.add(ByteLookup{}, {search.source, table})) : Status();
  }

 private:
  /// Walks back to the one tensor of bytes that a value is a function of.
  struct Search {
    const Value* source = nullptr;
    int budget = 48;  ///< Of nodes, counting one again for each path to it.

    bool visit(const Value* value) {
      if (value == nullptr) return true;
      if (value->constant != nullptr) return value->constant->size() == 1;
      if (value->producer == nullptr || --budget < 0) return false;
      const Node& node = *value->producer;
      if (TensorScale::making<ops::DequantizeLinear>(value)) return reach(node.operand(0));
      if (!is_elementwise(node)) return false;
      for (const Value* input : node.inputs) {
        if (!visit(input)) return false;
      }
      return true;
    }

    bool reach(const Value* bytes) {
      if (made_by<ByteLookup>(bytes) != nullptr) bytes = bytes->producer->operand(ByteLookup::X);
      if (source == nullptr) source = bytes;
      return bytes == source && bytes->constant == nullptr;
    }
  };

  /// What `value` would be with `arguments` in place of `source`.
  static const Value* replay(Builder& b, const Value* value, const Value* source, const Value* arguments) {
    if (value == source) return arguments;
    if (value == nullptr || value->constant != nullptr || value->producer == nullptr) return value;
    Operands operands;
    for (const Value* input : value->producer->inputs) operands.push_back(replay(b, input, source, arguments));
    return b.add(value->producer->op, operands, 1).front();
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
