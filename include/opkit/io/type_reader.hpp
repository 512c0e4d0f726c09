// Decodes ONNX's TypeProto.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/graph/declared_type.hpp"
#include "opkit/io/onnx_schema.hpp"
#include "opkit/io/tensor_reader.hpp"

namespace opkit::detail::io {

struct StoredType {
  DeclaredType type;
  bool is_whole = true;  ///< False if the file says more, such as a denotation or an opaque type.
};

class TypeReader {
 public:
  /// A nesting that `Container` lacks, or an opaque type, reads as a type that states nothing.
  static Result<StoredType> read(std::string_view message) {
    TypeReader reader;
    OPKIT_TRY(reader.read_type(message));
    if (!reader.is_expressible_) return StoredType{{}, false};
    return std::move(reader.stored_);
  }

 private:
  /// The container once a type of the kind `inner` is found in `outer`. None goes three deep, which bounds the
  /// recursion.
  static std::optional<Container> nest(Container outer, WireTag inner) {
    using enum Container;
    if (outer == tensor && inner == TypeProto::sequence_type) return sequence;
    if (outer == tensor && inner == TypeProto::optional_type) return optional_tensor;
    if (outer == tensor && inner == TypeProto::map_type) return map;
    if (outer == optional_tensor && inner == TypeProto::sequence_type) return optional_sequence;
    if (outer == sequence && inner == TypeProto::map_type) return sequence_of_maps;
    return std::nullopt;
  }

  Status read_type(std::string_view message) {
    WireReader field(message);
    while (field.next()) {
      switch (field.tag()) {
        case TypeProto::sparse_tensor_type: stored_.is_whole = false; [[fallthrough]];
        case TypeProto::tensor_type: OPKIT_TRY(read_tensor(field.bytes())); break;
        case TypeProto::sequence_type:
        case TypeProto::optional_type:
        case TypeProto::map_type: OPKIT_TRY(read_container(field.tag(), field.bytes())); break;
        default: stored_.is_whole = false;
      }
    }
    return field.status();
  }

  Status read_container(WireTag kind, std::string_view message) {
    const auto container = nest(stored_.type.container, kind);
    if (!container) {
      is_expressible_ = false;
      return {};
    }
    stored_.type.container = *container;
    const bool is_map = kind == TypeProto::map_type;
    WireReader field(message);
    while (field.next()) {
      if (field.tag() == (is_map ? MapTypeProto::value_type : WrapperTypeProto::elem_type)) {
        OPKIT_TRY(read_type(field.bytes()));
      } else if (is_map && field.tag() == MapTypeProto::key_type) {
        OPKIT_TRY_ASSIGN(stored_.type.key, read_dtype(field.integer()));
      } else {
        stored_.is_whole = false;
      }
    }
    return field.status();
  }

  Status read_tensor(std::string_view message) {
    WireReader field(message);
    while (field.next()) {
      if (field.tag() == TensorTypeProto::elem_type) {
        OPKIT_TRY_ASSIGN(stored_.type.dtype, read_dtype(field.integer()));
      } else if (field.tag() == TensorTypeProto::shape) {
        OPKIT_TRY(read_shape(field.bytes(), stored_.type.shape.emplace()));
      } else {
        stored_.is_whole = false;
      }
    }
    return field.status();
  }

  Status read_shape(std::string_view message, std::vector<DeclaredDim>& shape) {
    shape.reserve(count_fields(message, TensorShapeProto::dim));
    WireReader field(message);
    while (field.next()) {
      if (field.tag() == TensorShapeProto::dim) {
        OPKIT_TRY(read_dim(field.bytes(), shape.emplace_back()));
      } else {
        stored_.is_whole = false;
      }
    }
    return field.status();
  }

  Status read_dim(std::string_view message, DeclaredDim& dim) {
    WireReader field(message);
    while (field.next()) {
      switch (field.tag()) {
        case DimensionProto::dim_value: dim.size = field.integer(); break;
        case DimensionProto::dim_param: dim.name = field.bytes(); break;
        default: stored_.is_whole = false;
      }
    }
    return field.status();
  }

  StoredType stored_;
  bool is_expressible_ = true;
};

inline bool states_nothing(const DeclaredType& type) {
  return type.dtype == DType::undefined && !type.shape && type.container == Container::tensor;
}

}  // namespace opkit::detail::io
