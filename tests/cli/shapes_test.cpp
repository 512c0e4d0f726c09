#include "cli/tool.hpp"

namespace opkit::test::cli {

TEST_CASE_FIXTURE(Tool, "shapes lists every value") {
  save("m.onnx", concat_model());
  CHECK(output_of("shapes m.onnx") ==
        "past  input   f32[p, 2]\nnext  input   f32[n, 2]\nboth  Concat  f32[n + p, 2]\n");
  check_contains(output_of("shapes m.onnx --dim p=5 --shape next=3x2"), "both  Concat  f32[8, 2]");
  check_contains(output_of("shapes m.onnx --json"), R"("dtype": "f32", "shape": ["n + p", 2])");
  check_failure("shapes m.onnx --dim q=5", 1, "no input has a dimension named \"q\"");
}

TEST_CASE_FIXTURE(Tool, "shapes tells what the model needs, and what it does not know") {
  Graph graph = concat_model();
  graph.value("next").type = {DType::f32, {"n", "width"}};
  graph.add_node("Mystery", {"both"}, {"z"});
  save("m.onnx", graph);
  const std::string text = output_of("shapes m.onnx");
  check_contains(text, "The model runs only if:\n  width == 2  node \"join\"");
  check_contains(text, "as the file declares them:\n  node 1 (Mystery");
}

TEST_CASE_FIXTURE(Tool, "shapes takes facts, and lists costs") {
  save("m.onnx", concat_model());
  check_contains(output_of("shapes m.onnx --fact p==3"), "both  Concat  f32[n + 3, 2]");
  check_failure("shapes m.onnx --fact q==2", 1, "no input has a dimension named \"q\"");
  check_contains(output_of("shapes m.onnx --cost"), "peak activation bytes  16 * n + 16 * p");
  check_contains(output_of("shapes m.onnx --cost --json --dim n=1 --dim p=2"), R"("peak_bytes": 48)");
}

TEST_CASE_FIXTURE(Tool, "shapes saves what it found, even over the model itself") {
  Graph graph = concat_model();
  graph.add_node("Concat", {"both", "both"}, {"wide"}, {{"axis", 1}});
  graph.outputs = {"wide"};
  save("m.onnx", graph);
  output_of("shapes m.onnx -o m.onnx");

  const Result<Graph> saved = read_onnx(path() / "m.onnx");
  REQUIRE(saved.ok());
  CHECK(saved->find("both")->type.shape == std::vector<DeclaredDim>{"n + p", 2});
  CHECK(saved->find("wide")->type.shape == std::vector<DeclaredDim>{"n + p", 4});
  check_failure("shapes m.onnx -o none/out.onnx", 1, "cannot write \"none/out.onnx\"");
}

}  // namespace opkit::test::cli
