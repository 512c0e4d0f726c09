// Turns the bytes of an ONNX model into a `Graph`. It needs no file system, so it suits a model that is
// compiled into the program. To open a file, see io/onnx_file.hpp.
//
//   Result<Graph> graph = parse_onnx(as_bytes(model_text));
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/graph/graph.hpp"
#include "opkit/io/tensor_reader.hpp"
#include "opkit/io/type_reader.hpp"
#include "opkit/io/wire_writer.hpp"

namespace opkit {
namespace detail::io {

/// The fields of one AttributeProto, before its type says which of them counts.
struct AttributeFields {
  std::int64_t stated_type = 0;
  OnnxAttributeType implied_type = OnnxAttributeType::undefined;  ///< Early files state none.
  std::int64_t integer = 0;
  float real = 0;
  std::string_view bytes;  ///< A string, or the message of a tensor, graph or type.
  Ints integers;
  Floats reals;
  std::vector<std::string> strings;
  std::string_view reference;

  /// Takes in the field, if it is one of these.
  bool take(WireReader& field) {
    using Type = OnnxAttributeType;
    switch (field.tag()) {
      case AttributeProto::type: stated_type = field.integer(); return true;
      case AttributeProto::ref_attr_name: reference = field.bytes(); return true;
      case AttributeProto::i: integer = field.integer(); return imply(Type::integer);
      case AttributeProto::f: real = field.real(); return imply(Type::real);
      case AttributeProto::s: bytes = field.bytes(); return imply(Type::string);
      case AttributeProto::t: bytes = field.bytes(); return imply(Type::tensor);
      case AttributeProto::g: bytes = field.bytes(); return imply(Type::graph);
      case AttributeProto::tp: bytes = field.bytes(); return imply(Type::type);
      case AttributeProto::sparse_tensor: bytes = field.bytes(); return imply(Type::sparse_tensor);
      case AttributeProto::strings: strings.emplace_back(field.bytes()); return imply(Type::strings);
      case AttributeProto::ints:
      case packed(AttributeProto::ints):
        field.append_integers(AttributeProto::ints, integers);
        return imply(Type::integers);
      case AttributeProto::floats:
      case packed(AttributeProto::floats):
        field.for_each_number(AttributeProto::floats,
                              [&](std::uint64_t bits) { reals.push_back(float_from_bits(bits)); });
        return imply(Type::reals);
      case AttributeProto::tensors: return imply(Type::tensors);
      case AttributeProto::graphs: return imply(Type::graphs);
      case AttributeProto::sparse_tensors: return imply(Type::sparse_tensors);
      case AttributeProto::type_protos: return imply(Type::types);
      default: return false;
    }
  }

  bool imply(OnnxAttributeType type) {
    implied_type = type;
    return true;
  }
};

class ModelReader {
 public:
  ModelReader(std::shared_ptr<const void> owner, ExternalFiles files, const Limits& limits)
      : tensors_(std::move(owner), files, limits), max_nesting_(limits.max_nesting) {}

  Status read_model(std::string_view message, Graph& graph) {
    OPKIT_TRY(check_is_model(message));
    graph.ir_version = 0;
    for (WireReader field(message); field.next();) {
      switch (field.tag()) {
        case ModelProto::ir_version: graph.ir_version = field.integer(); break;
        case ModelProto::producer_name: graph.producer = field.bytes(); break;
        case ModelProto::graph: OPKIT_TRY(read_graph(field.bytes(), graph)); break;
        case ModelProto::opset_import: OPKIT_TRY(read_opset(field.bytes(), graph)); break;
        case ModelProto::functions: {
          Graph::Function function;
          OPKIT_TRY(read_function(field.bytes(), function));
          graph.functions.push_back(std::move(function));
          break;
        }
        default: graph.other_model_fields += field.encoded();
      }
    }
    if (!graph.opsets.empty()) return {};
    if (graph.ir_version >= first_ir_with_opsets)
      return invalid("the model imports no opset; is the file truncated?");
    graph.set_opset(1);
    return {};
  }

 private:
  static constexpr std::int64_t first_ir_with_opsets = 3;

  /// Tells a damaged model from a file of another kind, by whether it starts as models do.
  static Status check_is_model(std::string_view message) {
    if (message.empty()) return invalid("the file is empty, expected an ONNX model");
    OPKIT_TRY(refuse_lfs_pointer(message));
    bool has_graph = false;
    WireReader field(message);
    while (field.next()) has_graph = has_graph || field.tag() == ModelProto::graph;
    Status framing = field.status();
    if (has_graph && framing.ok()) return {};

    const bool starts_as_model = static_cast<WireTag>(message.front()) == ModelProto::ir_version;
    if (starts_as_model && (has_graph || field.tag() == ModelProto::graph)) return framing;
    if (starts_as_model) return invalid("this is not an ONNX model, or it is truncated: it has no graph");
    if (message.starts_with("PK"))
      return invalid("this is not an ONNX model but a ZIP archive, as PyTorch saves");
    return invalid("this is not an ONNX model");
  }

  static Status read_opset(std::string_view message, Graph& graph) {
    Graph::Opset& opset = graph.opsets.emplace_back();
    WireReader field(message);
    while (field.next()) {
      if (field.tag() == OperatorSetIdProto::domain) opset.domain = field.bytes();
      if (field.tag() != OperatorSetIdProto::version) continue;
      if (field.integer() < 0 || field.integer() > std::numeric_limits<int>::max()) {
        return invalid("an opset has the version {}, expected a small positive number", field.integer());
      }
      opset.version = static_cast<int>(field.integer());
    }
    return field.status();
  }

  Status read_graph(std::string_view message, Graph& graph) {
    graph.nodes.reserve(count_fields(message, GraphProto::node));
    WireReader field(message);
    while (field.next()) {
      switch (field.tag()) {
        case GraphProto::name: graph.name = field.bytes(); break;
        case GraphProto::node: OPKIT_TRY(add_node(field.bytes(), graph)); break;
        case GraphProto::initializer: OPKIT_TRY(add_initializer(tensors_.read(field.bytes()), graph)); break;
        case GraphProto::sparse_initializer:
          OPKIT_TRY(add_initializer(tensors_.read_sparse(field.bytes()), graph));
          break;
        case GraphProto::input: OPKIT_TRY(declare(field.bytes(), graph, &graph.inputs)); break;
        case GraphProto::output: OPKIT_TRY(declare(field.bytes(), graph, &graph.outputs)); break;
        case GraphProto::value_info: OPKIT_TRY(declare(field.bytes(), graph, nullptr)); break;
        default: graph.other_fields += field.encoded();
      }
    }
    return field.status();
  }

  Status read_function(std::string_view message, Graph::Function& function) {
    const auto body = std::make_shared<Graph>();
    function.body = body;
    WireReader field(message);
    while (field.next()) {
      Status status;
      switch (field.tag()) {
        case FunctionProto::name: function.name = field.bytes(); break;
        case FunctionProto::domain: function.domain = field.bytes(); break;
        case FunctionProto::overload: function.overload = field.bytes(); break;
        case FunctionProto::input: body->inputs.emplace_back(field.bytes()); break;
        case FunctionProto::output: body->outputs.emplace_back(field.bytes()); break;
        case FunctionProto::attribute: function.parameters.emplace_back(field.bytes()); break;
        case FunctionProto::attribute_proto:
          status = add_attribute(field, function.defaults, function.other_fields);
          break;
        case FunctionProto::node: status = add_node(field.bytes(), *body); break;
        case FunctionProto::opset_import: status = read_opset(field.bytes(), *body); break;
        case FunctionProto::value_info: status = declare(field.bytes(), *body, nullptr); break;
        default: function.other_fields += field.encoded();
      }
      if (!status) return status.within(format("function \"{}\"", function.name));
    }
    return field.status();
  }

  static Status add_initializer(Result<StoredTensor> stored, Graph& graph) {
    if (!stored) return stored.status();
    Graph::Value& value = graph.value(stored->name);
    value.initializer = std::move(stored->tensor);
    value.other_initializer_fields.clear();
    for (WireReader field(stored->other_fields); field.next();) {
      if (field.tag() == TensorProto::doc_string) {
        value.initializer_doc_string = field.bytes();
      } else {
        value.other_initializer_fields += field.encoded();
      }
    }
    return {};
  }

  /// Reads a ValueInfoProto, and adds its name to `names` if given.
  static Status declare(std::string_view message, Graph& graph, std::vector<std::string>* names) {
    std::string_view name;
    std::string_view doc_string;
    DeclaredType type;
    std::string other_fields;
    WireReader field(message);
    while (field.next()) {
      if (field.tag() == ValueInfoProto::name) {
        name = field.bytes();
      } else if (field.tag() == ValueInfoProto::doc_string) {
        doc_string = field.bytes();
      } else if (field.tag() == ValueInfoProto::type) {
        Result<StoredType> stored = TypeReader::read(field.bytes());
        if (!stored) return stored.status().within(format("value \"{}\"", name));
        type = std::move(stored->type);
        if (!stored->is_whole) other_fields += field.encoded();
      } else {
        other_fields += field.encoded();
      }
    }
    if (names != nullptr) names->emplace_back(name);

    // A value may be declared again, as an output or in `value_info`. The first to give a shape counts.
    Graph::Value& value = graph.value(name);
    if (states_nothing(value.type) || (type.shape && !value.type.shape)) value.type = std::move(type);
    if (value.doc_string.empty()) value.doc_string = doc_string;
    if (value.other_type_fields.empty()) value.other_type_fields = std::move(other_fields);
    return field.status();
  }

  Status add_node(std::string_view message, Graph& graph) {
    Graph::Node& node = graph.nodes.emplace_back();
    Status status = read_node(message, node);
    if (status.ok() || status.is(ErrorCode::limit)) return status;
    if (node.name.empty()) return status.within(format("node {} ({})", graph.nodes.size() - 1, node.op));
    return status.within(format("node \"{}\" ({})", node.name, node.op));
  }

  Status read_node(std::string_view message, Graph::Node& node) {
    node.inputs.reserve(count_fields(message, NodeProto::input));
    node.attributes.reserve(count_fields(message, NodeProto::attribute));
    WireReader field(message);
    while (field.next()) {
      switch (field.tag()) {
        case NodeProto::input: node.inputs.emplace_back(field.bytes()); break;
        case NodeProto::output: node.outputs.emplace_back(field.bytes()); break;
        case NodeProto::name: node.name = field.bytes(); break;
        case NodeProto::op_type: node.op = field.bytes(); break;
        case NodeProto::domain: node.domain = field.bytes(); break;
        case NodeProto::overload: node.overload = field.bytes(); break;
        case NodeProto::attribute: OPKIT_TRY(add_attribute(field, node.attributes, node.other_fields)); break;
        default: node.other_fields += field.encoded();
      }
    }
    return field.status();
  }

  /// Lists of tensors, graphs or types, which no ONNX op takes, go to `unread` as they are.
  Status add_attribute(const WireReader& source, std::vector<Graph::Attribute>& attributes,
                       std::string& unread) {
    Graph::Attribute& attribute = attributes.emplace_back();
    AttributeFields fields;
    WireReader field(source.bytes());
    while (field.next()) {
      if (field.tag() == AttributeProto::name) {
        attribute.name = field.bytes();
      } else if (!fields.take(field)) {
        attribute.other_fields += field.encoded();
      }
    }
    OPKIT_TRY(field.status());

    const Result<bool> is_read = read_content(fields, attribute);
    if (is_read.status().is(ErrorCode::limit)) return is_read.status();
    if (!is_read) return is_read.status().within(format("attribute \"{}\"", attribute.name));
    if (!*is_read) {
      attributes.pop_back();
      unread += source.encoded();
    }
    return {};
  }

  /// False if `Attribute::Content` has no such type.
  Result<bool> read_content(AttributeFields& fields, Graph::Attribute& attribute) {
    using Type = OnnxAttributeType;
    if (fields.stated_type < 0 || fields.stated_type > static_cast<int>(Type::types)) return false;
    const Type type = fields.stated_type == 0 ? fields.implied_type : static_cast<Type>(fields.stated_type);
    Graph::Attribute::Content& content = attribute.content;
    if (!fields.reference.empty()) {
      content.emplace<Graph::Reference>(
          Graph::Reference{std::string(fields.reference), static_cast<int>(type)});
      return true;
    }
    switch (type) {
      case Type::integer: content.emplace<std::int64_t>(fields.integer); break;
      case Type::real: content.emplace<float>(fields.real); break;
      case Type::string: content.emplace<std::string>(fields.bytes); break;
      case Type::undefined:  // only an empty list leaves no trace
      case Type::integers: content.emplace<Ints>(std::move(fields.integers)); break;
      case Type::reals: content.emplace<Floats>(std::move(fields.reals)); break;
      case Type::strings: content.emplace<std::vector<std::string>>(std::move(fields.strings)); break;
      case Type::tensor: OPKIT_TRY(read_tensor(AttributeProto::t, fields.bytes, attribute)); break;
      case Type::sparse_tensor:
        OPKIT_TRY(read_tensor(AttributeProto::sparse_tensor, fields.bytes, attribute));
        break;
      case Type::graph: OPKIT_TRY(read_subgraph(fields.bytes, attribute)); break;
      case Type::type: {
        OPKIT_TRY_ASSIGN(StoredType stored, TypeReader::read(fields.bytes));
        if (!stored.is_whole && states_nothing(stored.type)) return false;
        content.emplace<DeclaredType>(std::move(stored.type));
        break;
      }
      default: return false;
    }
    return true;
  }

  /// What the writer needs besides the elements (the tensor's own name and doc string, and whether it was
  /// sparse) stays in the attribute's other fields, as a tensor without data under the same tag.
  Status read_tensor(WireTag tag, std::string_view message, Graph::Attribute& attribute) {
    const bool is_sparse = tag == AttributeProto::sparse_tensor;
    OPKIT_TRY_ASSIGN(StoredTensor stored,
                     is_sparse ? tensors_.read_sparse(message) : tensors_.read(message, true));
    const Ints& shape = stored.tensor.shape;
    const bool is_type = stored.tensor.data == nullptr;  // as Glow states the result of ConvertTo
    if (is_type) {
      attribute.content.emplace<DeclaredType>(stored.tensor.dtype,
                                              std::vector<DeclaredDim>(shape.begin(), shape.end()));
    } else {
      attribute.content.emplace<Tensor>(std::move(stored.tensor));
    }
    if (!is_sparse && !is_type && stored.name.empty() && stored.other_fields.empty()) return {};

    WireWriter remainder;
    remainder.add_unless_empty(TensorProto::name, stored.name);
    remainder.add_encoded(stored.other_fields);
    WireWriter field;
    field.add_bytes(tag, remainder.encoded());
    attribute.other_fields += field.encoded();
    return {};
  }

  Status read_subgraph(std::string_view message, Graph::Attribute& attribute) {
    if (nesting_ >= max_nesting_) {
      return error(ErrorCode::limit, "subgraphs nest too deeply; max_nesting is {}", max_nesting_);
    }
    const auto subgraph = std::make_shared<Graph>();
    attribute.content.emplace<Graph::Attribute::Subgraph>(subgraph);
    ++nesting_;
    Status status = read_graph(message, *subgraph);
    --nesting_;
    return status;
  }

  TensorReader tensors_;
  std::int64_t max_nesting_;
  int nesting_ = 0;
};

}  // namespace detail::io

/// The general form. The graph's tensors view `model` and the external files, and share their ownership.
inline Result<Graph> parse_onnx(const SharedBytes& model, ExternalFiles files, const Limits& limits = {}) {
  return catching_bad_alloc([&]() -> Result<Graph> {
    Graph graph;
    const auto open = [&](std::string_view location) {
      graph.has_external_data = true;
      return files(location);
    };
    OPKIT_TRY(detail::io::ModelReader(model.owner, open, limits).read_model(model.bytes, graph));
    return graph;
  });
}

/// The graph's tensors view `model`, which must outlive them.
inline Result<Graph> parse_onnx(Span<std::byte> model, const Limits& limits = {}) {
  return parse_onnx(SharedBytes{as_text(model)}, detail::io::no_external_files, limits);
}

/// The graph's tensors keep `model` alive.
inline Result<Graph> parse_onnx(std::vector<std::byte>&& model, const Limits& limits = {}) {
  const auto owner = std::make_shared<const std::vector<std::byte>>(std::move(model));
  return parse_onnx(SharedBytes{as_text(*owner), owner}, detail::io::no_external_files, limits);
}

}  // namespace opkit
