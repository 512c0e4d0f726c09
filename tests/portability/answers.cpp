// Runs a small model and checks its results, NaN among them. check_portability.cmake compiles this file from
// the single header for each platform, and twice with different flags into one program. CHECK names the
// function.
#include <array>
#include <bit>
#include <cstdio>
#include <opkit/opkit.hpp>

namespace {

using namespace opkit;

constexpr std::int64_t count = 6;
using Row = std::array<float, count>;

constexpr float unordered = std::bit_cast<float>(0x7FC00000U);
constexpr Row input{unordered, -1.5F, 0, 0.5F, 2.5F, 10};

// What NumPy gives.
constexpr std::array expected{
    Row{unordered, 0, 0, 0.5F, 2.5F, 10},                                // Relu
    Row{unordered, 0.22313016F, 1, 1.6487213F, 12.182494F, 22026.466F},  // Exp
    Row{unordered, -2, 0, 0, 2, 10},                                     // Round
    Row{1, 0, 0, 0, 0, 0},                                               // IsNaN
    Row{1, 1, 0, 1, 1, 1},                                               // to bool and back
    Row{unordered, -1.5F, 0, 0.5F, 2.5F, 10},                            // to f16 and back
    Row{-1.5F, 0, 0.5F, 2.5F, 10, unordered},                            // Unique
};

Graph make_graph() {
  Graph graph;
  graph.set_opset(21);
  graph.add_input("x", {DType::f32, {count}});
  const auto add = [&](const char* op, const char* from, const char* to) { graph.add_node(op, {from}, {to}); };
  const auto cast = [&](const char* from, DType dtype, const char* to) {
    graph.add_node("Cast", {from}, {to}, {{"to", static_cast<std::int64_t>(dtype)}});
  };
  add("Relu", "x", "relu");
  add("Exp", "x", "exp");
  add("Round", "x", "round");
  add("IsNaN", "x", "flags");
  cast("flags", DType::f32, "is_nan");
  cast("x", DType::boolean, "truths");
  cast("truths", DType::f32, "truth");
  cast("x", DType::f16, "halves");
  cast("halves", DType::f32, "half");
  add("Unique", "x", "sorted");
  graph.outputs = {"relu", "exp", "round", "is_nan", "truth", "half", "sorted"};
  return graph;
}

/// By the bits, to be right under any flags.
bool agrees(const Tensor& found, const Row& wanted, std::int64_t k) {
  const auto magnitude = [](std::int32_t bits) { return bits & 0x7FFFFFFF; };
  constexpr std::int32_t infinity = 0x7F800000;
  constexpr std::int32_t units_in_last_place = 4;
  const auto a = found.at<std::int32_t>(k);
  const auto b = TensorView(wanted.data(), {count}).at<std::int32_t>(k);
  if (magnitude(b) > infinity) return magnitude(a) > infinity;
  return magnitude(b) == 0 ? magnitude(a) == 0 : std::abs(std::int64_t{a} - b) <= units_in_last_place;
}

Status check(const Program& program) {
  ThreadPool pool(2);
  OPKIT_TRY_ASSIGN(const auto outputs, program.runner({.executor = &pool}).run({Tensor::vector<float>(input)}));
  for (std::size_t output = 0; output < expected.size(); ++output) {
    const Tensor& found = outputs[output].tensor();
    for (std::int64_t k = 0; k < count; ++k) {
      if (found.size() == count && agrees(found, expected[output], k)) continue;
      return invalid("output {} is {} on {}, expected {}", output,
                     Span<float>::of(found.as<float>(), found.size()), program.target(), expected[output]);
    }
  }
  return {};
}

Status check_every_target() {
  using Ops = registry<ops::Relu, ops::Exp, ops::Round, ops::IsNaN, ops::Cast, ops::Unique>;
  OPKIT_TRY(write_onnx(make_graph(), "answers.onnx"));
  for (const simd::Target target : simd::all_targets) {
    if (!simd::is_available(target)) continue;
    OPKIT_TRY_ASSIGN(const Program program, load<Ops, cpu::all>("answers.onnx", {.target = target}));
    OPKIT_TRY(check(program));
  }
  return {};
}

}  // namespace

bool CHECK() {
  const Status outcome = check_every_target();
  if (!outcome) std::puts(opkit::format("{}: {}", __func__, outcome.message()).c_str());
  return outcome.ok();
}
