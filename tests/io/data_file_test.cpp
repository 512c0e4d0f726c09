#include "opkit/io/data_file.hpp"

#include "io/messages.hpp"
#include "support/files.hpp"

namespace opkit::test::io::data_file {

using namespace std::string_literals;

std::string npy(const std::string& header, const std::string& elements, char version = 1) {
  const std::string length = raw<std::size_t>({header.size()}).substr(0, version == 1 ? 2 : 4);
  return "\x93NUMPY"s + version + '\0' + length + header + elements;
}

std::string header(std::string_view type, std::string_view shape, std::string_view fortran = "False") {
  return format("{'descr': '{}', 'fortran_order': {}, 'shape': {}, }\n", type, fortran, shape);
}

std::string read_npy(const std::string& file) { return describe(must(parse_npy({file}))); }

TEST_CASE("npy files are read in every layout") {
  for (const char version : {'\1', '\2', '\3'}) {
    CHECK(read_npy(npy(header("<f4", "(2,)"), raw<float>({1, 2}), version)) == "f32[2] [1, 2]");
  }
  CHECK(read_npy(npy(header("<f8", "()"), raw<double>({3}))) == "f64[] [3]");
  CHECK(read_npy(npy(header("<i8", "(0, 3)", "True"), "")) == "i64[0, 3] []");
  CHECK(read_npy(npy(header("|b1", "(2L,)"), "\1\0"s)) == "bool[2] [1, 0]");
  CHECK(read_npy(npy(header(">i2", "(2,)"), "\1\0\0\2"s)) == "i16[2] [256, 2]");
  CHECK(read_npy(npy(header(">c8", "()"), "\x3f\x80\0\0\x40\0\0\0"s)) == "c64[] [1, 2]");
  CHECK(read_npy(npy(header("|u1", "(2, 3, 2)", "True"),
                     raw<std::uint8_t>({0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11}))) ==
        "u8[2, 3, 2] [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]");
  CHECK(read_npy(npy(header("<U2", "(2,)"), raw<char32_t>({U'é', 0, U'€', U'😀'}))) == "string[2] [é, €😀]");
  CHECK(read_npy(npy(header("|S2", "(2,)"), "a\0bc"s)) == "string[2] [a, bc]");
  CHECK(read_npy(npy(R"({"shape":(1,),"descr":"u1"})", "\7")) == "u8[1] [7]");
}

TEST_CASE("faulty npy files are refused") {
  const auto refusal = [](const std::string& file) { return parse_npy({file}).status(); };
  const std::string whole = npy(header("<f4", "(2,)"), raw<float>({1, 2}));
  for (std::size_t size = 6; size < whole.size(); ++size)
    check_refusal(refusal(whole.substr(0, size)), "truncated");
  check_refusal(refusal(npy(header("|O", "(1,)"), "")), "pickled");
  check_refusal(refusal(npy(header("<M8[s]", "(1,)"), "")), "'<M8[s]'");
  check_refusal(refusal(npy("{'descr': [('a', '<f4')]}", "")), "named fields");
  check_refusal(refusal(npy(header("<f4", "(-1,)"), "")), "malformed");
  check_refusal(refusal(npy(header("<U0", "(9,)"), "")), "malformed");
  check_refusal(refusal(npy(header("<f4", "(99999999999, 99999999999)"), "")), "cannot have the shape");
  check_refusal(refusal(npy(header("<U1", "()"), raw<char32_t>({0xD800}))), "no Unicode character");
  check_refusal(refusal(npy("", "", 4)), "version 4");
  check_refusal(refusal("PK\3\4"), ".npz");
}

TEST_CASE("npy files are written as NumPy's format states") {
  const ScratchFolder folder;
  REQUIRE(write_data(folder / "x.npy", Tensor::vector<float>({1, 2})).ok());
  std::string expected = "{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}";
  expected.resize(128 - 11, ' ');
  CHECK(folder.read("x.npy") == npy(expected + "\n", raw<float>({1, 2})));

  REQUIRE(write_data(folder / "s.npy", Tensor::vector<std::string_view>({"aé€😀", ""})).ok());
  CHECK(describe(must(read_data(folder / "s.npy")).tensor()) == "string[2] [aé€😀, ]");
  check_refusal(write_data(folder / "s.npy", Tensor::vector<std::string_view>({"\xC0\x80"})), "not UTF-8");
  check_refusal(write_data(folder / "b.npy", must(Tensor::allocate(DType::bf16, {0}))),
                "NumPy has no type bf16");
  check_refusal(read_data(folder / "x.npy", Container::sequence).status(), "holds one tensor");
}

/// Also checks that writing the data gives the message back.
Data read_message(const std::string& message, Container container) {
  const ScratchFolder folder;
  Data data = must(read_data(folder.write("in.pb", message), container));
  REQUIRE(write_data(folder / "out.pb", data, container).ok());
  CHECK(folder.read("out.pb") == message);
  return data;
}

TEST_CASE("tensors, sequences, optionals and maps are read and written") {
  const std::string tensor = tensor_head(DType::f32, {}) + text(9, raw<float>({4}));
  const std::string sequence = number(2, 1) + text(3, tensor) + text(3, tensor);
  const std::string map = number(2, 8) + text(4, "a") + text(4, "b") + text(5, sequence);

  CHECK(read_message(tensor, Container::tensor).tensor().is_aligned());
  CHECK(describe(read_message(sequence, Container::sequence).items()[1].tensor()) == "f32[] [4]");
  CHECK(read_message(number(2, 1), Container::sequence).kind() == Data::Kind::sequence);
  CHECK(read_message(number(2, 0), Container::optional_tensor).is_none());
  CHECK(read_message(number(2, 1) + text(3, tensor), Container::optional_tensor).is_tensor());
  CHECK(read_message(number(2, 3) + text(5, sequence), Container::optional_sequence).items().size() == 2);
  CHECK(describe(read_message(map, Container::map).keys()) == "string[2] [a, b]");
  CHECK(describe(read_message(number(2, 4) + text(6, map), Container::sequence_of_maps).items()[0].values()) ==
        "f32[2] [4, 4]");
  CHECK(describe(read_message(number(2, 7) + number(3, -1) + number(3, 5) + text(5, sequence), Container::map)
                     .keys()) == "i64[2] [-1, 5]");

  check_refusal(parse_data({tensor}, Container::sequence).status(), "no sequence or optional has");
  check_refusal(parse_data({number(3, 1)}, Container::map).status(), "1 keys and 0 values");
  std::string nested;
  for (int depth = 0; depth < 100; ++depth) nested = text(5, nested);
  CHECK(parse_data({nested}, Container::sequence).status().is(ErrorCode::limit));
}

}  // namespace opkit::test::io::data_file
