// Lets opkit read and rewrite an `onnx::GraphProto` in place.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "opkit/graph/rewrite_traits.hpp"
#include "proto_graph.hpp"

template <>
struct opkit::graph_traits<ProtoGraph> {
  using Node = onnx::NodeProto*;
  using Value = std::string_view;

  static std::vector<Node> nodes(const ProtoGraph& graph) {
    return {graph.proto->mutable_node()->pointer_begin(), graph.proto->mutable_node()->pointer_end()};
  }

  static auto inputs(const ProtoGraph& graph) { return names(graph.proto->input()); }
  static auto outputs(const ProtoGraph& graph) { return names(graph.proto->output()); }
  static auto node_inputs(const ProtoGraph&, Node node) { return operands(node->input()); }
  static auto node_outputs(const ProtoGraph&, Node node) { return operands(node->output()); }
  static std::string_view op_name(const ProtoGraph&, Node node) { return node->op_type(); }
  static std::string_view op_domain(const ProtoGraph&, Node node) { return node->domain(); }
  static std::string_view node_name(const ProtoGraph&, Node node) { return node->name(); }
  static std::string_view value_name(const ProtoGraph&, Value name) { return name; }
  static bool inputs_override_constants(const ProtoGraph& graph) { return graph.model->ir_version() >= 4; }

  static DeclaredType type(const ProtoGraph& graph, Value name) {
    const auto found = graph.types.find(name);
    return found != graph.types.end() ? declared_type(*found->second) : DeclaredType();
  }

  static const Tensor* constant(const ProtoGraph& graph, Value name) {
    const auto found = graph.constants.find(name);
    return found != graph.constants.end() ? &found->second : nullptr;
  }

  static std::int64_t opset(const ProtoGraph& graph, std::string_view domain) {
    for (const onnx::OperatorSetIdProto& imported : graph.model->opset_import()) {
      if (canonical_domain(imported.domain()) == domain) return imported.version();
    }
    return 0;
  }

  static void attributes(const ProtoGraph& graph, Node node, auto& out) {
    using Proto = onnx::AttributeProto;
    for (const Proto& a : node->attribute()) {
      if (a.type() == Proto::INT) out.add(a.name(), a.i());
      if (a.type() == Proto::FLOAT) out.add(a.name(), a.f());
      if (a.type() == Proto::STRING) out.add(a.name(), a.s());
      if (a.type() == Proto::INTS) out.add(a.name(), a.ints());
      if (a.type() == Proto::FLOATS) out.add(a.name(), a.floats());
      if (a.type() == Proto::STRINGS) out.add(a.name(), a.strings());
      if (a.has_tp()) out.add(a.name(), declared_type(a.tp()));
      if (a.has_t()) out.add(a.name(), *view_tensor(a.t()));  // `ProtoGraph::of` has checked it
      if (a.has_g()) out.add(a.name(), *graph.subgraphs.at(&a.g()));
    }
  }

 private:
  static std::vector<Value> names(const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& infos) {
    std::vector<Value> all;
    for (const onnx::ValueInfoProto& info : infos) all.emplace_back(info.name());
    return all;
  }

  static std::vector<std::optional<Value>> operands(
      const google::protobuf::RepeatedPtrField<std::string>& list) {
    std::vector<std::optional<Value>> all;
    for (const std::string& name : list)
      all.push_back(name.empty() ? std::nullopt : std::optional<Value>(name));
    return all;
  }
};

template <>
struct opkit::rewrite_traits<ProtoGraph> {
  static std::string_view add_value(ProtoGraph&, std::string_view name) { return name; }

  static bool has_name(const ProtoGraph& graph, std::string_view name) {
    return graph.types.contains(name) || graph.constants.contains(name);
  }

  static void set_constant(ProtoGraph& graph, std::string_view name, Tensor tensor) {
    onnx::TensorProto& proto = *graph.proto->add_initializer();
    write(tensor, proto);
    proto.set_name(std::string(name));
    graph.constants[proto.name()] = *view_tensor(proto);
  }

  static void remove_value(ProtoGraph& graph, std::string_view name) {
    graph.types.erase(std::string(name));
    graph.constants.erase(std::string(name));
    erase_named(*graph.proto->mutable_initializer(), name);
    erase_named(*graph.proto->mutable_input(), name);
    erase_named(*graph.proto->mutable_value_info(), name);
  }

  /// Swapping a node keeps its weights and subgraphs where they are.
  static void set_nodes(ProtoGraph& graph, Span<NewNode<ProtoGraph>> nodes) {
    google::protobuf::RepeatedPtrField<onnx::NodeProto> list;
    for (const NewNode<ProtoGraph>& node : nodes) {
      if (node.role == NodeRole::kept) {
        list.Add()->Swap(node.origin);
      } else {
        write(node, *list.Add());
      }
    }
    graph.proto->mutable_node()->Swap(&list);
  }

  static void edit_subgraph(ProtoGraph& graph, onnx::NodeProto* node, std::string_view name, auto edit) {
    for (const onnx::AttributeProto& attribute : node->attribute()) {
      if (attribute.name() == name) edit(*graph.subgraphs.at(&attribute.g()));
    }
  }

  static void set_opset(ProtoGraph& graph, int opset) {
    for (onnx::OperatorSetIdProto& imported : *graph.model->mutable_opset_import()) {
      if (canonical_domain(imported.domain()).empty()) imported.set_version(opset);
    }
    // Before that, every initializer had to be an input too.
    graph.model->set_ir_version(std::max<std::int64_t>(graph.model->ir_version(), 4));
  }

 private:
  static void erase_named(auto& messages, std::string_view name) {
    const auto found =
        std::find_if(messages.begin(), messages.end(), [&](auto& it) { return it.name() == name; });
    if (found != messages.end()) messages.erase(found);
  }

  static void write(const Tensor& tensor, onnx::TensorProto& proto) {
    proto.set_data_type(static_cast<int>(tensor.dtype));
    proto.mutable_dims()->Add(tensor.shape.begin(), tensor.shape.end());
    if (tensor.dtype != DType::string) return proto.set_raw_data(tensor.data, to_size(tensor.bytes()));
    for (std::int64_t k = 0; k < tensor.size(); ++k)
      proto.add_string_data(std::string(tensor.at<std::string_view>(k)));
  }

  static void write(const NewNode<ProtoGraph>& node, onnx::NodeProto& proto) {
    proto.set_op_type(std::string(node.op));
    proto.set_domain(std::string(node.domain));
    if (node.role == NodeRole::heir) proto.set_name(node.origin->name());
    for (const auto& input : node.inputs) proto.add_input(std::string(input.value_or("")));
    for (const auto& output : node.outputs) proto.add_output(std::string(output.value_or("")));
    for (const Attribute& attribute : node.attributes) {
      onnx::AttributeProto& written = *proto.add_attribute();
      written.set_name(std::string(attribute.name));
      written.set_type(write(attribute, written));
    }
  }

  static onnx::AttributeProto::AttributeType write(const Attribute& a, onnx::AttributeProto& proto) {
    using Proto = onnx::AttributeProto;
    using enum Attribute::Kind;
    switch (a.kind) {
      case integer: proto.set_i(a.integer); return Proto::INT;
      case real: proto.set_f(a.real); return Proto::FLOAT;
      case text: proto.set_s(std::string(a.text)); return Proto::STRING;
      case tensor: write(*a.tensor, *proto.mutable_t()); return Proto::TENSOR;
      case integers: proto.mutable_ints()->Add(a.integers.begin(), a.integers.end()); return Proto::INTS;
      case reals: proto.mutable_floats()->Add(a.reals.begin(), a.reals.end()); return Proto::FLOATS;
      case texts:
        for (const std::string_view item : a.texts) proto.add_strings(std::string(item));
        return Proto::STRINGS;
      default: return Proto::UNDEFINED;  // only Optional has a type, and conversion keeps that op or refuses it
    }
  }
};
