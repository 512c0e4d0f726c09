#include <random>

#include "io/messages.hpp"
#include "opkit/io/serialize_onnx.hpp"

namespace opkit::test::io::model {

using Subgraph = Graph::Attribute::Subgraph;

std::string written(const Graph& graph) { return std::string(as_text(must(serialize_onnx(graph)))); }

template <class T>
T read_attribute(const std::string& fields) {
  return std::get<T>(must(parse(model_with_attribute(fields))).nodes.at(0).attributes.at(0).content);
}

std::string float_type(const std::string& dims) { return text(1, number(1, 1) + text(2, dims)); }
std::string value_info(const std::string& name, const std::string& type) {
  return text(1, name) + text(2, type);
}

/// Has every kind of field, in the order that the writer uses.
std::string rich_model() {
  const std::string metadata = text(1, "key") + text(2, "value");
  const std::string unknown = number(1000, 42);
  const auto attribute = [](const std::string& name, const std::string& content, int type) {
    return text(1, name) + content + number(20, type);
  };
  const std::string scalar = tensor_head(DType::f32, {}) + text(9, raw<float>({2}));
  const std::string sparse = text(1, tensor_head(DType::f32, {1}) + text(9, raw<float>({3})) + text(8, "s")) +
                             text(2, tensor_head(DType::i64, {1}) + number(7, 2)) + number(3, 4);
  const std::string attributes =
      text(5, attribute("i", number(3, -1), 2) + text(13, "attribute doc")) +
      text(5, attribute("f", real(2, 0.5), 1)) + text(5, attribute("s", text(4, "text"), 3)) +
      text(5, attribute("is", number(8, 1) + number(8, 2), 7)) + text(5, attribute("fs", real(7, 1), 6)) +
      text(5, attribute("ss", text(9, "a") + text(9, ""), 8)) +
      text(5, attribute("t", text(5, scalar + text(8, "named") + text(12, "tensor doc")), 4)) +
      text(5, attribute("dataless", text(5, tensor_head(DType::f16, {7})), 4)) +
      text(5, attribute("sparse", text(22, sparse), 11)) +
      text(5, attribute("tp", text(14, float_type("")), 13)) +
      text(5, attribute("g", text(6, text(2, "body") + text(12, text(1, "x"))), 5));
  const std::string node = text(1, "x") + text(1, "") + text(2, "y") + text(3, "first") + text(4, "F") +
                           attributes + text(7, "local") + text(8, "v2") +
                           text(5, attribute("ts", text(10, scalar), 9)) + text(6, "node doc") +
                           text(9, metadata) + unknown;
  const std::string dims =
      text(1, text(2, "batch") + text(3, "DATA_BATCH")) + text(1, number(1, 0)) + text(1, "");
  const std::string maps = text(4, text(1, text(5, number(1, 8) + text(2, text(1, number(1, 1))))));
  const std::string graph =
      text(1, node) + text(2, "graph") +
      text(5, tensor_head(DType::u8, {1}) + text(8, "w") + text(9, "a") + text(16, metadata)) +
      text(11, value_info("x", float_type(dims)) + text(3, "input doc")) + text(12, value_info("y", maps)) +
      text(13, value_info("o", text(7, text(2, "opaque")))) +
      text(13, value_info("q", text(9, text(1, text(4, text(1, float_type(""))))))) + text(10, "graph doc");
  const std::string opset = text(1, "") + number(2, 17);
  const std::string function =
      text(1, "F") + text(10, "local") + text(13, "v2") + text(6, "i") +
      text(11, attribute("f", real(2, 1), 1)) + text(4, "a") + text(5, "b") +
      text(7, text(1, "a") + text(2, "b") + text(4, "Elu") + text(5, attribute("alpha", text(21, "f"), 1))) +
      text(9, opset) + text(8, "function doc");
  return number(1, 10) + text(2, "maker") + text(7, graph) + text(8, opset) + text(25, function) +
         text(14, metadata) + unknown;
}

TEST_CASE("a model is read into its parts") {
  const Graph graph = must(parse(rich_model()));
  CHECK(graph.producer == "maker");
  CHECK(graph.opsets.at(0).version == 17);
  const Graph::Node& node = graph.nodes.at(0);
  CHECK(format("{} {} {} {} {}", node.name, node.domain, node.op, node.inputs, node.outputs) ==
        "first local F [x, ] [y]");
  CHECK(describe(std::get<Tensor>(node.attributes.at(8).content)) == "f32[4] [0, 0, 3, 0]");
  CHECK(std::get<Subgraph>(node.attributes.at(10).content)->outputs.at(0) == "x");
  CHECK(graph.find("x")->type.shape == std::vector<DeclaredDim>{"batch", 0, {}});
  CHECK(graph.find("y")->type.container == Container::sequence_of_maps);
  CHECK(graph.find("y")->type.key == DType::string);
  CHECK(graph.find("q")->type.container == Container::optional_sequence);

  REQUIRE(graph.functions.size() == 1);
  const Graph::Function& function = graph.functions[0];
  CHECK(std::get<float>(function.defaults.at(0).content) == 1);
  CHECK(std::get<Graph::Reference>(function.body->nodes.at(0).attributes.at(0).content).name == "f");
}

TEST_CASE("a round trip loses nothing") { CHECK(written(must(parse(rich_model()))) == rich_model()); }

TEST_CASE("a graph that states no opset is written at the latest") {
  Graph graph;
  graph.add_input("x", {DType::f32});
  graph.add_output("x");
  CHECK(must(parse(written(graph))).opsets.at(0).version == onnx_domain.latest_opset);
}

TEST_CASE("a changed type replaces the one that the file had") {
  Graph graph = must(parse(rich_model()));
  graph.value("x").type = {DType::i8, {3}};
  const Graph copy = must(parse(written(graph)));
  CHECK(copy.find("x")->type.dtype == DType::i8);
  CHECK(copy.find("x")->doc_string == "input doc");
}

TEST_CASE("an attribute without a type has that of its content") {
  CHECK(read_attribute<std::int64_t>(number(3, 4)) == 4);
  CHECK(read_attribute<float>(real(2, 0.5)) == 0.5);
  CHECK(read_attribute<std::string>(text(4, "same")) == "same");
  CHECK(read_attribute<Ints>(text(8, varint(1) + varint(-1))) == Ints{1, -1});
  CHECK(read_attribute<Floats>(text(7, raw<float>({1, 2}))) == Floats{1, 2});
  CHECK(read_attribute<Ints>("").empty());
  CHECK(read_attribute<DeclaredType>(text(5, tensor_head(DType::f16, {7}))).shape ==
        std::vector<DeclaredDim>{7});
}

TEST_CASE("an attribute without content is zero, as proto3 writers leave it") {
  CHECK(read_attribute<std::int64_t>(number(20, 2)) == 0);
  CHECK(read_attribute<float>(number(20, 1)) == 0);
}

TEST_CASE("subgraphs nest up to a limit") {
  std::string graph;
  for (int depth = 0; depth < 65; ++depth) graph = text(1, text(4, "If") + text(5, text(6, graph)));
  CHECK(parse(model_with(graph)).status().is(ErrorCode::limit));
  CHECK(parse(model_with(graph), {.max_nesting = 65}).ok());
}

TEST_CASE("what is not a model is named") {
  check_refusal(parse("").status(), "empty");
  check_refusal(parse("<!DOCTYPE html>").status(), "not an ONNX model");
  check_refusal(parse("PK\3\4").status(), "ZIP archive");
  check_refusal(parse(tensor_head(DType::u8, {1}) + text(9, "a")).status(), "not an ONNX model");
  check_refusal(parse("version https://git-lfs.github.com/spec/v1\noid sha256:0\n").status(),
                "Git LFS pointer");
  check_refusal(parse(model_with_attribute(text(5, number(1, 1)))).status(), "node 0 (Op): attribute \"a\"");
}

TEST_CASE("a model cut short anywhere is called truncated") {
  const std::string model = model_with_weight(tensor_head(DType::u8, {200}) + text(9, std::string(200, 'a')));
  for (std::size_t size = 1; size < model.size(); ++size)
    check_refusal(parse(model.substr(0, size)).status(), "truncated");
}

TEST_CASE("a damaged model is refused, or else survives a round trip") {
  std::mt19937 random(1);
  const std::string original = rich_model();
  int accepted = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string model = original;
    for (int change = 0; change <= round % 3; ++change)
      model[random() % model.size()] = static_cast<char>(random());
    const Result<Graph> graph = parse(model);
    if (!graph) continue;
    ++accepted;
    CHECK(must(parse(written(*graph))).nodes.size() == graph->nodes.size());
  }
  CHECK(accepted > 100);
}

}  // namespace opkit::test::io::model
