// Spells protobuf messages by hand, with the field numbers of onnx.proto, apart from the writer under test.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>

#include "opkit/io/parse_onnx.hpp"
#include "support/contains.hpp"

namespace opkit::test::io {

inline std::string varint(std::int64_t value) {
  std::string out;
  auto bits = static_cast<std::uint64_t>(value);
  for (; bits > 127; bits /= 128) out += static_cast<char>(128 + bits % 128);
  return out + static_cast<char>(bits);
}

template <class T>
std::string raw(Span<T> elements) {
  return {reinterpret_cast<const char*>(elements.data()), to_size(elements.size()) * sizeof(T)};
}

inline std::string number(int field, std::int64_t value) { return varint(field * 8) + varint(value); }
inline std::string real(int field, float value) { return varint(field * 8 + 5) + raw<float>({value}); }
inline std::string text(int field, const std::string& value) {
  return varint(field * 8 + 2) + varint(std::ssize(value)) + value;
}

/// A TensorProto that lacks only its data.
inline std::string tensor_head(DType dtype, Span<std::int64_t> shape) {
  std::string out;
  for (const std::int64_t size : shape) out += number(1, size);
  return out + number(2, static_cast<int>(dtype));
}

inline std::string model_with(const std::string& graph) {
  return number(1, 10) + text(7, graph) + text(8, text(1, "") + number(2, 17));
}

inline std::string model_with_weight(const std::string& tensor) {
  return model_with(text(5, text(8, "w") + tensor));
}

inline std::string model_with_attribute(const std::string& fields) {
  return model_with(text(1, text(4, "Op") + text(5, text(1, "a") + fields)));
}

/// The graph owns a copy of `model`, of the exact size so that ASan sees any read past it.
inline Result<Graph> parse(const std::string& model, const Limits& limits = {}) {
  return parse_onnx(std::vector<std::byte>(as_bytes(model).begin(), as_bytes(model).end()), limits);
}

template <class T>
T must(Result<T> result) {
  REQUIRE_MESSAGE(result.ok(), std::string(result.status().message()));
  return *std::move(result);
}

inline void check_refusal(const Status& status, std::string_view part) {
  check_contains(status.message(), part);
}

template <class T>
std::string describe_as(const TensorView& tensor) {
  std::vector<T> elements;
  for (std::int64_t k = 0; k < tensor.bytes() / std::int64_t{sizeof(T)}; ++k)
    elements.push_back(tensor.at<T>(k));
  return format("{} {}", tensor, elements);
}

/// `f32[2] [1, 2]`. Other types than these are listed byte by byte.
inline std::string describe(const TensorView& tensor) {
  switch (tensor.dtype) {
    case DType::f32:
    case DType::c64: return describe_as<float>(tensor);
    case DType::f64:
    case DType::c128: return describe_as<double>(tensor);
    case DType::i16: return describe_as<std::int16_t>(tensor);
    case DType::i64: return describe_as<std::int64_t>(tensor);
    case DType::string: return describe_as<std::string_view>(tensor);
    default: return describe_as<std::uint8_t>(tensor);
  }
}

inline std::string weight_of(const Graph& graph, std::string_view name = "w") {
  const Graph::Value* value = graph.find(name);
  return value != nullptr && value->initializer ? describe(*value->initializer) : "none";
}

}  // namespace opkit::test::io
