// Decodes ONNX's TensorProto and SparseTensorProto. Elements that are stored as they lie in memory are not
// copied.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/core/function_ref.hpp"
#include "opkit/core/limits.hpp"
#include "opkit/io/bytes.hpp"
#include "opkit/io/onnx_schema.hpp"

namespace opkit {

/// Gives the whole of the file that a tensor names as the `location` of its data.
using ExternalFiles = FunctionRef<Result<SharedBytes>(std::string_view location)>;

namespace detail::io {

inline constexpr auto no_external_files = [](std::string_view location) -> Result<SharedBytes> {
  return unsupported("its data is in the file \"{}\", which only read_onnx(path) can open", location);
};

inline Result<DType> read_dtype(std::int64_t number) {
  if (const auto dtype = dtype_from_onnx(number)) return *dtype;
  return unsupported("its element type is number {}, expected 1 to {}", number, dtype_count - 1);
}

/// The repeated field that holds elements of this type when `raw_data` does not, and the bytes that each entry
/// gives. A complex number takes two entries, and an entry of a packed type is a whole byte.
struct TypedField {
  WireTag tag;
  int width;
};

constexpr TypedField typed_field_of(DType dtype) {
  switch (dtype) {
    case DType::f32:
    case DType::c64: return {TensorProto::float_data, sizeof(float)};
    case DType::f64:
    case DType::c128: return {TensorProto::double_data, sizeof(double)};
    case DType::i64: return {TensorProto::int64_data, sizeof(std::int64_t)};
    case DType::u32:
    case DType::u64: return {TensorProto::uint64_data, size_of(dtype)};
    default: return {TensorProto::int32_data, std::max(size_of(dtype), 1)};
  }
}

struct StoredTensor {
  std::string_view name;
  Tensor tensor;
  std::string other_fields;
};

class TensorReader {
 public:
  /// `owner` keeps alive every message that this reader is given.
  TensorReader(std::shared_ptr<const void> owner, ExternalFiles files, const Limits& limits)
      : owner_(std::move(owner)), files_(files), memory_(limits.max_memory) {}

  /// With `may_lack_data`, a message that has only a type and a shape gives a tensor whose `data` is null.
  Result<StoredTensor> read(std::string_view message, bool may_lack_data = false) const {
    StoredTensor stored;
    Header header;
    OPKIT_TRY(read_header(message, header, stored));
    Result<Tensor> tensor = read_elements(message, header, may_lack_data);
    if (!tensor) return in_tensor(stored.name, tensor.status());
    stored.tensor = *std::move(tensor);
    return stored;
  }

  /// The result is dense.
  Result<StoredTensor> read_sparse(std::string_view message) const {
    std::string_view values_message;
    std::string_view indices_message;
    Ints shape;
    WireReader field(message);
    while (field.next()) {
      switch (field.tag()) {
        case SparseTensorProto::values: values_message = field.bytes(); break;
        case SparseTensorProto::indices: indices_message = field.bytes(); break;
        case SparseTensorProto::dims:
        case packed(SparseTensorProto::dims): field.append_integers(SparseTensorProto::dims, shape); break;
        default: break;
      }
    }
    OPKIT_TRY(field.status());
    OPKIT_TRY_ASSIGN(StoredTensor stored, read(values_message));
    Result<Tensor> dense = densify(stored.tensor, indices_message, shape);
    if (!dense) return in_tensor(stored.name, dense.status());
    stored.tensor = *std::move(dense);
    return stored;
  }

 private:
  struct Header {
    Ints shape;
    std::int64_t data_type = 0;
    std::optional<std::string_view> raw_data;
    bool has_other_data = false;  ///< Which is read once the type and the size are known.
    bool is_external = false;
  };

  static Status in_tensor(std::string_view name, const Status& failure) {
    return name.empty() ? failure : failure.within(format("tensor \"{}\"", name));
  }

  static Status read_header(std::string_view message, Header& header, StoredTensor& stored) {
    WireReader field(message);
    while (field.next()) {
      switch (packed(field.tag())) {
        case packed(TensorProto::float_data):
        case packed(TensorProto::double_data):
        case packed(TensorProto::int32_data):
        case packed(TensorProto::int64_data):
        case packed(TensorProto::uint64_data):
        case TensorProto::string_data:
        case TensorProto::external_data: header.has_other_data = true; continue;
        default: break;
      }
      switch (field.tag()) {
        case TensorProto::dims:
        case packed(TensorProto::dims): field.append_integers(TensorProto::dims, header.shape); break;
        case TensorProto::data_type: header.data_type = field.integer(); break;
        case TensorProto::name: stored.name = field.bytes(); break;
        case TensorProto::raw_data: header.raw_data = field.bytes(); break;
        case TensorProto::data_location: header.is_external = field.integer() == external_location; break;
        case TensorProto::segment: return unsupported("a tensor is stored in segments");
        default: stored.other_fields += field.encoded();
      }
    }
    return field.status();
  }

  Result<Tensor> read_elements(std::string_view message, const Header& header, bool may_lack_data) const {
    OPKIT_TRY_ASSIGN(const DType dtype, read_dtype(header.data_type));
    if (dtype == DType::undefined) return invalid("it has no element type");
    OPKIT_TRY_ASSIGN(const std::int64_t count, count_elements(header.shape));
    if (count > 0 && !header.has_other_data && !header.raw_data) {
      if (may_lack_data) return Tensor(TensorView(dtype, header.shape, nullptr));
      return invalid("it has no data, expected {}{}", dtype, header.shape);
    }
    if (dtype == DType::string) return read_strings(message, header.shape);
    if (header.raw_data && !header.is_external)
      return view_as_tensor(dtype, header.shape, {*header.raw_data, owner_});

    const std::int64_t size = byte_size(dtype, count);
    OPKIT_TRY_ASSIGN(SharedBytes stored, header.is_external ? read_external(message, size)
                                                            : read_typed_field(message, dtype, size));
    return view_as_tensor(dtype, header.shape, std::move(stored));
  }

  static Result<Tensor> read_strings(std::string_view message, const Ints& shape) {
    std::vector<std::string_view> strings;
    for (WireReader field(message); field.next();) {
      if (field.tag() == TensorProto::string_data) strings.push_back(field.bytes());
    }
    if (std::ssize(strings) != element_count(shape)) {
      return invalid("it has {} strings, expected {} for the shape {}", strings.size(), element_count(shape),
                     shape);
    }
    return Tensor::copy_of(TensorView(strings.data(), shape));
  }

  Result<SharedBytes> read_typed_field(std::string_view message, DType dtype, std::int64_t size) const {
    const TypedField typed = typed_field_of(dtype);
    const std::int64_t expected = size / typed.width;
    // An entry takes a byte or more, so a false shape is found out before it costs memory.
    if (expected > std::ssize(message)) return invalid("it has too little data for its {} entries", expected);

    std::shared_ptr<std::byte> memory;
    std::int64_t found = 0;
    WireReader field(message);
    while (field.next()) {
      if (field.tag() != typed.tag && field.tag() != packed(typed.tag)) continue;
      const bool is_array = field.tag() != typed.tag && wire_type(typed.tag) != WireType::varint;
      if (is_array && found == 0 && std::ssize(field.bytes()) == size)
        return SharedBytes{field.bytes(), owner_};
      if (!memory) {
        OPKIT_TRY_ASSIGN(memory, memory_.allocate(size));
      }
      field.for_each_number(typed.tag, [&](std::uint64_t bits) {
        if (found < expected) std::memcpy(memory.get() + found * typed.width, &bits, to_size(typed.width));
        ++found;
      });
    }
    OPKIT_TRY(field.status());
    if (found != expected) return invalid("it has {} entries of data, expected {}", found, expected);
    return SharedBytes{as_text(Span<std::byte>::of(memory.get(), size)), memory};
  }

  static std::optional<std::string_view> find_external_entry(std::string_view message,
                                                             std::string_view wanted) {
    for (WireReader field(message); field.next();) {
      if (field.tag() != TensorProto::external_data) continue;
      std::string_view key;
      std::string_view value;
      for (WireReader part(field.bytes()); part.next();) {
        if (part.tag() == EntryProto::key) key = part.bytes();
        if (part.tag() == EntryProto::value) value = part.bytes();
      }
      if (key == wanted) return value;
    }
    return std::nullopt;
  }

  static Result<std::int64_t> read_external_number(std::string_view message, std::string_view key) {
    const std::string_view text = find_external_entry(message, key).value_or("0");
    std::int64_t number = 0;
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (fault == std::errc() && end == text.data() + text.size() && number >= 0) return number;
    return invalid("the {} of its external data is \"{}\", expected a number of bytes", key, text);
  }

  Result<SharedBytes> read_external(std::string_view message, std::int64_t size) const {
    const auto location = find_external_entry(message, "location");
    if (!location) return invalid("its external data has no location");
    OPKIT_TRY_ASSIGN(const std::int64_t offset, read_external_number(message, "offset"));
    OPKIT_TRY_ASSIGN(const std::int64_t length, read_external_number(message, "length"));
    if (length != 0 && length != size)
      return invalid("its external data has {} bytes, expected {}", length, size);

    OPKIT_TRY_ASSIGN(SharedBytes file, files_(*location));
    if (offset > std::ssize(file.bytes) - size) {
      return invalid("the external data file \"{}\" is truncated: it has {} bytes, expected {} from offset {}",
                     *location, file.bytes.size(), size, offset);
    }
    file.bytes = file.bytes.substr(to_size(offset), to_size(size));
    return file;
  }

  /// Where the dense tensor holds value number `entry`. `indices` has flat positions or rows of coordinates.
  static Result<std::int64_t> dense_position(const Tensor& indices, std::int64_t entry, const Ints& shape) {
    const Ints extents = indices.rank() == 1 ? Ints{element_count(shape)} : shape;
    std::int64_t position = 0;
    for (std::int64_t axis = 0; axis < extents.size(); ++axis) {
      const auto index = indices.at<std::int64_t>(entry * extents.size() + axis);
      if (index < 0 || index >= extents[axis]) {
        return invalid("sparse value {} has the index {}, expected 0 to {}", entry, index, extents[axis] - 1);
      }
      position = position * extents[axis] + index;
    }
    return position;
  }

  Result<Tensor> allocate_dense(DType dtype, const Ints& shape) const {
    OPKIT_TRY(count_elements(shape).status());
    if (size_of(dtype) == 0) return unsupported("it is a sparse tensor of the packed type {}", dtype);
    OPKIT_TRY_ASSIGN(Tensor dense, Tensor::allocate(dtype, shape, memory_));
    std::memset(dense.writable<std::byte>(), 0, to_size(dense.bytes()));
    return dense;
  }

  Result<Tensor> densify(const Tensor& values, std::string_view indices_message, const Ints& shape) const {
    OPKIT_TRY_ASSIGN(Tensor dense, allocate_dense(values.dtype, shape));
    const std::int64_t count = values.size();
    if (count == 0) return dense;

    OPKIT_TRY_ASSIGN(const StoredTensor stored, read(indices_message));
    const Tensor& indices = stored.tensor;
    if (indices.dtype != DType::i64 ||
        (indices.shape != Ints{count} && indices.shape != Ints{count, shape.size()})) {
      return invalid("its sparse indices are {}, expected i64[{}] or i64[{}, {}]", indices, count, count,
                     shape.size());
    }
    const int width = size_of(values.dtype);
    for (std::int64_t entry = 0; entry < count; ++entry) {
      OPKIT_TRY_ASSIGN(const std::int64_t position, dense_position(indices, entry, shape));
      std::memcpy(dense.writable<std::byte>() + position * width, values.as<std::byte>() + entry * width,
                  to_size(width));
    }
    return values.dtype == DType::string ? Tensor::copy_of(dense, memory_) : Result<Tensor>(dense);
  }

  std::shared_ptr<const void> owner_;
  ExternalFiles files_;
  MemoryBudget memory_;
};

}  // namespace detail::io
}  // namespace opkit
