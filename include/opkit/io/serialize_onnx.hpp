// Turns a `Graph` into the bytes of an ONNX model. To write a file, see io/onnx_file.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "opkit/graph/graph.hpp"
#include "opkit/io/tensor_writer.hpp"
#include "opkit/io/type_reader.hpp"
#include "opkit/registry/op_def.hpp"

namespace opkit {

/// Protobuf's own parsers refuse anything larger.
inline constexpr std::int64_t max_protobuf_bytes = std::numeric_limits<std::int32_t>::max();

namespace detail::io {

inline WireWriter wrap(WireTag tag, const WireWriter& message) {
  WireWriter out;
  out.add_message(tag, message);
  return out;
}

inline WireWriter encode_shape(Span<DeclaredDim> shape) {
  WireWriter out;
  for (const DeclaredDim& dim : shape) {
    WireWriter entry;
    if (dim.size >= 0) {
      entry.add_integer(DimensionProto::dim_value, dim.size);
    } else {
      entry.add_unless_empty(DimensionProto::dim_param, dim.name);
    }
    out.add_message(TensorShapeProto::dim, entry);
  }
  return out;
}

inline WireWriter encode_type(const DeclaredType& type) {
  WireWriter elements;
  elements.add_integer(TensorTypeProto::elem_type, static_cast<int>(type.dtype));
  if (type.shape) elements.add_message(TensorTypeProto::shape, encode_shape(*type.shape));
  WireWriter out = wrap(TypeProto::tensor_type, elements);

  // From the inside outwards.
  using enum Container;
  const auto is_one_of = [&](Span<Container> containers) { return containers.contains(type.container); };
  if (is_one_of({map, sequence_of_maps})) {
    WireWriter entries;
    entries.add_integer(MapTypeProto::key_type, static_cast<int>(type.key));
    entries.add_message(MapTypeProto::value_type, out);
    out = wrap(TypeProto::map_type, entries);
  }
  if (is_one_of({sequence, optional_sequence, sequence_of_maps})) {
    out = wrap(TypeProto::sequence_type, wrap(WrapperTypeProto::elem_type, out));
  }
  if (is_one_of({optional_tensor, optional_sequence})) {
    out = wrap(TypeProto::optional_type, wrap(WrapperTypeProto::elem_type, out));
  }
  return out;
}

/// The payload of the field `tag`, which the reader may have left among `other_fields`.
inline std::optional<std::string_view> find_field(std::string_view other_fields, WireTag tag) {
  for (WireReader field(other_fields); field.next();) {
    if (field.tag() == tag) return field.bytes();
  }
  return std::nullopt;
}

inline void add_fields_except(WireWriter& out, std::string_view other_fields, Span<WireTag> left_out) {
  for (WireReader field(other_fields); field.next();) {
    if (!left_out.contains(field.tag())) out.add_encoded(field.encoded());
  }
}

/// The type as its file had it, denotations and all, if the reader kept that and the value still has this type.
inline std::optional<std::string_view> original_type(const Graph::Value& value) {
  const auto original = find_field(value.other_type_fields, ValueInfoProto::type);
  if (!original) return std::nullopt;
  if (value.initializer && find_field(*original, TypeProto::sparse_tensor_type))
    return std::nullopt;  // now dense
  const Result<StoredType> stored = TypeReader::read(*original);
  const bool is_current = stored && encode_type(stored->type).encoded() == encode_type(value.type).encoded();
  return is_current ? original : std::nullopt;
}

inline WireWriter encode_value_info(std::string_view name, const Graph::Value* value) {
  WireWriter out;
  out.add_bytes(ValueInfoProto::name, name);
  if (value == nullptr) return out;
  if (const auto original = original_type(*value)) {
    out.add_bytes(ValueInfoProto::type, *original);
  } else if (!states_nothing(value->type)) {
    out.add_message(ValueInfoProto::type, encode_type(value->type));
  }
  out.add_unless_empty(ValueInfoProto::doc_string, value->doc_string);
  add_fields_except(out, value->other_type_fields, {ValueInfoProto::type});
  return out;
}

class ModelWriter {
 public:
  /// Large tensors go to `external`, if given. The messages borrow from the graph.
  explicit ModelWriter(ExternalData* external = nullptr) : external_(external) {}

  WireWriter encode_model(const Graph& graph) const {
    WireWriter out;
    out.add_integer(ModelProto::ir_version, graph.ir_version);
    out.add_unless_empty(ModelProto::producer_name, graph.producer);
    out.add_message(ModelProto::graph, encode_graph(graph, "main"));
    // A graph that states no opset is at the latest, but a file must say so.
    const Graph::Opset latest{"", onnx_domain.latest_opset};
    add_opsets(out, ModelProto::opset_import, graph.opsets.empty() ? std::vector{latest} : graph.opsets);
    for (const Graph::Function& function : graph.functions)
      out.add_message(ModelProto::functions, encode_function(function));
    out.add_encoded(graph.other_model_fields);
    return out;
  }

 private:
  static void add_opsets(WireWriter& out, WireTag tag, Span<Graph::Opset> opsets) {
    for (const Graph::Opset& opset : opsets) {
      WireWriter entry;
      entry.add_bytes(OperatorSetIdProto::domain, opset.domain);
      entry.add_integer(OperatorSetIdProto::version, opset.version);
      out.add_message(tag, entry);
    }
  }

  static bool is_declared(const Graph::Value& value) {
    return !states_nothing(value.type) || !value.doc_string.empty() || !value.other_type_fields.empty();
  }

  /// ONNX requires a name of every graph.
  WireWriter encode_graph(const Graph& graph, std::string_view default_name) const {
    WireWriter out;
    for (const Graph::Node& node : graph.nodes) out.add_message(GraphProto::node, encode_node(node));
    out.add_bytes(GraphProto::name, graph.name.empty() ? default_name : graph.name);
    for (const Graph::Value& value : graph.values()) {
      if (!value.initializer) continue;
      WireWriter tensor = encode_tensor(*value.initializer, value.name, external_);
      tensor.add_unless_empty(TensorProto::doc_string, value.initializer_doc_string);
      tensor.add_encoded(value.other_initializer_fields);
      out.add_message(GraphProto::initializer, tensor);
    }
    add_declarations(out, graph);
    out.add_encoded(graph.other_fields);
    return out;
  }

  static void add_declarations(WireWriter& out, const Graph& graph) {
    const Span<Graph::Value> values = graph.values();
    std::vector<bool> is_written(graph.values().size());
    const auto add_ends = [&](WireTag tag, Span<std::string> names) {
      for (const std::string& name : names) {
        const Graph::Value* value = graph.find(name);
        if (value != nullptr) is_written[to_size(value - values.data())] = true;
        out.add_message(tag, encode_value_info(name, value));
      }
    };
    add_ends(GraphProto::input, graph.inputs);
    add_ends(GraphProto::output, graph.outputs);
    for (const Graph::Value& value : values) {
      if (is_written[to_size(&value - values.data())] || !is_declared(value)) continue;
      out.add_message(GraphProto::value_info, encode_value_info(value.name, &value));
    }
  }

  WireWriter encode_function(const Graph::Function& function) const {
    WireWriter out;
    out.add_bytes(FunctionProto::name, function.name);
    out.add_bytes(FunctionProto::domain, function.domain);
    out.add_unless_empty(FunctionProto::overload, function.overload);
    out.add_each(FunctionProto::attribute, function.parameters);
    for (const Graph::Attribute& attribute : function.defaults) {
      out.add_message(FunctionProto::attribute_proto, encode_attribute(attribute));
    }
    if (function.body) add_function_body(out, *function.body);
    out.add_encoded(function.other_fields);
    return out;
  }

  void add_function_body(WireWriter& out, const Graph& body) const {
    out.add_each(FunctionProto::input, body.inputs);
    out.add_each(FunctionProto::output, body.outputs);
    for (const Graph::Value& value : body.values()) {
      if (is_declared(value)) out.add_message(FunctionProto::value_info, encode_value_info(value.name, &value));
      if (!value.initializer) continue;
      // A function has no initializers. The copy shares its elements with the graph, so they may be borrowed.
      out.add_message(FunctionProto::node,
                      encode_node({"Constant", {}, {value.name}, {{"value", *value.initializer}}}));
    }
    for (const Graph::Node& node : body.nodes) out.add_message(FunctionProto::node, encode_node(node));
    add_opsets(out, FunctionProto::opset_import, body.opsets);
  }

  WireWriter encode_node(const Graph::Node& node) const {
    WireWriter out;
    out.add_each(NodeProto::input, node.inputs);
    out.add_each(NodeProto::output, node.outputs);
    out.add_unless_empty(NodeProto::name, node.name);
    out.add_bytes(NodeProto::op_type, node.op);
    for (const Graph::Attribute& attribute : node.attributes)
      out.add_message(NodeProto::attribute, encode_attribute(attribute));
    out.add_unless_empty(NodeProto::domain, node.domain);
    out.add_unless_empty(NodeProto::overload, node.overload);
    out.add_encoded(node.other_fields);
    return out;
  }

  WireWriter encode_attribute(const Graph::Attribute& attribute) const {
    WireWriter out;
    out.add_bytes(AttributeProto::name, attribute.name);
    const OnnxAttributeType type = add_content(out, attribute);
    out.add_integer(AttributeProto::type, static_cast<int>(type));
    add_fields_except(out, attribute.other_fields, {AttributeProto::t, AttributeProto::sparse_tensor});
    return out;
  }

  OnnxAttributeType add_content(WireWriter& out, const Graph::Attribute& attribute) const {
    using Type = OnnxAttributeType;
    const Graph::Attribute::Content* content = &attribute.content;
    if (const auto* integer = std::get_if<std::int64_t>(content)) {
      out.add_integer(AttributeProto::i, *integer);
      return Type::integer;
    }
    if (const auto* real = std::get_if<float>(content)) {
      out.add_real(AttributeProto::f, *real);
      return Type::real;
    }
    if (const auto* text = std::get_if<std::string>(content)) {
      out.add_bytes(AttributeProto::s, *text);
      return Type::string;
    }
    if (const auto* integers = std::get_if<Ints>(content)) {
      out.add_each(AttributeProto::ints, *integers);
      return Type::integers;
    }
    if (const auto* reals = std::get_if<Floats>(content)) {
      for (const float real : *reals) out.add_real(AttributeProto::floats, real);
      return Type::reals;
    }
    if (const auto* strings = std::get_if<std::vector<std::string>>(content)) {
      out.add_each(AttributeProto::strings, *strings);
      return Type::strings;
    }
    if (const auto* subgraph = std::get_if<Graph::Attribute::Subgraph>(content)) {
      if (*subgraph) out.add_message(AttributeProto::g, encode_graph(**subgraph, attribute.name));
      return Type::graph;
    }
    if (const auto* type = std::get_if<DeclaredType>(content)) return add_type(out, attribute, *type);
    if (const auto* reference = std::get_if<Graph::Reference>(content)) {
      out.add_bytes(AttributeProto::ref_attr_name, reference->name);
      return static_cast<Type>(reference->onnx_type);
    }
    return add_tensor(out, attribute, *std::get_if<Tensor>(content));
  }

  /// A type that was read from a tensor without data is written as one.
  static OnnxAttributeType add_type(WireWriter& out, const Graph::Attribute& attribute,
                                    const DeclaredType& type) {
    const auto tensor_fields = find_field(attribute.other_fields, AttributeProto::t);
    if (!tensor_fields || !type.shape) {
      out.add_message(AttributeProto::tp, encode_type(type));
      return OnnxAttributeType::type;
    }
    Ints shape;
    for (const DeclaredDim& dim : *type.shape) shape.push_back(dim.size);
    WireWriter tensor = encode_tensor_header(type.dtype, shape);
    tensor.add_encoded(*tensor_fields);
    out.add_message(AttributeProto::t, tensor);
    return OnnxAttributeType::tensor;
  }

  OnnxAttributeType add_tensor(WireWriter& out, const Graph::Attribute& attribute, const Tensor& tensor) const {
    const auto sparse = find_field(attribute.other_fields, AttributeProto::sparse_tensor);
    if ((sparse || attribute.name == "sparse_value") && size_of(tensor.dtype) > 0) {
      out.add_message(AttributeProto::sparse_tensor, encode_sparse_tensor(tensor, sparse.value_or("")));
      return OnnxAttributeType::sparse_tensor;
    }
    WireWriter dense = encode_tensor(tensor, {}, external_);
    dense.add_encoded(find_field(attribute.other_fields, AttributeProto::t).value_or(""));
    out.add_message(AttributeProto::t, dense);
    return OnnxAttributeType::tensor;
  }

  ExternalData* external_;
};

}  // namespace detail::io

/// The whole model, weights included. `write_onnx` needs no such copy, and also takes models over 2 GB.
inline Result<std::vector<std::byte>> serialize_onnx(const Graph& graph) {
  const detail::io::WireWriter model = detail::io::ModelWriter().encode_model(graph);
  if (model.size() <= max_protobuf_bytes) return model.joined();
  return error(ErrorCode::limit,
               "the model takes {} bytes, and protobuf allows {}; write_onnx can store it in two files",
               model.size(), max_protobuf_bytes);
}

}  // namespace opkit
