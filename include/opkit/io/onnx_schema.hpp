// The fields of onnx.proto and onnx-data.proto that opkit interprets. It carries the others along unread.
#pragma once

#include <cstdint>

#include "opkit/io/wire_reader.hpp"

namespace opkit::detail::io {

struct ModelProto {
  static constexpr WireTag ir_version = make_tag(1, WireType::varint);
  static constexpr WireTag producer_name = make_tag(2, WireType::bytes);
  static constexpr WireTag graph = make_tag(7, WireType::bytes);
  static constexpr WireTag opset_import = make_tag(8, WireType::bytes);
  static constexpr WireTag functions = make_tag(25, WireType::bytes);
};

struct OperatorSetIdProto {
  static constexpr WireTag domain = make_tag(1, WireType::bytes);
  static constexpr WireTag version = make_tag(2, WireType::varint);
};

struct GraphProto {
  static constexpr WireTag node = make_tag(1, WireType::bytes);
  static constexpr WireTag name = make_tag(2, WireType::bytes);
  static constexpr WireTag initializer = make_tag(5, WireType::bytes);
  static constexpr WireTag input = make_tag(11, WireType::bytes);
  static constexpr WireTag output = make_tag(12, WireType::bytes);
  static constexpr WireTag value_info = make_tag(13, WireType::bytes);
  static constexpr WireTag sparse_initializer = make_tag(15, WireType::bytes);
};

struct FunctionProto {
  static constexpr WireTag name = make_tag(1, WireType::bytes);
  static constexpr WireTag input = make_tag(4, WireType::bytes);
  static constexpr WireTag output = make_tag(5, WireType::bytes);
  static constexpr WireTag attribute = make_tag(6, WireType::bytes);
  static constexpr WireTag node = make_tag(7, WireType::bytes);
  static constexpr WireTag opset_import = make_tag(9, WireType::bytes);
  static constexpr WireTag domain = make_tag(10, WireType::bytes);
  static constexpr WireTag attribute_proto = make_tag(11, WireType::bytes);
  static constexpr WireTag value_info = make_tag(12, WireType::bytes);
  static constexpr WireTag overload = make_tag(13, WireType::bytes);
};

struct NodeProto {
  static constexpr WireTag input = make_tag(1, WireType::bytes);
  static constexpr WireTag output = make_tag(2, WireType::bytes);
  static constexpr WireTag name = make_tag(3, WireType::bytes);
  static constexpr WireTag op_type = make_tag(4, WireType::bytes);
  static constexpr WireTag attribute = make_tag(5, WireType::bytes);
  static constexpr WireTag domain = make_tag(7, WireType::bytes);
  static constexpr WireTag overload = make_tag(8, WireType::bytes);
};

struct AttributeProto {
  static constexpr WireTag name = make_tag(1, WireType::bytes);
  static constexpr WireTag f = make_tag(2, WireType::fixed32);
  static constexpr WireTag i = make_tag(3, WireType::varint);
  static constexpr WireTag s = make_tag(4, WireType::bytes);
  static constexpr WireTag t = make_tag(5, WireType::bytes);
  static constexpr WireTag g = make_tag(6, WireType::bytes);
  static constexpr WireTag floats = make_tag(7, WireType::fixed32);
  static constexpr WireTag ints = make_tag(8, WireType::varint);
  static constexpr WireTag strings = make_tag(9, WireType::bytes);
  static constexpr WireTag tensors = make_tag(10, WireType::bytes);
  static constexpr WireTag graphs = make_tag(11, WireType::bytes);
  static constexpr WireTag tp = make_tag(14, WireType::bytes);
  static constexpr WireTag type_protos = make_tag(15, WireType::bytes);
  static constexpr WireTag type = make_tag(20, WireType::varint);
  static constexpr WireTag ref_attr_name = make_tag(21, WireType::bytes);
  static constexpr WireTag sparse_tensor = make_tag(22, WireType::bytes);
  static constexpr WireTag sparse_tensors = make_tag(23, WireType::bytes);
};

struct ValueInfoProto {
  static constexpr WireTag name = make_tag(1, WireType::bytes);
  static constexpr WireTag type = make_tag(2, WireType::bytes);
  static constexpr WireTag doc_string = make_tag(3, WireType::bytes);
};

struct TypeProto {
  static constexpr WireTag tensor_type = make_tag(1, WireType::bytes);
  static constexpr WireTag sequence_type = make_tag(4, WireType::bytes);
  static constexpr WireTag map_type = make_tag(5, WireType::bytes);
  static constexpr WireTag sparse_tensor_type = make_tag(8, WireType::bytes);
  static constexpr WireTag optional_type = make_tag(9, WireType::bytes);
};

/// `TypeProto.Tensor` and `TypeProto.SparseTensor`.
struct TensorTypeProto {
  static constexpr WireTag elem_type = make_tag(1, WireType::varint);
  static constexpr WireTag shape = make_tag(2, WireType::bytes);
};

/// `TypeProto.Sequence` and `TypeProto.Optional`.
struct WrapperTypeProto {
  static constexpr WireTag elem_type = make_tag(1, WireType::bytes);
};

/// `TypeProto.Map`.
struct MapTypeProto {
  static constexpr WireTag key_type = make_tag(1, WireType::varint);
  static constexpr WireTag value_type = make_tag(2, WireType::bytes);
};

struct TensorShapeProto {
  static constexpr WireTag dim = make_tag(1, WireType::bytes);
};

/// `TensorShapeProto.Dimension`.
struct DimensionProto {
  static constexpr WireTag dim_value = make_tag(1, WireType::varint);
  static constexpr WireTag dim_param = make_tag(2, WireType::bytes);
};

struct TensorProto {
  static constexpr WireTag dims = make_tag(1, WireType::varint);
  static constexpr WireTag data_type = make_tag(2, WireType::varint);
  static constexpr WireTag segment = make_tag(3, WireType::bytes);
  static constexpr WireTag float_data = make_tag(4, WireType::fixed32);
  static constexpr WireTag int32_data = make_tag(5, WireType::varint);
  static constexpr WireTag string_data = make_tag(6, WireType::bytes);
  static constexpr WireTag int64_data = make_tag(7, WireType::varint);
  static constexpr WireTag name = make_tag(8, WireType::bytes);
  static constexpr WireTag raw_data = make_tag(9, WireType::bytes);
  static constexpr WireTag double_data = make_tag(10, WireType::fixed64);
  static constexpr WireTag uint64_data = make_tag(11, WireType::varint);
  static constexpr WireTag doc_string = make_tag(12, WireType::bytes);
  static constexpr WireTag external_data = make_tag(13, WireType::bytes);
  static constexpr WireTag data_location = make_tag(14, WireType::varint);
};

struct SparseTensorProto {
  static constexpr WireTag values = make_tag(1, WireType::bytes);
  static constexpr WireTag indices = make_tag(2, WireType::bytes);
  static constexpr WireTag dims = make_tag(3, WireType::varint);
};

/// `StringStringEntryProto`.
struct EntryProto {
  static constexpr WireTag key = make_tag(1, WireType::bytes);
  static constexpr WireTag value = make_tag(2, WireType::bytes);
};

/// `SequenceProto` and `OptionalProto`, which number their fields alike.
struct CollectionProto {
  static constexpr WireTag name = make_tag(1, WireType::bytes);
  static constexpr WireTag elem_type = make_tag(2, WireType::varint);
  static constexpr WireTag tensor = make_tag(3, WireType::bytes);
  static constexpr WireTag sparse_tensor = make_tag(4, WireType::bytes);
  static constexpr WireTag sequence = make_tag(5, WireType::bytes);
  static constexpr WireTag map = make_tag(6, WireType::bytes);
  static constexpr WireTag optional = make_tag(7, WireType::bytes);
};

struct MapProto {
  static constexpr WireTag name = make_tag(1, WireType::bytes);
  static constexpr WireTag key_type = make_tag(2, WireType::varint);
  static constexpr WireTag keys = make_tag(3, WireType::varint);
  static constexpr WireTag string_keys = make_tag(4, WireType::bytes);
  static constexpr WireTag values = make_tag(5, WireType::bytes);
};

/// `AttributeProto.AttributeType`.
enum class OnnxAttributeType : std::uint8_t {
  undefined,
  real,
  integer,
  string,
  tensor,
  graph,
  reals,
  integers,
  strings,
  tensors,
  graphs,
  sparse_tensor,
  sparse_tensors,
  type,
  types,
};

/// `SequenceProto.DataType` and `OptionalProto.DataType`.
enum class OnnxItemType : std::uint8_t { undefined, tensor, sparse_tensor, sequence, map, optional };

/// `TensorProto.DataLocation.EXTERNAL`.
inline constexpr std::int64_t external_location = 1;

}  // namespace opkit::detail::io
