// Runs a model file, the easy way and the real-time way. See docs/running.md and docs/limits.md.
#include <array>
#include <atomic>
#include <cstdio>
#include <filesystem>

#include "opkit/cpu/all.hpp"
#include "opkit/io/load.hpp"
#include "opkit/ops/all.hpp"
#include "opkit/runtime/thread_pool.hpp"

using namespace opkit;

void print(const TensorView& tensor) {
  std::puts(format("{} {}", tensor, Span<float>::of(tensor.as<float>(), tensor.size())).c_str());
}

Status run_once(const std::filesystem::path& path) {
  using Ops = registry<ops::Relu, ops::Add>;  // or ops::all
  OPKIT_TRY_ASSIGN(const Program program, load<Ops, cpu::all>(path));
  const Tensor input = Tensor::of<float>({1, 3}, {-1, 0, 2});
  OPKIT_TRY_ASSIGN(const auto outputs, program.runner().run({input}));
  print(outputs[0].tensor());
  return {};
}

Status run_on_own_buffers(const Program& program) {
  ThreadPool pool(2);
  Runner runner = program.runner({.executor = &pool});
  OPKIT_TRY(runner.prepare({Ints{2, 3}}));

  const std::array<float, 6> x{1, 2, 3, -4, -5, -6};
  std::array<float, 6> y{};
  OPKIT_TRY(runner.run({TensorView(x.data(), {2, 3})}, {MutableTensorView(y.data(), {2, 3})}));
  print(TensorView(y.data(), {2, 3}));
  return {};
}

Status run_warily(const std::filesystem::path& path) {
  const Limits limits{.max_memory = 64 << 20, .max_loop_trips = 10'000};
  using Ops = registry<ops::Relu, ops::Add>;
  OPKIT_TRY_ASSIGN(const Program program, load<Ops, cpu::all>(path, {.limits = limits}));

  std::atomic<bool> cancel = false;
  Runner runner = program.runner({.cancel = &cancel});
  cancel = true;  // from any thread, at any time
  const auto outputs = runner.run({Tensor::of<float>({1, 3}, {-1, 0, 2})});
  if (outputs.status().is(ErrorCode::cancelled)) std::puts("cancelled");
  return {};
}

Status run_stream(const std::filesystem::path& path) {
  const CompileOptions options{.state = {{"total_out", "total"}}, .fixed = {{"gain", Tensor::scalar(2.0F)}}};
  OPKIT_TRY_ASSIGN(const Program program, load<registry<ops::Mul, ops::Add>, cpu::all>(path, options));

  alignas(buffer_alignment) std::array<std::byte, 256> arena{};
  Runner runner = program.runner({.arena = arena, .real_time = true});
  OPKIT_TRY(runner.prepare({Ints{2}}));

  std::array<float, 2> chunk{1, 2};
  for (int count = 0; count < 3; ++count)
    OPKIT_TRY(runner.run({TensorView(chunk.data(), {2})}, {MutableTensorView(chunk.data(), {2})}));
  runner.reset();  // for the next stream
  print(TensorView(chunk.data(), {2}));
  return {};
}

Graph running_total() {
  Graph graph;
  graph.set_opset(17);
  graph.add_input("x", {DType::f32, {"channels"}});
  graph.add_input("total", {DType::f32, {"channels"}});
  graph.add_input("gain", {DType::f32, {}});
  graph.add_node("Add", {"x", "total"}, {"total_out"});
  graph.add_node("Mul", {"total_out", "gain"}, {"y"});
  graph.add_output("y");
  graph.add_output("total_out");
  return graph;
}

Status run_example(const std::filesystem::path& path) {
  Graph graph;
  graph.set_opset(17);
  graph.add_input("x", {DType::f32, {"batch", 3}});
  graph.add_node("Relu", {"x"}, {"positive"});
  graph.add_node("Add", {"x", "positive"}, {"y"});
  graph.add_output("y");
  OPKIT_TRY(write_onnx(graph, path));

  OPKIT_TRY(run_once(path));
  OPKIT_TRY_ASSIGN(const Program program, load<registry<ops::Relu, ops::Add>, cpu::all>(path));
  OPKIT_TRY(run_on_own_buffers(program));
  OPKIT_TRY(run_warily(path));

  OPKIT_TRY(write_onnx(running_total(), path));
  return run_stream(path);
}

int main() {
  const Status outcome = run_example("example.onnx");
  if (!outcome) std::fputs(format("{}\n", outcome.message()).c_str(), stderr);
  return outcome ? 0 : 1;
}
