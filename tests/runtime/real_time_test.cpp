#include <array>
#include <mutex>

#include "runtime/allocations.hpp"
#include "runtime/locks.hpp"
#include "runtime/programs.hpp"
#include "support/cases.hpp"
#include "support/contains.hpp"
#include "support/difference.hpp"

namespace opkit::test::real_time {

constexpr std::string_view accumulator = R"((total: f32[n], loud: bool[], x: f32[n]) {
  sum = Add(total, x)
  y = If<then_branch={ return Mul(sum, f32[]{10}) }, else_branch={ return Neg(sum) }>(loud)
  return sum, y })";

CompileOptions accumulating() {
  return {.state = {{"sum", "total"}}, .fixed = {{"loud", Tensor::scalar(true)}}};
}

Program streaming(std::string_view text, const CompileOptions& options) {
  return program_of(text, compiled::all_kernels(), options);
}

std::string refusal(std::string_view text, const CompileOptions& options) {
  const auto model = compiled::analyze(std::make_shared<Graph>(parse_graph(text)));
  return std::string(compiled::compile(*model, options).status().message());
}

std::string run_differs(Runner& runner, std::string_view inputs, std::string_view expected) {
  const auto results = runner.run(parse_data(inputs));
  return results ? difference(*results, parse_data(expected)) : std::string(results.status().message());
}

/// Runs a prepared runner with one input and one output, and requires that it neither allocates nor locks.
Tensor run_quietly(Runner& runner, const Tensor& chunk, bool resets = false) {
  Tensor result = *Tensor::allocate(DType::f32, runner.output_shape(0).value());
  const MutableTensorView output(result.dtype, result.shape, result.writable<void>());
  const TensorView& input = chunk;
  const std::array before{allocation_count(), lock_count()};
  if (resets) runner.reset();
  const Status outcome = runner.run({input}, {output});
  const std::array after{allocation_count(), lock_count()};
  REQUIRE(outcome.message() == "");
  CHECK(after == before);
  return result;
}

TEST_CASE("the count of locks notices one") {
  std::mutex mutex;
  const std::int64_t before = lock_count();
  const std::lock_guard guard(mutex);
  const std::int64_t taken = lock_count() - before;
  CHECK(taken == (can_count_locks() ? 1 : 0));
}

TEST_CASE("a real-time runner carries state in the caller's arena, with no allocation and no lock") {
  const Program program = streaming(accumulator, accumulating());
  REQUIRE(program.inputs().size() == 1);
  CHECK(program.inputs()[0]->name == "x");
  REQUIRE(program.outputs().size() == 1);
  CHECK(program.outputs()[0]->name == "y");

  alignas(buffer_alignment) std::array<std::byte, 256> arena{};
  Runner runner = program.runner({.arena = arena, .real_time = true});
  REQUIRE(runner.prepare({Ints{2}}).message() == "");
  const Tensor chunk = Tensor::vector<float>({1, 2});
  CHECK(difference({run_quietly(runner, chunk)}, parse_data("f32[2]{10, 20}")) == "");
  CHECK(difference({run_quietly(runner, chunk)}, parse_data("f32[2]{20, 40}")) == "");
  CHECK(difference({run_quietly(runner, chunk, true)}, parse_data("f32[2]{10, 20}")) == "");
}

TEST_CASE("each runner has its own state, which starts afresh at a new size") {
  const Program program = streaming(accumulator, accumulating());
  Runner runner = program.runner();
  Runner other = program.runner();
  CHECK(run_differs(runner, "f32[1]{1}", "f32[1]{10}") == "");
  CHECK(run_differs(other, "f32[1]{5}", "f32[1]{50}") == "");
  CHECK(run_differs(runner, "f32[1]{1}", "f32[1]{20}") == "");
  CHECK(run_differs(runner, "f32[2]{1, 3}", "f32[2]{10, 30}") == "");
}

TEST_CASE("state may be an input passed on, and may have an initial value") {
  const char* delay = "(x: f32[1], last: f32[m]) { kept = Identity(x)  y = Identity(last)  return y, kept }";
  Runner runner = streaming(delay, {.state = {{"kept", "last", Tensor::vector<float>({7})}}}).runner();
  float sample = 1;
  for (const float expected : {7.0F, 1.0F, 7.0F}) {
    REQUIRE(runner.run({TensorView(&sample, {1})}, {MutableTensorView(&sample, {1})}).message() == "");
    CHECK(sample == expected);
  }
  check_contains(refusal(delay, {.state = {{"kept", "last"}}}), "give it an initial value");
}

TEST_CASE("wrong state and fixed inputs are refused") {
  const Tensor yes = Tensor::scalar(true);
  check_contains(refusal(accumulator, {.state = {{"sum", "h"}}}), "there is no input \"h\"");
  check_contains(refusal(accumulator, {.state = {{"h", "total"}}}), "there is no output \"h\"");
  check_contains(refusal(accumulator, {.state = {{"sum", "loud"}}}), "cannot feed input \"loud\"");
  check_contains(refusal(accumulator, {.fixed = {{"x", yes}}}), "input \"x\" is bool[], expected f32[n]");
  check_contains(refusal(accumulator, {.fixed = {{"loud", yes}, {"loud", yes}}}), "twice");

  const char* growing = "(x: f32[1], past: f32[1]) { all = Concat<axis=0>(past, x)  return all }";
  CHECK(streaming(growing, {.state = {{"all", "past"}}}).runner().prepare({Ints{1}}).message() ==
        "output \"all\" is f32[2], expected f32[1] as the next \"past\"");
}

TEST_CASE("a real-time runner refuses what would allocate") {
  Runner branching = program_of(accumulator).runner({.real_time = true});
  check_contains(branching.prepare({Ints{2}, Ints{}, Ints{2}}).message(), "If");

  Runner runner = streaming(accumulator, accumulating()).runner({.real_time = true});
  float sample = 0;
  const auto run = [&] { return runner.run({TensorView(&sample, {1})}, {MutableTensorView(&sample, {1})}); };
  check_contains(run().message(), "must be prepared");
  REQUIRE(runner.prepare({Ints{2}}).ok());
  CHECK(run().message() == "input \"x\" is f32[1], but this real-time runner is prepared for [2]");
  check_contains(run_differs(runner, "f32[2]{1}", ""), "pass it buffers");
}

TEST_CASE("the caller's arena is used, if it is aligned and large enough") {
  const Program program = program_of("(x: f32[1]) { return Concat<axis=0>(x, Neg(x)) }");
  alignas(buffer_alignment) std::array<std::byte, 256> arena{};
  const std::span<std::byte> all(arena);
  CHECK(program.runner({.arena = all.first(8)}).prepare({Ints{1}}).message() ==
        "the arena has 8 bytes, and these sizes need 128");
  check_contains(program.runner({.arena = all.subspan(1)}).prepare({Ints{1}}).message(), "not aligned");
  Runner runner = program.runner({.arena = all});
  CHECK(run_differs(runner, "f32[1]{3}", "f32[2]{3, -3}") == "");
  CHECK(arena != decltype(arena){});
}

/// Streams noise into input 0, and compares with a plain runner whose state is fed back by hand.
void check_stream(const std::filesystem::path& folder, Span<std::int64_t> chunk_shape,
                  const CompileOptions& options, std::vector<Data> feeds) {
  const Result<Program> plain = load_case(folder);
  const Result<Program> program = load_case(folder, options);
  REQUIRE(program.status().message() == "");
  Runner by_hand = plain->runner();
  Runner runner = program->runner({.real_time = true});
  REQUIRE(runner.prepare({Ints(chunk_shape)}).message() == "");
  for (unsigned seed = 0; seed < 4; ++seed) {
    feeds[0] = random_tensor(DType::f32, chunk_shape, seed);
    const std::vector<Data> expected = *by_hand.run(feeds);
    CHECK(difference({run_quietly(runner, feeds[0].tensor())}, {expected[0]}) == "");
    std::copy_backward(expected.begin() + 1, expected.end(), feeds.end());
  }
}

TEST_CASE("a voice detector and a denoiser stream chunk by chunk") {
  for (const auto& folder : find_cases("models/silero_vad_op18")) {
    check_stream(folder, {1, 576},
                 {.state = {{"stateN", "state"}}, .fixed = {{"sr", Tensor::scalar<std::int64_t>(16000)}}},
                 parse_data("f32[]{0}; i64[]{16000}; f32[2, 1, 128]{0}"));
  }
  for (const auto& folder : find_cases("models/gtcrn_stream")) {
    check_stream(
        folder, {1, 257, 1, 2},
        {.state = {{"conv_cache_out", "conv_cache"},
                   {"tra_cache_out", "tra_cache"},
                   {"inter_cache_out", "inter_cache"}}},
        parse_data("f32[]{0}; f32[2, 1, 16, 16, 33]{0}; f32[2, 3, 1, 1, 16]{0}; f32[2, 1, 33, 16]{0}"));
  }
}

}  // namespace opkit::test::real_time
