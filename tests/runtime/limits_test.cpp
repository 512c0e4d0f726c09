#include <array>
#include <atomic>
#include <thread>

#include "runtime/allocations.hpp"
#include "runtime/locks.hpp"
#include "runtime/programs.hpp"
#include "support/contains.hpp"
#include "support/difference.hpp"

namespace opkit::test::limits {

constexpr Limits one_megabyte{.max_memory = 1 << 20};

Runner runner_within(const Limits& limits, std::string_view text) {
  return program_of(text, compiled::all_kernels(), {.limits = limits}).runner();
}

void check_gives(Runner& runner, std::string_view inputs, std::string_view expected) {
  const auto results = runner.run(parse_data(inputs));
  REQUIRE(results.status().message() == "");
  CHECK(difference(*results, parse_data(expected)) == "");
}

void check_limit(const Status& outcome, std::string_view name) {
  CHECK(outcome.is(ErrorCode::limit));
  check_contains(outcome.message(), name);
}

void check_refuses(Runner& runner, std::string_view inputs, std::string_view limit_name) {
  check_limit(runner.run(parse_data(inputs)).status(), limit_name);
}

Status analysis_within(const Limits& limits, const Graph& graph) {
  return compiled::analyze(std::make_shared<Graph>(graph), {.limits = limits}).status();
}

constexpr std::string_view counter =
    "(n: i64[]) { return Loop<body=(i, c, k) { return c, Add(k, i) }>(n, _, i64[]{0}) }";

TEST_CASE("the trips of all loops of a run count together, and each run counts afresh") {
  Runner nested = runner_within({.max_loop_trips = 12}, R"((n: i64[]) {
    return Loop<body=(i, c, k) { return c, Loop<body=(j, d, m) { return d, Add(m, i64[]{1}) }>(n, _, k) }>
               (n, _, i64[]{0}) })");
  check_gives(nested, "i64[]{3}", "i64[]{9}");
  check_refuses(nested, "i64[]{4}", "max_loop_trips is 12");
  check_gives(nested, "i64[]{3}", "i64[]{9}");
}

TEST_CASE("every kind of loop is counted") {
  for (const std::string_view endless : {
           "Loop<body=(i, c, x) { return c, x }>(_, bool[]{1}, f32[1]{1})",
           "Scan<num_scan_inputs=1, body=(x) { return Neg(x) }>(f32[1000000000000, 0]{})",
           "Scan@8<num_scan_inputs=1, body=(x) { return Neg(x) }>(_, f32[1000000000000, 0]{})",
           "SequenceMap<body=(x) { return Neg(x) }>(SplitToSequence(f32[101]{0..}))",
       }) {
    check_limit(runner_within({.max_loop_trips = 100}, endless).run({}).status(), "max_loop_trips");
  }
}

TEST_CASE("a runner may have limits of its own") {
  const Program program = program_of(counter, compiled::all_kernels(), {.limits = {.max_loop_trips = 2}});
  Runner generous = program.runner({.limits = Limits{.max_loop_trips = 4}});
  check_gives(generous, "i64[]{4}", "i64[]{6}");
}

TEST_CASE("whatever grows meets the cap on memory, and the runner goes on") {
  const auto looping = [](std::string_view next, std::string_view first) {
    return format("Loop<body=(i, c, x) { return c, {} }>(n, _, {})", next, first);
  };
  for (const std::string& grown : std::vector<std::string>{
           "ConstantOfShape(Unsqueeze(n, i64[1]{0}))",
           "Range(i64[]{0}, n, i64[]{1})",
           "ConcatFromSequence<axis=0>(SplitToSequence(ConstantOfShape(Mul(n, i64[2]{1, 0}))))",
           looping("Concat<axis=0>(x, x)", "f32[1]{1}"),
           looping("StringConcat(x, x)", R"(string[1]{"a"})"),
           "SequenceLength(" + looping("SequenceInsert(x, f32[1]{1})", "SequenceEmpty()") + ")",
           "Loop<body=(i, c) { return c, f32[0]{} }>(n)",
       }) {
    CAPTURE(grown);
    Runner runner = runner_within(one_megabyte, "(n: i64[]) { return " + grown + " }");
    const auto before = runner.run(parse_data("i64[]{3}"));
    REQUIRE(before.status().message() == "");
    for (int attempt = 0; attempt < 2; ++attempt) {
      check_refuses(runner, "i64[]{1000000}", "max_memory is 1048576");
      const auto after = runner.run(parse_data("i64[]{3}"));
      REQUIRE(after.status().message() == "");
      CHECK(difference(*after, *before) == "");
    }
  }
}

TEST_CASE("many views of one long string count as its copies") {
  Runner runner = runner_within(one_megabyte, "(text: string[1]) { return Expand(text, i64[1]{2000}) }");
  check_refuses(runner, "string[1]{\"" + std::string(1000, 'x') + "\"}", "max_memory");
}

TEST_CASE("a loop does not pile up the strings of its trips") {
  const std::string text = "string[1]{\"" + std::string(1000, 'x') + "\"}";
  Runner runner = runner_within(one_megabyte, R"((text: string[1]) {
    return Loop<body=(i, c, x) { return c, StringConcat(text, string[1]{""}) }>(i64[]{2000}, _, text) })");
  check_gives(runner, text, text);
}

TEST_CASE("folding, packing and planning keep to the cap on memory") {
  Runner unfolded = runner_within(one_megabyte, "ReduceSum(ConstantOfShape(i64[1]{1000000}))");
  check_limit(unfolded.prepare({}), "max_memory");

  const auto product =
      compiled::analyze(std::make_shared<Graph>(parse_graph("MatMul(f32[8, 600], f32[600, 600]{1})")));
  check_limit(compiled::compile(*product, {.limits = one_megabyte}).status(), "max_memory");

  Runner runner = runner_within(one_megabyte, "ReduceSum(Neg(f32[n]))");
  check_limit(runner.prepare({Ints{1000000}}), "max_memory");
  check_gives(runner, "f32[2]{1, 2}", "f32[1]{-3}");
}

TEST_CASE("compiling leaves a long product of constants to the run") {
  const Program program = program_of("{ c = ConstantOfShape(i64[2]{1100, 1100})  return MatMul(c, c) }",
                                     compiled::reference_kernels());
  REQUIRE(program.compiled().steps.size() == 1);
  CHECK(program.compiled().steps[0].node->op_name() == "MatMul");
}

TEST_CASE("ranks are limited, in analysis and in a run") {
  const Graph graph = parse_graph("Unsqueeze(f32[2, 3], i64[1]{0})");
  CHECK(analysis_within({.max_rank = 3}, graph).ok());
  check_limit(analysis_within({.max_rank = 2}, graph), "output 0 has 3 axes; max_rank is 2");
  check_limit(analysis_within({.max_rank = 1}, graph), "input 0 has 2 axes; max_rank is 1");

  Runner runner = runner_within({}, R"((n: i64[]) {
    return Loop<body=(i, c, x) { return c, Unsqueeze(x, i64[1]{0}) }>(n, _, f32[]{1}) })");
  check_refuses(runner, "i64[]{65}", "max_rank is 64");
  check_gives(runner, "i64[]{2}", "f32[1, 1]{1}");
}

TEST_CASE("nesting is limited") {
  std::string text = "f32[1]{1}";
  for (int level = 0; level < 3; ++level)
    text = "If<then_branch={ return " + text + " }, else_branch={ return f32[1]{2} }>(flag)";
  const Graph graph = parse_graph("(flag: bool[]) { return " + text + " }");
  CHECK(analysis_within({.max_nesting = 3}, graph).ok());
  check_limit(analysis_within({.max_nesting = 2}, graph), "max_nesting is 2");
}

TEST_CASE("another thread cancels a run that would never end") {
  struct Witness final : StepObserver {
    void before_step(std::size_t) override { has_started = true; }
    void after_step(std::size_t) override {}
    std::atomic<bool> has_started = false;
  } witness;

  std::atomic<bool> cancel = false;
  Runner runner =
      program_of(counter).runner({.limits = Limits{.max_loop_trips = INT64_MAX}, .cancel = &cancel});
  runner.observe(&witness);
  std::thread canceller([&] {
    while (!witness.has_started) std::this_thread::yield();
    cancel = true;
  });
  CHECK(runner.run({Tensor::scalar<std::int64_t>(INT64_MAX)}).status().is(ErrorCode::cancelled));
  canceller.join();
  CHECK(runner.run(parse_data("i64[]{4}")).status().is(ErrorCode::cancelled));
  cancel = false;
  check_gives(runner, "i64[]{4}", "i64[]{6}");
}

TEST_CASE("compiling can be cancelled") {
  const std::atomic<bool> cancel = true;
  const auto model = compiled::analyze(std::make_shared<Graph>(parse_graph("Neg(f32[1]{1})")));
  CHECK(compiled::compile(*model, {.cancel = &cancel}).status().is(ErrorCode::cancelled));
}

Program accumulator() {
  return program_of("(total: f32[n], x: f32[n]) { sum = Add(total, x)  return sum, Neg(Tile(sum, i64[1]{1})) }",
                    compiled::all_kernels(), {.state = {{"sum", "total"}}});
}

TEST_CASE("a real-time run is cancelled with no allocation and no lock, and keeps its state") {
  struct Canceller final : StepObserver {
    void before_step(std::size_t) override {}
    void after_step(std::size_t) override { cancel = true; }
    std::atomic<bool> cancel = false;
  } canceller;

  Runner runner = accumulator().runner({.real_time = true, .cancel = &canceller.cancel});
  REQUIRE(runner.prepare({Ints{1}}).ok());
  const float x = 1;
  float y = 0;
  const auto run = [&] { return runner.run({TensorView(&x, {1})}, {MutableTensorView(&y, {1})}); };
  const std::array before{allocation_count(), lock_count()};
  const Status first = run();
  runner.observe(&canceller);
  const Status second = run();
  runner.observe(nullptr);
  canceller.cancel = false;
  const Status third = run();
  const std::array after{allocation_count(), lock_count()};
  CHECK(after == before);
  CHECK((first.ok() && second.is(ErrorCode::cancelled) && third.ok()));
  CHECK(y == -2);
}

TEST_CASE("a run that is refused at a new size leaves the stream where it was") {
  Runner runner = accumulator().runner({.limits = one_megabyte});
  check_gives(runner, "f32[1]{1}", "f32[1]{-1}");
  check_refuses(runner, "f32[100000]{1}", "max_memory");  // the state fits, and the rest does not
  check_refuses(runner, "f32[300000]{1}", "max_memory");
  check_gives(runner, "f32[1]{1}", "f32[1]{-2}");
}

}  // namespace opkit::test::limits
