#include <array>
#include <thread>

#include "opkit/runtime/thread_pool.hpp"
#include "runtime/programs.hpp"
#include "support/difference.hpp"

namespace opkit::test::running {

std::string outcome_of(Runner& runner, std::string_view inputs, std::string_view expected) {
  const auto results = runner.run(parse_data(inputs));
  if (!results) return std::string(results.status().message());
  return difference(*results, parse_data(expected));
}

TEST_CASE("a wrong input is named, and leaves the runner usable") {
  Runner runner = program_of("(x: f32[n, 2], y: f32[m, 2]) { return Add(x, y) }").runner();
  CHECK(outcome_of(runner, "f32[1, 2]{1}", "") == "got 1 inputs, expected 2: [x, y]");
  CHECK(outcome_of(runner, "f64[1, 2]{1}; f32[1, 2]{1}", "") ==
        "input \"x\" is f64[1, 2], expected f32[n, 2]: convert it to f32");
  CHECK(outcome_of(runner, "f32[1, 2]{1}; f32[1, 3]{1}", "") == "input \"y\" is f32[1, 3], expected f32[m, 2]");
  CHECK(outcome_of(runner, "[f32[1, 2]{1}]; f32[1, 2]{1}", "") ==
        "input \"x\" is sequence<f32[1, 2]>, expected f32[n, 2]");
  for (int attempt = 0; attempt < 2; ++attempt) {
    CHECK(outcome_of(runner, "f32[2, 2]{1}; f32[3, 2]{1}", "") ==
          "n is 2 (axis 0 of input \"x\") and m is 3 (axis 0 of input \"y\"), but node 0 (Add) needs "
          "n == m or n == 1 or m == 1: node 0 (Add): the shapes [2, 2] and [3, 2] do not broadcast");
  }
  CHECK(outcome_of(runner, "f32[2, 2]{1..}; f32[1, 2]{1}", "f32[2, 2]{2..}") == "");
}

TEST_CASE("one name for two sizes does not tie them together") {
  Runner runner = program_of("(x: f32[n], y: f32[n]) { return Sub(Shape(x), Shape(y)) }").runner();
  CHECK(outcome_of(runner, "f32[5]{0}; f32[2]{0}", "i64[1]{3}") == "");
}

TEST_CASE("a runner follows changing sizes, and sizes that depend on data") {
  Runner runner =
      program_of("(x: f32[n], shape: i64[2]) { return Neg(Reshape(Relu(x), shape)), Size(x) }").runner();
  CHECK(outcome_of(runner, "f32[4]{1..}; i64[2]{2, 2}", "f32[2, 2]{-1, -2, -3, -4}; i64[]{4}") == "");
  CHECK(outcome_of(runner, "f32[4]{1}; i64[2]{4, 1}", "f32[4, 1]{-1}; i64[]{4}") == "");
  CHECK(outcome_of(runner, "f32[4]{1}; i64[2]{3, 1}", "") ==
        "node 1 (Reshape): f32[4] cannot take the shape [3, 1]");
  CHECK(outcome_of(runner, "f32[0]{}; i64[2]{-1, 1}", "f32[0, 1]{}; i64[]{0}") == "");
  CHECK(outcome_of(runner, "f32[999]{2}; i64[2]{-1, 9}", "f32[111, 9]{-2}; i64[]{999}") == "");
  CHECK(!runner.output_shape(0));
  CHECK(runner.output_shape(1) == Ints{});
  CHECK(runner.steps().back().allocates);
}

TEST_CASE("shape arithmetic and reshapes leave nothing to run") {
  Runner runner =
      program_of("(x: f32[n, 6]) { return Tanh(Reshape(x, Concat<axis=0>(Shape<end=1>(x), i64[2]{2, 3}))) }")
          .runner();
  REQUIRE(runner.prepare({Ints{4, 6}}).ok());
  REQUIRE(runner.steps().size() == 1);
  CHECK(to_string(runner.steps()[0].output) == "f32[4, 2, 3]");
}

TEST_CASE("intermediate tensors share memory") {
  std::string chain = "f32[32, 32]";
  for (int k = 0; k < 20; ++k) chain = format("Transpose(Tanh({}))", chain);
  Runner runner = program_of(chain, compiled::reference_kernels()).runner();
  REQUIRE(runner.prepare({Ints{32, 32}}).ok());
  CHECK(runner.arena_bytes() == 2 * 32 * 32 * 4);
}

TEST_CASE("a value is not overwritten while a view of it, or the caller, still needs it") {
  Runner runner = program_of(R"((x: f32[2]) {
    a = Neg(x)  view = Reshape(a, i64[2]{1, 2})  b = Abs(a)
    return Add(view, Neg(b)), b })")
                      .runner();
  CHECK(outcome_of(runner, "f32[2]{1, -2}", "f32[1, 2]{-2, 0}; f32[2]{1, 2}") == "");
}

TEST_CASE("output buffers are checked, and may be the input buffers") {
  Runner runner = program_of("(x: f32[2, 2]) { y = Transpose(x) return y, Identity(x), y }").runner();
  std::array<float, 4> state{1, 2, 3, 4};
  std::array<float, 4> before{};
  std::array<float, 4> again{};
  const auto view = [](std::array<float, 4>& room) { return MutableTensorView(room.data(), {2, 2}); };

  CHECK(runner.run({view(state)}, {view(state), view(before), view(again)}).ok());
  CHECK(state == std::array<float, 4>{1, 3, 2, 4});
  CHECK(before == std::array<float, 4>{1, 2, 3, 4});
  CHECK(again == state);
  CHECK(
      runner.run({view(state)}, {MutableTensorView(again.data(), {4}), view(before), view(again)}).message() ==
      "the buffer for output \"y\" is f32[4], expected f32[2, 2]");
}

TEST_CASE("threads share a program and a pool") {
  const Program program = program_of("(x: f32[n, 128]) { return Softmax(MatMul(x, f32[128, 256]{random})) }");
  const Tensor input = random_tensor(DType::f32, {96, 128}, 1);
  const std::vector<Data> want = *program.runner().run({input});

  ThreadPool pool(3);
  std::array<std::string, 3> faults;
  {
    std::vector<std::jthread> threads;
    threads.reserve(faults.size());
    for (std::string& fault : faults) {
      threads.emplace_back([&] {
        Runner runner = program.runner({&pool});
        for (int run = 0; run < 5; ++run) fault += difference(*runner.run({input}), want);
      });
    }
  }
  CHECK(faults == std::array<std::string, 3>{});
}

}  // namespace opkit::test::running
