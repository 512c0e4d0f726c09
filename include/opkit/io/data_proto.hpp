// A model's inputs and outputs as ONNX's test data has them: TensorProto, SequenceProto, OptionalProto,
// MapProto.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/core/data.hpp"
#include "opkit/graph/declared_type.hpp"
#include "opkit/io/tensor_reader.hpp"
#include "opkit/io/tensor_writer.hpp"

namespace opkit {
namespace detail::io {

/// The message that holds such a value, named by the field that it takes in a sequence or an optional.
constexpr WireTag message_kind(Container container) {
  switch (container) {
    case Container::tensor: return CollectionProto::tensor;
    case Container::sequence:
    case Container::sequence_of_maps: return CollectionProto::sequence;
    case Container::map: return CollectionProto::map;
    default: return CollectionProto::optional;
  }
}

class DataReader {
 public:
  DataReader(std::shared_ptr<const void> owner, const Limits& limits)
      : tensors_(std::move(owner), no_external_files, limits), max_nesting_(limits.max_nesting) {}

  Result<Data> read(WireTag kind, std::string_view message, int nesting = 0) {
    if (nesting > max_nesting_) {
      return error(ErrorCode::limit, "the data nests too deeply; max_nesting is {}", max_nesting_);
    }
    if (kind == CollectionProto::map) return read_map(message, nesting);
    if (kind == CollectionProto::tensor || kind == CollectionProto::sparse_tensor) {
      OPKIT_TRY_ASSIGN(const StoredTensor stored, kind == CollectionProto::tensor
                                                      ? tensors_.read(message)
                                                      : tensors_.read_sparse(message));
      OPKIT_TRY_ASSIGN(Tensor tensor, stored.tensor.aligned());
      return Data(std::move(tensor));
    }
    OPKIT_TRY_ASSIGN(std::vector<Data> items, read_items(message, nesting));
    if (kind == CollectionProto::sequence) return Data::sequence(std::move(items));
    return items.empty() ? Data() : items.back();
  }

 private:
  Result<std::vector<Data>> read_items(std::string_view message, int nesting) {
    std::vector<Data> items;
    WireReader field(message);
    while (field.next()) {
      switch (field.tag()) {
        case CollectionProto::name:
        case CollectionProto::elem_type: break;
        case CollectionProto::tensor:
        case CollectionProto::sparse_tensor:
        case CollectionProto::sequence:
        case CollectionProto::map:
        case CollectionProto::optional: {
          OPKIT_TRY_ASSIGN(Data item, read(field.tag(), field.bytes(), nesting + 1));
          items.push_back(std::move(item));
          break;
        }
        // Otherwise a file that holds a plain tensor would pass for an empty sequence.
        default:
          return invalid("it has field {}, which no sequence or optional has", field_number(field.tag()));
      }
    }
    OPKIT_TRY(field.status());
    return items;
  }

  Result<Data> read_map(std::string_view message, int nesting) {
    Ints integer_keys;
    std::vector<std::string_view> string_keys;
    bool has_string_keys = false;
    std::vector<Data> items;
    WireReader field(message);
    while (field.next()) {
      if (field.tag() == MapProto::key_type)
        has_string_keys = field.integer() == static_cast<int>(DType::string);
      if (field.tag() == MapProto::string_keys) string_keys.push_back(field.bytes());
      if (field.tag() == MapProto::keys || field.tag() == packed(MapProto::keys))
        field.append_integers(MapProto::keys, integer_keys);
      if (field.tag() == MapProto::values) {
        OPKIT_TRY_ASSIGN(items, read_items(field.bytes(), nesting));
      }
    }
    OPKIT_TRY(field.status());

    OPKIT_TRY_ASSIGN(Tensor keys,
                     Tensor::copy_of(has_string_keys ? TensorView(string_keys.data(), {std::ssize(string_keys)})
                                                     : TensorView(integer_keys.data(), {integer_keys.size()})));
    if (keys.size() != std::ssize(items))
      return invalid("the map has {} keys and {} values", keys.size(), items.size());
    OPKIT_TRY_ASSIGN(Tensor values, stack_scalars(items));
    return Data::map(std::move(keys), std::move(values));
  }

  static Result<Tensor> stack_scalars(Span<Data> items) {
    const DType dtype = items.empty() ? DType::f32 : items.front().tensor().dtype;
    const int width = size_of(dtype);
    OPKIT_TRY_ASSIGN(Tensor stack, Tensor::allocate(dtype, {items.size()}));
    for (std::int64_t k = 0; k < items.size(); ++k) {
      const Tensor& item = items[k].tensor();
      if (!items[k].is_tensor() || item.dtype != dtype || item.size() != 1 || width == 0) {
        return unsupported("value {} of the map is not a single number or string of the same type as the rest",
                           k);
      }
      std::memcpy(stack.writable<std::byte>() + k * width, item.data, to_size(width));
    }
    return Tensor::copy_of(stack);  // which takes in the characters of strings
  }

  TensorReader tensors_;
  std::int64_t max_nesting_;
};

class DataWriter {
 public:
  /// The message borrows from `data`.
  static Result<WireWriter> encode(const Data& data, Container container, std::string_view name) {
    const WireTag kind = message_kind(container);
    if (kind == CollectionProto::optional) {
      return data.is_none() ? encode_items({}, OnnxItemType::undefined, name)
                            : encode_items({data}, item_kind(data).type, name);
    }
    if (kind != item_kind(data).tag) return invalid("the data is not in the container that is declared for it");
    return encode_item(data, name);
  }

 private:
  struct ItemKind {
    WireTag tag;
    OnnxItemType type;
  };

  static ItemKind item_kind(const Data& data) {
    switch (data.kind()) {
      case Data::Kind::tensor: return {CollectionProto::tensor, OnnxItemType::tensor};
      case Data::Kind::sequence: return {CollectionProto::sequence, OnnxItemType::sequence};
      case Data::Kind::map: return {CollectionProto::map, OnnxItemType::map};
      default: return {CollectionProto::optional, OnnxItemType::optional};
    }
  }

  static WireWriter encode_item(const Data& data, std::string_view name) {
    if (data.is_none()) return encode_items({}, OnnxItemType::undefined, name);
    if (data.is_tensor()) return encode_tensor(data.tensor(), name);
    if (data.kind() == Data::Kind::map) return encode_map(data.keys(), data.values(), name);
    const Span<Data> items = data.items();
    return encode_items(items, items.empty() ? OnnxItemType::tensor : item_kind(items.front()).type, name);
  }

  static WireWriter encode_items(Span<Data> items, OnnxItemType type, std::string_view name) {
    WireWriter out;
    out.add_unless_empty(CollectionProto::name, name);
    out.add_integer(CollectionProto::elem_type, static_cast<int>(type));
    for (const Data& item : items) out.add_message(item_kind(item).tag, encode_item(item, {}));
    return out;
  }

  static WireWriter encode_map(const Tensor& keys, const Tensor& values, std::string_view name) {
    WireWriter out;
    out.add_unless_empty(MapProto::name, name);
    out.add_integer(MapProto::key_type, static_cast<int>(keys.dtype));
    WireWriter scalars = encode_items({}, OnnxItemType::tensor, {});
    for (std::int64_t k = 0; k < keys.size(); ++k) {
      if (keys.dtype == DType::string) {
        out.add_bytes(MapProto::string_keys, keys.at<std::string_view>(k));
      } else {
        out.add_integer(MapProto::keys, keys.at<std::int64_t>(k));
      }
      const TensorView scalar(values.dtype, {}, values.as<std::byte>() + k * size_of(values.dtype));
      scalars.add_message(CollectionProto::tensor, encode_tensor(scalar));
    }
    out.add_message(MapProto::values, scalars);
    return out;
  }
};

}  // namespace detail::io

/// The messages do not say which of them they are, so `container` does. Tensors come out aligned, and view
/// `message` if they lie so in it.
inline Result<Data> parse_data(const SharedBytes& message, Container container = Container::tensor,
                               const Limits& limits = {}) {
  return detail::io::DataReader(message.owner, limits).read(detail::io::message_kind(container), message.bytes);
}

}  // namespace opkit
