#include <optional>

#include "opkit/io/data_file.hpp"
#include "opkit/io/onnx_file.hpp"
#include "runtime/allocations.hpp"
#include "runtime/programs.hpp"
#include "support/difference.hpp"
#include "support/files.hpp"

namespace opkit::test::heap {

/// A planned part, a size that depends on data, a loop, a sequence, strings, and streaming state.
constexpr std::string_view mixture = R"((total: f32[2], x: f32[n, 2]) {
  y = Relu(MatMul(x, f32[2, 2]{1, 2, 3, 4}))
  rows = Loop<body=(i, c, s) { return c, SequenceInsert(s, y) }>(i64[]{2}, _, SequenceEmpty())
  sum = Add(total, f32[2]{1, 2})
  return sum, Identity(total), ConcatFromSequence<axis=0>(rows), Cast<to=string>(NonZero(y)) })";

CompileOptions carrying() { return {.state = {{"sum", "total"}}}; }

Status status_of(Status outcome) { return outcome; }

template <class T>
Status status_of(Result<T> outcome) {
  return std::move(outcome).status();
}

/// Lets the heap run out at each allocation of `work` in turn. `after_failure` sees what that left.
void fail_everywhere(const auto& work, const auto& after_failure) {
  for (std::int64_t served = 0;; ++served) {
    std::optional<HeapFailure> failure(served);
    const Status outcome = status_of(work());
    const bool has_struck = failure->has_struck();
    failure.reset();
    CAPTURE(served);
    if (outcome.ok()) {
      CHECK(served > 0);
      return;
    }
    REQUIRE_MESSAGE((has_struck && outcome.is(ErrorCode::limit)), outcome.message());
    after_failure();
  }
}

void check_fails_without_leaking(const auto& work) {
  REQUIRE(status_of(work()).message() == "");  // builds the schemas, which stay
  std::int64_t leaked = 0;
  fail_everywhere(
      [&] {
        const std::int64_t before = live_bytes();
        Status outcome = status_of(work());
        leaked = live_bytes() - before;
        return outcome;
      },
      [&] { REQUIRE(leaked == 0); });
}

TEST_CASE("reading, analysing and compiling fail cleanly at any allocation") {
  const ScratchFolder folder;
  const auto graph = std::make_shared<Graph>(parse_graph(mixture));
  graph->set_opset(21);
  const std::filesystem::path model_path = folder / "m.onnx";
  const std::filesystem::path data_path = folder / "x.npy";
  REQUIRE(write_onnx(*graph, model_path, {.max_single_file_bytes = 0}).ok());
  REQUIRE(write_data(data_path, parse_data(R"(string[2]{"a", "b"})")[0]).ok());
  check_fails_without_leaking([&] { return read_onnx(model_path); });
  check_fails_without_leaking([&] { return read_data(data_path); });
  check_fails_without_leaking([&] { return compiled::analyze(graph); });

  const compiled::Model model = *compiled::analyze(graph);
  const CompileOptions options = carrying();
  const Backend kernels = compiled::all_kernels();
  check_fails_without_leaking([&] { return compiled::compile(model, options, kernels); });
}

TEST_CASE("a write that fails at any allocation leaves the old file, and nothing else") {
  const ScratchFolder folder;
  const std::filesystem::path path = folder.write("m.onnx", "old");
  const auto check_untouched = [&] { REQUIRE((folder.read("m.onnx") == "old" && folder.entry_count() == 1)); };
  const Graph graph = parse_graph("Neg(f32[1]{1})");
  fail_everywhere([&] { return write_onnx(graph, path); }, check_untouched);

  folder.write("m.onnx", "old");
  const Data data = Tensor::scalar(1.0F);
  fail_everywhere([&] { return write_data(path, data); }, check_untouched);
}

TEST_CASE("a run that fails at any allocation leaves the runner and its stream as they were") {
  const Program program = program_of(mixture, compiled::all_kernels(), carrying());
  const std::vector<Data> small = parse_data("f32[1, 2]{1, 2}");
  const std::vector<Data> large = parse_data("f32[3, 2]{0..}");
  Runner undisturbed = program.runner();
  Runner runner = program.runner();
  const auto check_in_step = [&] {
    const auto results = runner.run(small);
    REQUIRE(results.status().message() == "");
    REQUIRE(difference(*results, *undisturbed.run(small)) == "");
  };
  check_in_step();
  fail_everywhere([&] { return runner.run(large); }, check_in_step);
}

TEST_CASE("memory stays flat over 100,000 runs of changing sizes") {
  Runner runner = program_of(R"((x: f32[n]) {
    kept = Compress(Neg(x), Less(x, f32[]{9}))
    return SequenceConstruct(kept), Cast<to=string>(Shape(kept)) })")
                      .runner();
  std::vector<Data> inputs;
  for (const std::int64_t size : {3, 1, 17, 0, 8, 2, 40, 5, 11, 4})
    inputs.emplace_back(random_tensor(DType::f32, {size}, 1));
  std::int64_t failures = 0;
  const auto live_bytes_after = [&](std::size_t runs) {
    for (std::size_t k = 0; k < runs; ++k) failures += runner.run({inputs[k % inputs.size()]}).ok() ? 0 : 1;
    return live_bytes();
  };
  const std::int64_t warm = live_bytes_after(100);
  const std::int64_t growth = live_bytes_after(100'000) - warm;
  CHECK(failures == 0);
  CHECK(growth <= 1024);  // the heap rounds a block up by what it has at hand
}

}  // namespace opkit::test::heap
