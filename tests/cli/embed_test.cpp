#include "cli/tool.hpp"

namespace opkit::test::cli {

/// sum = total + x * gain; y = -sum.
class ToolWithStream : public Tool {
 public:
  ToolWithStream() {
    Graph graph;
    graph.set_opset(17);
    graph.add_input("total", {DType::f32, {"n"}});
    graph.add_input("x", {DType::f32, {"n"}});
    graph.add_input("gain", {DType::f32, {1}});
    graph.add_node("Mul", {"x", "gain"}, {"loud"});
    graph.add_node("Add", {"total", "loud"}, {"sum"});
    graph.add_node("Neg", {"sum"}, {"y"});
    graph.add_output("sum");
    graph.add_output("y");
    save("m.onnx", graph);
    save("gain é.npy", Tensor::vector<float>({2.5F}));
  }
};

TEST_CASE_FIXTURE(ToolWithStream, "embed reports without -o, and needs every size fixed") {
  const std::string report = output_of("embed m.onnx --dim n=4 --json");
  check_contains(report, R"("steps": 3, "weight_bytes": 0,)");
  check_contains(report, R"("state_bytes": 0, "port_bytes": 68})");
  CHECK(entry_count() == 4);  // the model, the gain, and what the tool printed
  check_failure("embed m.onnx", 1, "expected a tensor whose sizes are fixed");
}

TEST_CASE_FIXTURE(ToolWithStream, "embed carries state and fixes inputs") {
  const std::string report = output_of(
      "embed m.onnx --dim n=4 --state sum=total --constant 'gain=gain é.npy' -o 'my mixer.hpp' --json");
  check_contains(report, R"("namespace": "my_mixer_model")");
  check_contains(report, R"("state_bytes": 16, "port_bytes": 32})");
  const std::string header = read("my mixer.hpp");
  check_contains(header, "struct State {");
  check_contains(header, "2.5");
  CHECK(header.find("in_gain") == std::string::npos);

  check_failure("embed m.onnx --dim n=4 --state sum=other", 1, "there is no input \"other\"");
  check_failure("embed m.onnx --dim n=4 --constant gain=none.npy", 1, "cannot read \"none.npy\"");
  check_failure("embed m.onnx --state sum", 2, "expected a name, = and a value");
}

TEST_CASE_FIXTURE(ToolWithStream, "embed writes nothing past --max-ram") {
  check_failure("embed m.onnx --dim n=100 --max-ram 1K -o m.hpp", 1, "1024");
  CHECK(!std::filesystem::exists(path() / "m.hpp"));
  output_of("embed m.onnx --dim n=100 --max-ram 4K -o m.hpp");
  check_contains(read("m.hpp"), "namespace m_model");
}

}  // namespace opkit::test::cli
