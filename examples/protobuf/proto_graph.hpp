// A view of protobuf's `onnx::GraphProto`, with what that message lacks: its model's opsets, and an index of
// its names. Raw weights are viewed where they lie.
#pragma once

#include <onnx/onnx_pb.h>

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "opkit/graph/declared_type.hpp"
#include "opkit/io/data_proto.hpp"

inline opkit::Result<opkit::Tensor> view_tensor(const onnx::TensorProto& proto) {
  using namespace opkit;
  const DType dtype = dtype_from_onnx(proto.data_type()).value_or(DType::undefined);
  Ints shape;
  for (const std::int64_t size : proto.dims()) shape.push_back(size);
  const std::optional<std::int64_t> count = checked_element_count(shape);
  const bool is_plain = count && dtype != DType::undefined && dtype != DType::string;
  if (is_plain && proto.has_raw_data() && std::ssize(proto.raw_data()) == byte_size(dtype, *count))
    return Tensor(TensorView(dtype, shape, proto.raw_data().data()));

  // opkit's own reader knows the other encodings, and says what is wrong with a faulty tensor.
  const auto message = std::make_shared<std::string>(proto.SerializeAsString());
  OPKIT_TRY_ASSIGN(const Data data, parse_data({*message, message}));
  return data.tensor();
}

inline opkit::DeclaredType declared_type(const onnx::TypeProto& proto) {
  using enum opkit::Container;
  if (proto.has_optional_type() || proto.has_sequence_type()) {
    const bool is_optional = proto.has_optional_type();
    auto type =
        declared_type(is_optional ? proto.optional_type().elem_type() : proto.sequence_type().elem_type());
    type.container = !is_optional ? sequence : type.container == sequence ? optional_sequence : optional_tensor;
    return type;
  }
  opkit::DeclaredType type(
      opkit::dtype_from_onnx(proto.tensor_type().elem_type()).value_or(opkit::DType::undefined));
  if (proto.tensor_type().has_shape()) type.shape.emplace();
  for (const auto& dim : proto.tensor_type().shape().dim())
    type.shape->push_back(dim.has_dim_value() ? opkit::DeclaredDim(dim.dim_value()) : dim.dim_param());
  return type;
}

/// The messages must outlive it, and change only through it.
struct ProtoGraph {
  onnx::GraphProto* proto;
  onnx::ModelProto* model;
  std::map<std::string, const onnx::TypeProto*, std::less<>> types{};
  std::map<std::string, opkit::Tensor, std::less<>> constants{};
  std::map<const onnx::GraphProto*, std::unique_ptr<ProtoGraph>> subgraphs{};

  static opkit::Result<ProtoGraph> of(onnx::GraphProto& proto, onnx::ModelProto& model) {
    ProtoGraph graph{&proto, &model};
    for (const auto* list : {&proto.input(), &proto.output(), &proto.value_info()}) {
      for (const onnx::ValueInfoProto& info : *list) graph.types.emplace(info.name(), &info.type());
    }
    for (const onnx::TensorProto& tensor : proto.initializer()) {
      OPKIT_TRY_ASSIGN(graph.constants[tensor.name()], view_tensor(tensor));
    }
    for (onnx::NodeProto& node : *proto.mutable_node()) {
      for (onnx::AttributeProto& attribute : *node.mutable_attribute()) OPKIT_TRY(graph.take_in(attribute));
    }
    return graph;
  }

 private:
  opkit::Status take_in(onnx::AttributeProto& attribute) {
    if (attribute.has_t()) return view_tensor(attribute.t()).status();
    if (!attribute.has_g()) return {};
    OPKIT_TRY_ASSIGN(ProtoGraph body, of(*attribute.mutable_g(), *model));
    subgraphs[&attribute.g()] = std::make_unique<ProtoGraph>(std::move(body));
    return {};
  }
};
