// Encodes ONNX's TensorProto and SparseTensorProto. The messages borrow the tensors' elements.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/io/onnx_schema.hpp"
#include "opkit/io/wire_writer.hpp"

namespace opkit::detail::io {

/// The layout of a file that holds a model's weights.
class ExternalData {
 public:
  explicit ExternalData(std::string location) : location_(std::move(location)) {}

  /// Small tensors stay in the model, since other tools' shape inference reads them there.
  static bool takes(std::string_view bytes) { return bytes.size() >= smallest_taken; }

  /// Places `bytes` in the file, and says in `tensor` where they are.
  void add(std::string_view bytes, WireWriter& tensor) {
    const std::int64_t offset = round_up(size_, page_size);
    pieces_.emplace_back(padding.data(), to_size(offset - size_));
    pieces_.push_back(bytes);
    size_ = offset + std::ssize(bytes);

    add_entry(tensor, "location", location_);
    add_entry(tensor, "offset", format("{}", offset));
    add_entry(tensor, "length", format("{}", bytes.size()));
    tensor.add_integer(TensorProto::data_location, external_location);
  }

  Span<std::string_view> pieces() const { return pieces_; }

 private:
  static constexpr std::size_t smallest_taken = 1024;
  static constexpr std::int64_t page_size = 4096;  ///< onnx.proto asks for offsets that can be mapped.
  static constexpr std::array<char, page_size> padding{};

  static void add_entry(WireWriter& tensor, std::string_view key, std::string_view value) {
    WireWriter entry;
    entry.add_bytes(EntryProto::key, key);
    entry.add_bytes(EntryProto::value, value);
    tensor.add_message(TensorProto::external_data, entry);
  }

  std::string location_;
  std::vector<std::string_view> pieces_;
  std::int64_t size_ = 0;
};

inline WireWriter encode_tensor_header(DType dtype, Span<std::int64_t> shape) {
  WireWriter out;
  out.add_each(TensorProto::dims, shape);
  out.add_integer(TensorProto::data_type, static_cast<int>(dtype));
  return out;
}

inline WireWriter encode_tensor(const TensorView& tensor, std::string_view name = {},
                                ExternalData* external = nullptr) {
  WireWriter out = encode_tensor_header(tensor.dtype, tensor.shape);
  out.add_unless_empty(TensorProto::name, name);
  if (tensor.dtype == DType::string) {
    for (std::int64_t k = 0; k < tensor.size(); ++k)
      out.add_bytes(TensorProto::string_data, tensor.at<std::string_view>(k));
  } else if (external != nullptr && ExternalData::takes(bytes_of(tensor))) {
    external->add(bytes_of(tensor), out);
  } else {
    out.add_borrowed(TensorProto::raw_data, bytes_of(tensor));
  }
  return out;
}

/// Lists the elements that are not all zero bits, or not empty strings. They take a byte or more each.
inline WireWriter encode_sparse_tensor(const TensorView& dense, std::string_view other_value_fields) {
  const bool is_text = dense.dtype == DType::string;
  const std::size_t width = to_size(size_of(dense.dtype));
  std::vector<std::int64_t> positions;
  std::string raw_data;
  WireWriter strings;
  for (std::int64_t k = 0; k < dense.size(); ++k) {
    const std::string_view element =
        is_text ? dense.at<std::string_view>(k) : bytes_of(dense).substr(to_size(k) * width, width);
    if (is_text ? element.empty() : element.find_first_not_of('\0') == std::string_view::npos) continue;
    positions.push_back(k);
    if (is_text) {
      strings.add_bytes(TensorProto::string_data, element);
    } else {
      raw_data += element;
    }
  }

  WireWriter values = encode_tensor_header(dense.dtype, {std::ssize(positions)});
  values.add_unless_empty(TensorProto::raw_data, raw_data);
  values.add_encoded(strings.encoded());
  values.add_encoded(other_value_fields);
  WireWriter indices = encode_tensor_header(DType::i64, {std::ssize(positions)});
  indices.add_each(TensorProto::int64_data, positions);

  WireWriter out;
  out.add_message(SparseTensorProto::values, values);
  out.add_message(SparseTensorProto::indices, indices);
  out.add_each(SparseTensorProto::dims, dense.shape);
  return out;
}

}  // namespace opkit::detail::io
