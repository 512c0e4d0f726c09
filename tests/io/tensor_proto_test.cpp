#include "io/messages.hpp"

namespace opkit::test::io::tensor_proto {

using enum DType;

std::string read_weight(const std::string& tensor) { return weight_of(must(parse(model_with_weight(tensor)))); }
Status refuse_weight(const std::string& tensor) { return parse(model_with_weight(tensor)).status(); }

TEST_CASE("raw and packed floats are viewed where they lie") {
  for (const int field : {9, 4}) {
    const std::string model = model_with_weight(tensor_head(f32, {2}) + text(field, raw<float>({1.5, -2})));
    const Graph graph = must(parse_onnx(as_bytes(model)));
    CHECK(weight_of(graph) == "f32[2] [1.5, -2]");
    CHECK(graph.find("w")->initializer->data == model.data() + model.find(raw<float>({1.5})));
  }
}

TEST_CASE("typed fields are read packed, unpacked and split") {
  CHECK(read_weight(tensor_head(f32, {2}) + real(4, 1) + real(4, 2)) == "f32[2] [1, 2]");
  CHECK(read_weight(tensor_head(f32, {3}) + text(4, raw<float>({1, 2})) + real(4, 3)) == "f32[3] [1, 2, 3]");
  CHECK(read_weight(tensor_head(c64, {}) + real(4, 1) + real(4, 2)) == "c64[] [1, 2]");
  CHECK(read_weight(tensor_head(c128, {1}) + text(10, raw<double>({1, 2}))) == "c128[1] [1, 2]");
  CHECK(read_weight(tensor_head(f64, {}) + varint(10 * 8 + 1) + raw<double>({0.1})) == "f64[] [0.1]");
  CHECK(read_weight(tensor_head(i64, {2}) + text(7, varint(-1) + varint(1LL << 40))) ==
        "i64[2] [-1, 1099511627776]");
  CHECK(read_weight(tensor_head(i16, {2}) + number(5, -300) + number(5, 7)) == "i16[2] [-300, 7]");
  CHECK(read_weight(tensor_head(u32, {1}) + number(11, 0xFF000001)) == "u32[1] [1, 0, 0, 255]");
  CHECK(read_weight(tensor_head(f16, {1}) + number(5, 0x3C00)) == "f16[1] [0, 60]");
  CHECK(read_weight(tensor_head(u4, {3}) + number(5, 0x21) + number(5, 0x03)) == "u4[3] [33, 3]");
  CHECK(read_weight(tensor_head(i2, {4}) + number(5, 0xE4)) == "i2[4] [228]");
  CHECK(read_weight(tensor_head(string, {2}) + text(6, "é") + text(6, "")) == "string[2] [é, ]");
  CHECK(read_weight(text(1, varint(2) + varint(0)) + number(2, 1)) == "f32[2, 0] []");
}

TEST_CASE("any byte other than 0 is true") {
  CHECK(read_weight(tensor_head(boolean, {3}) + text(9, raw<std::uint8_t>({0, 1, 255}))) ==
        "bool[3] [0, 1, 1]");
}

TEST_CASE("data that does not match its shape is refused") {
  check_refusal(refuse_weight(tensor_head(f32, {2}) + text(9, "abc")),
                "tensor \"w\": it has 3 bytes of data, expected 8 for f32[2]");
  check_refusal(refuse_weight(tensor_head(f32, {1}) + real(4, 1) + real(4, 2)),
                "2 entries of data, expected 1");
  check_refusal(refuse_weight(tensor_head(i64, {1LL << 40}) + number(7, 1)), "too little data");
  check_refusal(refuse_weight(tensor_head(string, {2}) + text(6, "a")), "1 strings, expected 2");
  check_refusal(refuse_weight(tensor_head(f32, {2})), "no data");
  check_refusal(refuse_weight(tensor_head(f32, {-1})), "cannot have the shape [-1]");
  check_refusal(refuse_weight(tensor_head(f32, {1LL << 40, 1LL << 40})), "cannot have the shape");
  check_refusal(refuse_weight(number(2, 99)), "element type is number 99");
  check_refusal(refuse_weight(number(1, 1)), "no element type");
}

std::string sparse_model(const std::string& indices, Span<std::int64_t> shape) {
  std::string sparse =
      text(1, tensor_head(f32, {2}) + text(8, "w") + real(4, 5) + real(4, 7)) + text(2, indices);
  for (const std::int64_t size : shape) sparse += number(3, size);
  return model_with(text(15, sparse));
}

TEST_CASE("sparse initializers become dense") {
  const std::string flat = tensor_head(i64, {2}) + text(9, raw<std::int64_t>({1, 5}));
  const std::string coordinates = tensor_head(i64, {2, 2}) + text(9, raw<std::int64_t>({0, 1, 1, 2}));
  CHECK(weight_of(must(parse(sparse_model(flat, {2, 3})))) == "f32[2, 3] [0, 5, 0, 0, 0, 7]");
  CHECK(weight_of(must(parse(sparse_model(coordinates, {2, 3})))) == "f32[2, 3] [0, 5, 0, 0, 0, 7]");

  check_refusal(parse(sparse_model(flat, {5})).status(), "index 5, expected 0 to 4");
  check_refusal(parse(sparse_model(coordinates, {3, 2})).status(), "index 2, expected 0 to 1");
  check_refusal(parse(sparse_model(coordinates, {2, 3, 1})).status(), "indices are i64[2, 2]");
  CHECK(parse(sparse_model(flat, {1LL << 40})).status().is(ErrorCode::limit));
  CHECK(parse(sparse_model(flat, {6}), {.max_memory = 23}).status().is(ErrorCode::limit));
}

}  // namespace opkit::test::io::tensor_proto
