#include "cli/tool.hpp"

namespace opkit::test::cli {

/// Relu, a Softmax on the last axis, and Relu again.
inline Graph softmax_model() {
  Graph graph;
  graph.set_opset(17);
  graph.add_input("x", {DType::f32, {"n", 4}});
  graph.add_node("Relu", {"x"}, {"a"});
  graph.add_node("Softmax", {"a"}, {"b"}).name = "say \"hi\"\n";
  graph.add_node("Relu", {"b"}, {"y"});
  graph.add_output("y");
  return graph;
}

TEST_CASE_FIXTURE(Tool, "check lists every fault") {
  Graph graph = softmax_model();
  save("good.onnx", graph);
  CHECK(output_of("check good.onnx") == "3 nodes, 0 faults\n");

  graph.nodes[0].attributes.push_back({"alpha", 1});
  graph.add_node("Flatten", {"x"}, {"z"}, {{"axis", 7}});
  graph.add_node("Mystery", {"z"}, {"w"});
  save("bad.onnx", graph);
  const Outcome outcome = call("check bad.onnx");
  CHECK(outcome.status == 1);
  check_contains(outcome.out,
                 "5 nodes, 2 faults\n\nFaults:\n  node 0 (Relu, opset 17): it has no attribute alpha");
  check_contains(outcome.out, "\n  node 3 (Flatten, opset 17): ");
  check_contains(outcome.out, "not validated:\n  1 node  Mystery");
}

TEST_CASE_FIXTURE(Tool, "check says what a back end takes, as text, JSON and a picture") {
  save("m.onnx", softmax_model());
  const Outcome outcome = call("check m.onnx --profile rknpu");
  CHECK(outcome.status == 1);
  check_contains(outcome.out, "rknpu: 2 of 3 nodes supported, in 2 partitions\n");
  check_contains(outcome.out, "R25: axis is -1, needs 1");

  const std::string json = call("check m.onnx --profile rknpu --json").out;
  check_contains(json, R"("verdict": "unsupported", "reasons": ["R25: axis is -1, needs 1"])");
  check_contains(json, R"("partitions": [[0], [2]])");
  const std::string dot = call("check m.onnx --profile rknpu --dot").out;
  check_contains(dot, R"(n1 [label="Softmax\nsay \"hi\"\\u000a\nR25)");
  check_contains(dot, "n1 -> n2;");
  check_contains(output_of("check m.onnx --profile openvino --sdk 2021.2 --device GPU"),
                 "2021.2 on GPU: 3 of 3");
}

TEST_CASE_FIXTURE(Tool, "check takes a profile from a file") {
  save("m.onnx", softmax_model());
  write("npu.txt", "accept Relu, Softmax: dim(in0, 0) <= 8\r\n");
  check_contains(output_of("check m.onnx --profile npu.txt --json"), R"("condition": "n <= 8")");
  check_contains(output_of("check m.onnx --profile npu.txt --dim n=8"),
                 "3 of 3 nodes supported, in 1 partition");
  write("npu.txt", "accept Relu\naccept Softmx");
  check_failure("check m.onnx --profile npu.txt", 1, "npu.txt: line 2, column 8: unknown op");
}

TEST_CASE_FIXTURE(Tool, "check --fix saves a model that the back end takes") {
  save("m.onnx", softmax_model());
  check_contains(output_of("check m.onnx --profile rknpu --fix -o fixed.onnx"),
                 "before: 2 of 3 nodes supported, in 2 partitions\nrewrote 1 node\n");
  CHECK(output_of("check fixed.onnx --profile rknpu") == "rknpu: 3 of 3 nodes supported, in 1 partition\n");
}

TEST_CASE_FIXTURE(Tool, "check refuses wrong calls") {
  check_failure("check m.onnx --profile tpu", 2, "the known ones are openvino, rknpu");
  check_failure("check m.onnx --profile openvino --sdk 2019", 2, "the known ones are 2020.4, 2021.1");
  check_failure("check m.onnx --profile openvino --device TPU", 2, "the known ones are CPU, GPU, MYRIAD");
  check_failure("check m.onnx --profile rknpu --fix", 2, "--fix and -o");
  check_failure("check m.onnx --dot", 2, "need --profile");
}

TEST_CASE_FIXTURE(Tool, "profile prints a table, a difference, and text that it reads back") {
  check_contains(output_of("profile openvino"), "| Round | since 2021.4 | since 2021.4 | since 2021.2 |");
  check_contains(output_of("profile openvino --diff 2021.2 --sdk 2021.3"),
                 "+ GatherElements, Loop, Resize, Tile on MYRIAD: [G1] accept");
  write("copy.txt", output_of("profile rknpu --text"));
  CHECK(output_of("profile copy.txt") == output_of("profile rknpu"));
}

}  // namespace opkit::test::cli
