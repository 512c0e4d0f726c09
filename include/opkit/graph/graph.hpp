// A ready-made graph, shaped like an ONNX model, for programs that have none of their own.
//
//   Graph graph;
//   graph.set_opset(17);
//   graph.add_input("x", {DType::f32, {"batch", 4}});
//   graph.add_node("Softmax", {"x"}, {"y"}, {{"axis", 1}});
//   graph.add_output("y");
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "opkit/core/hash_index.hpp"
#include "opkit/core/tensor.hpp"
#include "opkit/graph/declared_type.hpp"
#include "opkit/graph/source.hpp"

namespace opkit {

/// Values are known by name; an empty name is an absent optional operand. A name that a subgraph does not
/// define belongs to an enclosing graph.
///
/// Each `other_fields` holds, in protobuf's encoding, what a file had that opkit does not interpret, such as
/// metadata, so that writing the graph loses nothing.
class Graph {
 public:
  /// In a function's body: "the caller's attribute of this name".
  struct Reference {
    std::string name;
    std::int32_t onnx_type = 0;
  };

  struct Attribute {
    using Subgraph = std::shared_ptr<const Graph>;
    using Content = std::variant<std::int64_t, float, std::string, Tensor, Subgraph, DeclaredType, Ints, Floats,
                                 std::vector<std::string>, Reference>;

    std::string name;
    Content content;
    std::string other_fields{};
  };

  struct Node {
    std::string op;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::vector<Attribute> attributes{};
    std::string domain{};
    std::string name{};
    std::string overload{};
    std::string other_fields{};
  };

  struct Value {
    std::string name;
    DeclaredType type{};
    std::optional<Tensor> initializer{};
    std::string doc_string{};
    std::string initializer_doc_string{};
    std::string other_type_fields{};
    std::string other_initializer_fields{};
  };

  struct Opset {
    std::string domain;
    int version = 0;
  };

  /// A model-local function. Its body has its own opsets.
  struct Function {
    std::string domain{};
    std::string name{};
    std::string overload{};
    std::vector<std::string> parameters{};  ///< The attributes that have no default.
    std::vector<Attribute> defaults{};
    std::shared_ptr<const Graph> body{};
    std::string other_fields{};
  };

  /// A list with an index, so a function keeps the domain, name and overload that it is added with.
  class Functions {
   public:
    std::size_t size() const { return list_.size(); }
    bool empty() const { return list_.empty(); }
    auto begin() const { return list_.begin(); }
    auto end() const { return list_.end(); }
    const Function& operator[](std::size_t position) const { return list_[position]; }
    std::shared_ptr<const Graph>& body(std::size_t position) { return list_[position].body; }

    void push_back(Function function) {
      if (!position_of(function.domain, function.name, function.overload))
        index_.insert(hash(function.domain, function.name, function.overload), list_.size());
      list_.push_back(std::move(function));
    }

    /// Of the function that the node calls, if any.
    std::optional<std::size_t> position_of(const Node& call) const {
      return empty() ? std::nullopt : position_of(call.domain, call.op, call.overload);
    }

   private:
    static std::size_t hash(std::string_view domain, std::string_view op, std::string_view overload) {
      return hash_of(canonical_domain(domain)) + 3 * hash_of(op) + 5 * hash_of(overload);
    }

    std::optional<std::size_t> position_of(std::string_view domain, std::string_view op,
                                           std::string_view overload) const {
      return index_.find(hash(domain, op, overload), [&](std::size_t k) {
        return list_[k].name == op && list_[k].overload == overload &&
               canonical_domain(list_[k].domain) == canonical_domain(domain);
      });
    }

    std::vector<Function> list_;
    HashIndex index_;
  };

  std::string name;
  std::vector<Node> nodes;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string other_fields;

  // Of the model as a whole, so not used in subgraphs.
  std::vector<Opset> opsets;
  Functions functions;
  std::int64_t ir_version = 10;
  std::string producer;
  std::string other_model_fields;
  bool has_external_data = false;  ///< Its weights came from other files, and are written to one again.

  /// The values that have a declared type or an initializer, in the order that they were added.
  const std::vector<Value>& values() const { return values_; }

  const Value* find(std::string_view value_name) const {
    const auto position =
        index_.find(hash_of(value_name), [&](std::size_t k) { return values_[k].name == value_name; });
    return position ? &values_[*position] : nullptr;
  }

  /// Finds the value, or adds it. The reference lasts until the next one is added.
  Value& value(std::string_view value_name) {
    if (const Value* found = find(value_name)) return const_cast<Value&>(*found);
    index_.insert(hash_of(value_name), values_.size());
    return values_.emplace_back(Value{std::string(value_name)});
  }

  void set_opset(int version, std::string_view domain = {}) {
    std::erase_if(opsets, [&](const Opset& opset) { return opset.domain == domain; });
    opsets.push_back({std::string(domain), version});
  }

  void add_input(std::string value_name, DeclaredType type) {
    value(value_name).type = std::move(type);
    inputs.push_back(std::move(value_name));
  }

  void add_output(std::string value_name) { outputs.push_back(std::move(value_name)); }
  void add_initializer(std::string_view value_name, Tensor tensor) {
    value(value_name).initializer = std::move(tensor);
  }

  Node& add_node(std::string op, std::vector<std::string> node_inputs, std::vector<std::string> node_outputs,
                 std::vector<Attribute> attributes = {}) {
    return nodes.emplace_back(
        Node{std::move(op), std::move(node_inputs), std::move(node_outputs), std::move(attributes)});
  }

 private:
  std::vector<Value> values_;
  HashIndex index_;
};

}  // namespace opkit
