// The fields of onnx.proto and onnx-data.proto that opkit interprets. It carries the others along unread.
#pragma once

#include <cstdint>

#include "opkit/io/wire_reader.hpp"

namespace opkit::detail {

struct ModelProto {
  static constexpr Tag ir_version = make_tag(1, WireType::varint);
  static constexpr Tag producer_name = make_tag(2, WireType::bytes);
  static constexpr Tag graph = make_tag(7, WireType::bytes);
  static constexpr Tag opset_import = make_tag(8, WireType::bytes);
  static constexpr Tag functions = make_tag(25, WireType::bytes);
};

struct OperatorSetIdProto {
  static constexpr Tag domain = make_tag(1, WireType::bytes);
  static constexpr Tag version = make_tag(2, WireType::varint);
};

struct GraphProto {
  static constexpr Tag node = make_tag(1, WireType::bytes);
  static constexpr Tag name = make_tag(2, WireType::bytes);
  static constexpr Tag initializer = make_tag(5, WireType::bytes);
  static constexpr Tag input = make_tag(11, WireType::bytes);
  static constexpr Tag output = make_tag(12, WireType::bytes);
  static constexpr Tag value_info = make_tag(13, WireType::bytes);
  static constexpr Tag sparse_initializer = make_tag(15, WireType::bytes);
};

struct FunctionProto {
  static constexpr Tag name = make_tag(1, WireType::bytes);
  static constexpr Tag input = make_tag(4, WireType::bytes);
  static constexpr Tag output = make_tag(5, WireType::bytes);
  static constexpr Tag attribute = make_tag(6, WireType::bytes);
  static constexpr Tag node = make_tag(7, WireType::bytes);
  static constexpr Tag opset_import = make_tag(9, WireType::bytes);
  static constexpr Tag domain = make_tag(10, WireType::bytes);
  static constexpr Tag attribute_proto = make_tag(11, WireType::bytes);
  static constexpr Tag value_info = make_tag(12, WireType::bytes);
  static constexpr Tag overload = make_tag(13, WireType::bytes);
};

struct NodeProto {
  static constexpr Tag input = make_tag(1, WireType::bytes);
  static constexpr Tag output = make_tag(2, WireType::bytes);
  static constexpr Tag name = make_tag(3, WireType::bytes);
  static constexpr Tag op_type = make_tag(4, WireType::bytes);
  static constexpr Tag attribute = make_tag(5, WireType::bytes);
  static constexpr Tag domain = make_tag(7, WireType::bytes);
  static constexpr Tag overload = make_tag(8, WireType::bytes);
};

struct AttributeProto {
  static constexpr Tag name = make_tag(1, WireType::bytes);
  static constexpr Tag f = make_tag(2, WireType::fixed32);
  static constexpr Tag i = make_tag(3, WireType::varint);
  static constexpr Tag s = make_tag(4, WireType::bytes);
  static constexpr Tag t = make_tag(5, WireType::bytes);
  static constexpr Tag g = make_tag(6, WireType::bytes);
  static constexpr Tag floats = make_tag(7, WireType::fixed32);
  static constexpr Tag ints = make_tag(8, WireType::varint);
  static constexpr Tag strings = make_tag(9, WireType::bytes);
  static constexpr Tag tensors = make_tag(10, WireType::bytes);
  static constexpr Tag graphs = make_tag(11, WireType::bytes);
  static constexpr Tag tp = make_tag(14, WireType::bytes);
  static constexpr Tag type_protos = make_tag(15, WireType::bytes);
  static constexpr Tag type = make_tag(20, WireType::varint);
  static constexpr Tag ref_attr_name = make_tag(21, WireType::bytes);
  static constexpr Tag sparse_tensor = make_tag(22, WireType::bytes);
  static constexpr Tag sparse_tensors = make_tag(23, WireType::bytes);
};

struct ValueInfoProto {
  static constexpr Tag name = make_tag(1, WireType::bytes);
  static constexpr Tag type = make_tag(2, WireType::bytes);
};

struct TypeProto {
  static constexpr Tag tensor_type = make_tag(1, WireType::bytes);
  static constexpr Tag sequence_type = make_tag(4, WireType::bytes);
  static constexpr Tag map_type = make_tag(5, WireType::bytes);
  static constexpr Tag sparse_tensor_type = make_tag(8, WireType::bytes);
  static constexpr Tag optional_type = make_tag(9, WireType::bytes);
};

/// `TypeProto.Tensor` and `TypeProto.SparseTensor`.
struct TensorTypeProto {
  static constexpr Tag elem_type = make_tag(1, WireType::varint);
  static constexpr Tag shape = make_tag(2, WireType::bytes);
};

/// `TypeProto.Sequence` and `TypeProto.Optional`.
struct WrapperTypeProto {
  static constexpr Tag elem_type = make_tag(1, WireType::bytes);
};

/// `TypeProto.Map`.
struct MapTypeProto {
  static constexpr Tag key_type = make_tag(1, WireType::varint);
  static constexpr Tag value_type = make_tag(2, WireType::bytes);
};

struct TensorShapeProto {
  static constexpr Tag dim = make_tag(1, WireType::bytes);
};

/// `TensorShapeProto.Dimension`.
struct DimensionProto {
  static constexpr Tag dim_value = make_tag(1, WireType::varint);
  static constexpr Tag dim_param = make_tag(2, WireType::bytes);
};

struct TensorProto {
  static constexpr Tag dims = make_tag(1, WireType::varint);
  static constexpr Tag data_type = make_tag(2, WireType::varint);
  static constexpr Tag segment = make_tag(3, WireType::bytes);
  static constexpr Tag float_data = make_tag(4, WireType::fixed32);
  static constexpr Tag int32_data = make_tag(5, WireType::varint);
  static constexpr Tag string_data = make_tag(6, WireType::bytes);
  static constexpr Tag int64_data = make_tag(7, WireType::varint);
  static constexpr Tag name = make_tag(8, WireType::bytes);
  static constexpr Tag raw_data = make_tag(9, WireType::bytes);
  static constexpr Tag double_data = make_tag(10, WireType::fixed64);
  static constexpr Tag uint64_data = make_tag(11, WireType::varint);
  static constexpr Tag external_data = make_tag(13, WireType::bytes);
  static constexpr Tag data_location = make_tag(14, WireType::varint);
};

struct SparseTensorProto {
  static constexpr Tag values = make_tag(1, WireType::bytes);
  static constexpr Tag indices = make_tag(2, WireType::bytes);
  static constexpr Tag dims = make_tag(3, WireType::varint);
};

/// `StringStringEntryProto`.
struct EntryProto {
  static constexpr Tag key = make_tag(1, WireType::bytes);
  static constexpr Tag value = make_tag(2, WireType::bytes);
};

/// `SequenceProto` and `OptionalProto`, which number their fields alike.
struct CollectionProto {
  static constexpr Tag name = make_tag(1, WireType::bytes);
  static constexpr Tag elem_type = make_tag(2, WireType::varint);
  static constexpr Tag tensor = make_tag(3, WireType::bytes);
  static constexpr Tag sparse_tensor = make_tag(4, WireType::bytes);
  static constexpr Tag sequence = make_tag(5, WireType::bytes);
  static constexpr Tag map = make_tag(6, WireType::bytes);
  static constexpr Tag optional = make_tag(7, WireType::bytes);
};

struct MapProto {
  static constexpr Tag name = make_tag(1, WireType::bytes);
  static constexpr Tag key_type = make_tag(2, WireType::varint);
  static constexpr Tag keys = make_tag(3, WireType::varint);
  static constexpr Tag string_keys = make_tag(4, WireType::bytes);
  static constexpr Tag values = make_tag(5, WireType::bytes);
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

}  // namespace opkit::detail
