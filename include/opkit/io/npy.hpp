// NumPy's .npy format (numpy.lib.format): versions 1 to 3, either byte order, C or Fortran order.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/core/utf8.hpp"
#include "opkit/io/bytes.hpp"

namespace opkit {
namespace detail::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyType {
  std::string_view code;
  DType dtype;
};

inline constexpr std::array<NpyType, 14> npy_types{{
    {"b1", DType::boolean},
    {"i1", DType::i8},
    {"i2", DType::i16},
    {"i4", DType::i32},
    {"i8", DType::i64},
    {"u1", DType::u8},
    {"u2", DType::u16},
    {"u4", DType::u32},
    {"u8", DType::u64},
    {"f2", DType::f16},
    {"f4", DType::f32},
    {"f8", DType::f64},
    {"c8", DType::c64},
    {"c16", DType::c128},
}};

struct NpyHeader {
  DType dtype = DType::undefined;
  std::int64_t item_bytes = 0;
  std::int64_t word_bytes = 0;  ///< What byte order applies to: half a complex number, or one character.
  bool is_big_endian = false;
  bool is_fortran_order = false;
  Ints shape;
};

/// Reads the header's Python literal: `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
class NpyHeaderParser {
 public:
  explicit NpyHeaderParser(std::string_view text) : rest_(text) {}

  Result<NpyHeader> parse() {
    NpyHeader header;
    bool has_shape = false;
    if (!take("{")) return malformed();
    while (!take("}")) {
      const auto key = take_string();
      if (!key || !take(":")) return malformed();
      if (*key == "descr") {
        OPKIT_TRY(parse_type(header));
      } else if (*key == "fortran_order") {
        header.is_fortran_order = take("True");
        if (!header.is_fortran_order && !take("False")) return malformed();
      } else if (*key == "shape" && take_shape(header.shape)) {
        has_shape = true;
      } else {
        return malformed();
      }
      take(",");
    }
    if (!has_shape || header.dtype == DType::undefined) return malformed();
    return header;
  }

 private:
  static Status malformed() { return invalid("the .npy header is malformed"); }

  static std::optional<std::int64_t> take_size(std::string_view& text) {
    std::int64_t size = 0;
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (fault != std::errc() || size < 0 || size > max_element_count) return std::nullopt;
    text.remove_prefix(to_size(end - text.data()));
    return size;
  }

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::optional<std::string_view> take_string() {
    const bool is_single = take("'");
    if (!is_single && !take("\"")) return std::nullopt;
    const std::size_t end = rest_.find(is_single ? '\'' : '"');
    if (end == std::string_view::npos) return std::nullopt;
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  bool take_shape(Ints& shape) {
    if (!take("(")) return false;
    while (!take(")")) {
      const auto size = take_size(rest_);
      if (!size) return false;
      shape.push_back(*size);
      take("L");  // Python 2's long integers
      take(",");
    }
    return true;
  }

  Status parse_type(NpyHeader& header) {
    const auto description = take_string();
    if (!description) return unsupported("the array has named fields, expected plain numbers or strings");
    std::string_view code = *description;
    header.is_big_endian = code.starts_with('>');
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);

    for (const NpyType& known : npy_types) {
      if (known.code != code) continue;
      header.dtype = known.dtype;
      header.item_bytes = size_of(known.dtype);
      header.word_bytes = code.starts_with('c') ? header.item_bytes / 2 : header.item_bytes;
      return {};
    }
    if (code.starts_with('O'))
      return unsupported("the array holds pickled Python objects; convert it with astype()");
    if (code.find_first_of("US") != 0)
      return unsupported("the array's type is '{}', which ONNX lacks", *description);

    header.dtype = DType::string;
    header.word_bytes = code.starts_with('U') ? std::int64_t{sizeof(char32_t)} : 1;
    code.remove_prefix(1);
    header.item_bytes = header.word_bytes * take_size(code).value_or(0);
    return header.item_bytes > 0 && code.empty() ? Status() : malformed();
  }

  std::string_view rest_;
};

/// Removes everything before the elements from `file`.
inline Result<NpyHeader> take_npy_header(std::string_view& file) {
  if (!file.starts_with(npy_magic)) {
    return invalid(file.starts_with("PK")
                       ? "this is a ZIP archive, as .npz files are; save one array with numpy.save"
                       : "this is not a .npy file");
  }
  const Status truncated = invalid("the .npy file is truncated within its header");
  const std::size_t length_at = npy_magic.size() + 2;  // after the major and minor version
  if (file.size() < length_at) return truncated;
  const int version = static_cast<std::uint8_t>(file[npy_magic.size()]);
  if (version < 1 || version > 3) return unsupported("the .npy file has version {}, expected 1 to 3", version);

  const std::size_t text_at = length_at + (version == 1 ? sizeof(std::uint16_t) : sizeof(std::uint32_t));
  if (file.size() < text_at) return truncated;
  std::uint32_t length = 0;
  std::memcpy(&length, file.data() + length_at, text_at - length_at);
  if (file.size() - text_at < length) return truncated;
  return NpyHeaderParser(std::exchange(file, file.substr(text_at + length)).substr(text_at, length)).parse();
}

/// A copy of the elements that is little-endian and in C order.
inline Result<SharedBytes> reorder_npy(const NpyHeader& header, std::string_view elements) {
  OPKIT_TRY_ASSIGN(const std::shared_ptr<std::byte> memory, MemoryBudget().allocate(std::ssize(elements)));
  char* const out = reinterpret_cast<char*>(memory.get());
  const std::int64_t count = element_count(header.shape);
  const Ints strides = row_major_strides(header.shape);
  for (std::int64_t source = 0; source < count; ++source) {
    std::int64_t target = header.is_fortran_order ? 0 : source;
    for (std::int64_t axis = 0, rest = source; header.is_fortran_order && rest > 0;
         rest /= header.shape[axis++]) {
      target += rest % header.shape[axis] * strides[axis];
    }
    std::copy_n(elements.data() + source * header.item_bytes, header.item_bytes,
                out + target * header.item_bytes);
  }
  for (std::int64_t at = 0; header.is_big_endian && at < std::ssize(elements); at += header.word_bytes) {
    std::reverse(out + at, out + at + header.word_bytes);
  }
  return SharedBytes{{out, elements.size()}, memory};
}

/// One element of bytes or of UTF-32, without the zeros that pad it.
inline Result<std::string> decode_npy_string(std::string_view item, std::int64_t word_bytes) {
  std::string text(word_bytes == 1 ? item : std::string_view());
  for (std::size_t at = 0; word_bytes > 1 && at < item.size(); at += sizeof(char32_t)) {
    char32_t point = 0;
    std::memcpy(&point, item.data() + at, sizeof(point));
    if (!append_utf8(text, point))
      return invalid("a string holds {}, which is no Unicode character", std::uint32_t{point});
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

inline Result<Tensor> decode_npy_strings(const NpyHeader& header, std::string_view elements) {
  std::vector<std::string> strings;
  for (std::size_t at = 0; at < elements.size(); at += to_size(header.item_bytes)) {
    OPKIT_TRY_ASSIGN(std::string text,
                     decode_npy_string(elements.substr(at, to_size(header.item_bytes)), header.word_bytes));
    strings.push_back(std::move(text));
  }
  const std::vector<std::string_view> views(strings.begin(), strings.end());
  return Tensor::copy_of(TensorView(views.data(), header.shape));
}

inline Result<std::string> encode_npy_header(std::string_view code, Span<std::int64_t> shape) {
  std::string text = format("{'descr': '<{}', 'fortran_order': False, 'shape': (", code);
  for (const std::int64_t size : shape) text += format("{},", size);
  text += ")}";

  std::string header = std::string(npy_magic) + '\1' + '\0';
  const std::int64_t text_at = std::ssize(header) + std::int64_t{sizeof(std::uint16_t)};
  const std::int64_t length = round_up(text_at + std::ssize(text) + 1, buffer_alignment) - text_at;
  if (length > UINT16_MAX) return unsupported("the tensor has {} axes, too many for NumPy", shape.size());
  header.append(reinterpret_cast<const char*>(&length), sizeof(std::uint16_t));
  text.resize(to_size(length - 1), ' ');
  return header + text + '\n';
}

/// The whole file: NumPy's strings are UTF-32, padded to one length.
inline Result<std::string> encode_npy_strings(const TensorView& tensor) {
  std::vector<std::u32string> strings(to_size(tensor.size()));
  std::size_t longest = 1;
  for (std::int64_t k = 0; k < tensor.size(); ++k) {
    for (auto text = tensor.at<std::string_view>(k); !text.empty();) {
      const auto point = take_utf8(text);
      if (!point) return invalid("string {} is not UTF-8", k);
      strings[to_size(k)] += *point;
    }
    longest = std::max(longest, strings[to_size(k)].size());
  }
  OPKIT_TRY_ASSIGN(std::string file, encode_npy_header(format("U{}", longest), tensor.shape));
  for (const std::u32string& text : strings) {
    file.append(reinterpret_cast<const char*>(text.data()), text.size() * sizeof(char32_t));
    file.append((longest - text.size()) * sizeof(char32_t), '\0');
  }
  return file;
}

/// A .npy file is `head`, then `elements`, which are borrowed from the tensor.
struct NpyEncoding {
  std::string head;
  std::string_view elements;
};

inline Result<NpyEncoding> encode_npy(const TensorView& tensor) {
  if (tensor.dtype == DType::string) {
    OPKIT_TRY_ASSIGN(std::string file, encode_npy_strings(tensor));
    return NpyEncoding{std::move(file), {}};
  }
  for (const NpyType& known : npy_types) {
    if (known.dtype != tensor.dtype) continue;
    OPKIT_TRY_ASSIGN(std::string header, encode_npy_header(known.code, tensor.shape));
    return NpyEncoding{std::move(header), bytes_of(tensor)};
  }
  return unsupported("NumPy has no type {}; write a .pb file", tensor.dtype);
}

}  // namespace detail::io

/// The tensor is aligned, and views `file` if its elements lie there as they do in memory.
inline Result<Tensor> parse_npy(SharedBytes file) {
  OPKIT_TRY_ASSIGN(const detail::io::NpyHeader header, detail::io::take_npy_header(file.bytes));
  OPKIT_TRY_ASSIGN(const std::int64_t count, detail::io::count_elements(header.shape));
  if (count > std::ssize(file.bytes) / header.item_bytes) {
    return invalid("the .npy file is truncated: it has {} bytes of data, too few for {}{}", file.bytes.size(),
                   header.dtype, header.shape);
  }
  file.bytes = file.bytes.substr(0, to_size(count * header.item_bytes));  // further arrays may follow
  if (header.is_fortran_order || header.is_big_endian) {
    OPKIT_TRY_ASSIGN(file, detail::io::reorder_npy(header, file.bytes));
  }
  if (header.dtype == DType::string) return detail::io::decode_npy_strings(header, file.bytes);
  OPKIT_TRY_ASSIGN(const Tensor tensor,
                   detail::io::view_as_tensor(header.dtype, header.shape, std::move(file)));
  return tensor.aligned();
}

}  // namespace opkit
