#include <cmath>

#include "cli/tool.hpp"

namespace opkit::test::cli {

struct ToolWithInputs : Tool {
  ToolWithInputs() {
    save("m.onnx", concat_model());
    save("input_0.pb", Tensor::of<float>({1, 2}, {1, 2}));
    save("input_1.pb", Tensor::of<float>({1, 2}, {3, 4.5}));
  }
};

TEST_CASE_FIXTURE(ToolWithInputs, "run writes its outputs as ONNX's test data") {
  CHECK(output_of("run m.onnx --inputs . --outputs new/folder --threads 2").empty());
  const Result<Data> output = read_data(path() / "new/folder/output_0.pb");
  REQUIRE(output.ok());
  REQUIRE(to_string(output->tensor()) == "f32[2, 2]");
  CHECK(format("{}", Span<float>::of(output->tensor().as<float>(), 4)) == "[1, 2, 3, 4.5]");
}

TEST_CASE_FIXTURE(ToolWithInputs, "run summarises its outputs") {
  CHECK(output_of("run m.onnx --inputs .") == "both  f32[2, 2] = [1, 2, 3, 4.5]\n");
  save("x.npy", Tensor::of<float>({4, 2}, {0, 0, 0, 0, 0, 0, -12, NAN}));
  CHECK(output_of("run m.onnx --inputs . --input next=x.npy") ==
        "both  f32[5, 2] = [1, 2, 0, 0, 0, 0, 0, 0, ...], min -12, max 2, mean -1, 1 NaN\n");
  CHECK(output_of("run m.onnx --inputs . --json") ==
        R"({"outputs": [{"name": "both", "value": {"dtype": "f32", "shape": [2, 2], "first": [1, 2, 3, 4.5], )"
        R"("min": 1, "max": 4.5, "mean": 2.625, "nans": 0}}]})"
        "\n");
}

TEST_CASE_FIXTURE(ToolWithInputs, "a wrong input is named, and nothing is written") {
  save("double.npy", Tensor::of<double>({1, 2}, {1, 2}));
  save("flat.npy", Tensor::vector<float>({1, 2}));
  const std::string run = "run m.onnx --outputs out ";
  check_failure(run + "--inputs . --input next=double.npy", 1,
                "input \"next\" is f64[1, 2], expected f32[n, 2]");
  check_failure(run + "--inputs . --input next=flat.npy", 1, "input \"next\" is f32[2], expected f32[n, 2]");
  check_failure(run + "--inputs . --dim n=3", 1, "input \"next\" is f32[1, 2], expected f32[3, 2]");
  check_failure(run + "--input past=input_0.pb", 1, "input \"next\": got nothing, expected f32[n, 2]");
  check_failure(run + "--input last=flat.npy", 1, "no input is named \"last\"; the inputs are [past, next]");
  check_failure(run + "--inputs none", 1, "input \"past\": cannot read \"none/input_0.pb\"");
  CHECK_FALSE(std::filesystem::exists(path() / "out"));
}

TEST_CASE_FIXTURE(ToolWithInputs, "outputs appear together or not at all") {
  Graph graph = concat_model();
  graph.add_output("past");
  save("m.onnx", graph);
  std::filesystem::create_directories(path() / "out/output_1.pb");
  check_failure("run m.onnx --inputs . --outputs out", 1, "cannot write \"out/output_1.pb\"");
  CHECK(std::distance(std::filesystem::directory_iterator(path() / "out"), {}) == 1);
}

TEST_CASE_FIXTURE(Tool, "run takes and gives sequences and optionals") {
  Graph graph;
  graph.set_opset(17);
  for (const auto& [name, container] :
       {std::pair("list", Container::sequence), {"maybe", Container::optional_tensor}}) {
    graph.add_input(name, DType::i64);
    graph.value(name).type.container = container;
    graph.add_output(name);
  }
  save("m.onnx", graph);
  save("list.pb", Data::sequence({Tensor::scalar<std::int64_t>(7)}), Container::sequence);
  CHECK(output_of("run m.onnx --input list=list.pb") ==
        "list   sequence of 1, the first i64[] = [7]\nmaybe  empty\n");
}

TEST_CASE_FIXTURE(ToolWithInputs, "bench times given or made-up inputs") {
  const std::string json = output_of("bench m.onnx --inputs . --seconds 0 --json", "OPKIT_TARGET=portable");
  for (const char* part :
       {R"({"median_ms": )", R"("first_result_ms": )", R"("runs": 5,)", R"("target": "portable")"}) {
    check_contains(json, part);
  }
  const std::string profile = output_of("bench m.onnx --dim p=30 --seconds 0 --profile");
  check_contains(profile, "past: f32[30, 2]");
  check_contains(profile, "join  Concat  f32[31, 2]");
  check_failure("bench m.onnx", 1, "OPKIT_TARGET is \"sse\", expected one of [portable,", "OPKIT_TARGET=sse");
}

}  // namespace opkit::test::cli
