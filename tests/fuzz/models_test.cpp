// Random models, whole and damaged. `OPKIT_FUZZ_SEEDS=FIRST:END` runs more of them; see README.md.
#include <climits>

#include "fuzz/agreement.hpp"
#include "fuzz/generator.hpp"
#include "support/cases.hpp"
#include "support/kept_models.hpp"

namespace opkit::test::fuzz {

void check_mutants(const Graph& graph, Span<Data> inputs, std::int64_t first_seed, std::int64_t count) {
  for (std::int64_t seed = first_seed; seed < first_seed + count; ++seed) {
    Mutator mutator(graph, inputs, seed);
    const WrittenModel fed = mutator.with_inputs();
    INFO("mutation ", seed, ": ", mutator.log());
    Dice dice(~seed);
    CHECK(std::string(check_mutant(mutator, fed, dice).message()) == "");
  }
}

TEST_CASE("a random model gives the same results however it is run") {
  const Seeds seeds = Seeds::chosen(60);
  for (std::int64_t seed = seeds.first; seed < seeds.end; ++seed) {
    const std::string model = Generator(seed).model();
    INFO("seed ", seed, ": ", model);
    Dice dice(seed);
    CHECK(std::string(check_agreement(model, dice).message()) == "");
  }
}

TEST_CASE("a damaged random model gives a result or an error") {
  constexpr std::int64_t mutants_per_model = 8;
  const Seeds seeds = Seeds::chosen(15);
  for (std::int64_t seed = seeds.first; seed < seeds.end; ++seed) {
    const std::string text = Generator(seed).model();
    const auto graph = std::make_shared<Graph>(parse_graph(text));
    Dice dice(seed);
    const Sample sample(*compiled::analyze(graph), dice);
    INFO("seed ", seed, ", ", sample.description(), ": ", text);
    check_mutants(*graph, sample.inputs, seed * mutants_per_model, mutants_per_model);
  }
}

TEST_CASE("a damaged conformance case gives a result or an error") {
  if (!Seeds::are_set()) return;
  const Seeds seeds = Seeds::chosen(0);
  std::int64_t next_seed = seeds.first << 20;
  for (const std::filesystem::path& folder : find_cases()) {
    INFO(folder.string());
    const Result<Program> program = load_case(folder);
    if (!program) continue;
    const auto inputs = read_case_data(folder / "test_data_set_0", "input", program->inputs());
    REQUIRE(inputs.ok());
    check_mutants(*read_onnx(folder / "model.onnx"), *inputs, next_seed, seeds.end - seeds.first);
    next_seed += seeds.end - seeds.first;
  }
}

TEST_CASE("a damaged model of another test gives a result or an error") {
  const Seeds seeds = Seeds::chosen(0);
  const std::vector<std::string> texts = kept_models();
  for (std::int64_t seed = seeds.first; seed < seeds.end && !texts.empty(); ++seed) {
    const std::string& text = texts[to_size(seed) % texts.size()];
    INFO(text);
    const WrittenModel written = parse_model(text, INT_MAX);
    const Result<compiled::Model> model = analyze_copy(written.graph);
    if (!model) continue;  // it needs its literals to be constants
    Dice dice(seed);
    check_mutants(written.graph, Sample(*model, dice, written.feeds).inputs, seed, 1);
  }
}

}  // namespace opkit::test::fuzz
