// What threads may share, for ThreadSanitizer to watch. It names few ops, so that it compiles quickly.
#include <doctest/doctest.h>

#include <atomic>
#include <latch>
#include <mutex>
#include <thread>
#include <vector>

#include "opkit/analysis/analyze.hpp"
#include "opkit/cpu/control_kernels.hpp"
#include "opkit/cpu/elementwise_kernels.hpp"
#include "opkit/cpu/network_kernels.hpp"
#include "opkit/cpu/tensor_kernels.hpp"
#include "opkit/cpu/tuned_product.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/runtime/compile.hpp"
#include "opkit/runtime/thread_pool.hpp"
#include "support/contains.hpp"
#include "support/difference.hpp"
#include "support/notation.hpp"

namespace opkit::test {
namespace {

using Ops = registry<ops::Conv, ops::MatMul, ops::Add, ops::Relu, ops::Reshape, ops::Loop, ops::If,
                     ops::SequenceInsert>;
using Kernels = backend<cpu::tuned_product, cpu::elementwise_kernels, cpu::network_kernels, cpu::tensor_kernels,
                        cpu::control_kernels>;

constexpr int thread_count = 4;
constexpr std::int64_t size_count = 3;

/// Tuned kernels, a loop, a branch, a sequence, and an output in a buffer that the runner recycles.
constexpr std::string_view network =
    R"((image: f32[n, 16, 16, 16], flag: bool[], trips: i64[], list: sequence<f32[...]>) {
  rows = Reshape(Relu(Conv<pads=[1, 1, 1, 1]>(image, !f32[32, 16, 3, 3]{random})), !i64[2]{-1, 64})
  mixed = Loop<body=(i, c, x) { return c, MatMul(x, !f32[64, 64]{random}) }>(trips, _, rows)
  chosen = If<then_branch={ return Relu(mixed) }, else_branch={ return Add(mixed, rows) }>(flag)
  return Add(chosen, rows), SequenceInsert(list, rows) })";

const AnalysisOptions small_batches{.facts = {"n <= 3"}};

void on_threads(FunctionRef<void(int thread)> work) {
  std::latch start(thread_count);
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int thread = 0; thread < thread_count; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
}

std::vector<Data> inputs_of_batch(std::int64_t batch, std::int64_t trips = 2) {
  return {random_tensor(DType::f32, {batch, 16, 16, 16}, 1), Tensor::scalar(batch % 2 == 0),
          Tensor::scalar(trips), Data::sequence({Tensor::scalar(1.0F)})};
}

template <class T>
T must(Result<T> result) {
  REQUIRE(result.status().message() == "");
  return *std::move(result);
}

/// Notes whether any task ran on another thread than its caller's.
class WatchedPool final : public Executor {
 public:
  int workers() const override { return pool_.workers(); }

  void for_each(std::int64_t count, Task task) override {
    pool_.for_each(count, [&](std::int64_t index, int worker) {
      if (worker > 0) has_helped.store(true, std::memory_order_relaxed);
      task(index, worker);
    });
  }

  std::atomic<bool> has_helped = false;

 private:
  ThreadPool pool_{3};
};

// This comes first, while no op has built its schema.
TEST_CASE("threads analyse, compile and run one graph") {
  const Graph graph = parse_graph(network);
  const std::vector<Data> inputs = inputs_of_batch(1);
  std::vector<std::vector<Data>> results(thread_count);
  on_threads([&](int thread) {
    const Program program = must(compile<Kernels>(must(analyze<Ops>(graph))));
    results[to_size(thread)] = must(program.runner().run(inputs));
  });
  for (const std::vector<Data>& result : results) CHECK(difference(result, results[0]) == "");
}

TEST_CASE("threads compile one model, and print its types") {
  const auto model = must(analyze<Ops>(parse_graph(network), small_batches));
  on_threads([&](int) {
    const Program program = must(compile<Kernels>(model));
    CHECK(to_string(program.outputs()[0]->type) == "f32[128 * n, 64]");
  });
}

TEST_CASE("runners share a program, a pool and inputs, and free each other's results") {
  const Program program = must(compile<Kernels>(must(analyze<Ops>(parse_graph(network), small_batches))));
  std::vector<std::vector<Data>> inputs;
  std::vector<std::vector<Data>> expected;
  for (std::int64_t batch = 1; batch <= size_count; ++batch) {
    inputs.push_back(inputs_of_batch(batch));
    expected.push_back(must(program.runner().run(inputs_of_batch(batch))));
  }
  const std::vector<Data> too_large = inputs_of_batch(size_count + 1);

  WatchedPool pool;
  std::mutex mutex;
  std::vector<Data> latest;
  on_threads([&](int thread) {
    Runner runner = program.runner({.executor = &pool});
    for (int round = 0; round < 2 * size_count; ++round) {
      const std::size_t size = to_size((thread + round / 2) % size_count);
      std::vector<Data> results = must(runner.run(inputs[size]));
      CHECK(difference(results, expected[size]) == "");
      const std::lock_guard guard(mutex);
      latest.swap(results);
    }
    check_contains(runner.steps().at(1).kernel, "conv.");
    check_contains(runner.run(too_large).status().message(), "it was stated that n <= 3");
  });
  CHECK(pool.has_helped.load());
}

TEST_CASE("one flag cancels many runners") {
  const Program program = must(compile<Kernels>(must(analyze<Ops>(parse_graph(network)))));
  const std::vector<Data> endless = inputs_of_batch(1, INT64_MAX);
  ThreadPool pool(2);
  std::atomic<bool> cancel = false;
  on_threads([&](int thread) {
    Runner runner = program.runner({.executor = &pool, .cancel = &cancel});
    if (thread > 0) {
      CHECK(runner.run(endless).status().is(ErrorCode::cancelled));
    } else {
      CHECK(runner.run(inputs_of_batch(1)).ok());
      cancel = true;
    }
  });
}

}  // namespace
}  // namespace opkit::test
