// A whole program that builds a model and runs it. See docs/installing.md.
#include <cstdio>
#include <opkit/opkit.hpp>

using namespace opkit;

Status run_relu() {
  Graph graph;  // or read_onnx(path)
  graph.add_input("x", {DType::f32, {"n"}});
  graph.add_node("Relu", {"x"}, {"y"});
  graph.add_output("y");

  OPKIT_TRY_ASSIGN(const auto model, analyze<registry<ops::Relu>>(graph));
  OPKIT_TRY_ASSIGN(const Program program, compile<cpu::reference>(model));
  OPKIT_TRY_ASSIGN(const auto outputs, program.runner().run({Tensor::vector<float>({-1, 2})}));
  const Tensor& y = outputs[0].tensor();
  std::puts(format("{} = [{}, {}]", model.type("y"), y.at<float>(0), y.at<float>(1)).c_str());
  return {};
}

int main() {
  const Status outcome = run_relu();
  if (!outcome) std::fputs(format("{}\n", outcome.message()).c_str(), stderr);
  return outcome ? 0 : 1;
}
