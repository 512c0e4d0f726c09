#include "cli/tool.hpp"

namespace opkit::test::cli {

TEST_CASE_FIXTURE(Tool, "convert writes the model at another opset, with the sizes that were fixed") {
  Graph graph = concat_model();
  graph.add_node("Softmax", {"both"}, {"shares"}, {{"axis", 0}});
  graph.outputs = {"shares"};
  save("m.onnx", graph);
  CHECK(output_of("convert m.onnx --opset 11 -o old.onnx") == "opset 17 to 11; nodes rewritten: 1\n");
  check_contains(output_of("convert m.onnx --opset=21 -o m.onnx --dim p=3 --json"),
                 R"("to": 21, "rewritten_nodes": 0, "dropped_functions": [])");

  CHECK(read_onnx(path() / "old.onnx")->nodes.size() == 4);
  CHECK(read_onnx(path() / "m.onnx")->find("past")->type.shape == std::vector<DeclaredDim>{3, 2});
}

TEST_CASE_FIXTURE(Tool, "convert lists what blocks it, and writes nothing") {
  Graph graph = concat_model();
  graph.add_input("square", {DType::f32, {2, 2}});
  graph.add_node("Det", {"square"}, {"z"}).name = "two\nlines";
  graph.outputs = {"z"};
  save("m.onnx", graph);
  check_failure(
      "convert m.onnx --opset 7 -o old.onnx", 1,
      "the lowest that works is 11\nopkit:   node \"two\\u000alines\" (Det, opset 17): the op needs opset 11");
  CHECK(!std::filesystem::exists(path() / "old.onnx"));
  check_failure("convert m.onnx -o old.onnx", 2, "--opset N is missing");
  check_failure("convert m.onnx --opset 6 -o old.onnx", 2, "from 7 to 27");
  check_failure("convert m.onnx --opset 11 -o old.onnx --fact p==3", 2, "--fact cannot be used");
}

}  // namespace opkit::test::cli
