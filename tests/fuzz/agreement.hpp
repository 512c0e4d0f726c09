// Runs one model in every way that must give the same results.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/mutator.hpp"
#include "fuzz/sample.hpp"
#include "fuzz/transforms.hpp"
#include "support/backward_executor.hpp"
#include "support/targets.hpp"

namespace opkit::test {

inline Status check_agreement(std::string_view text, Dice& dice) {
  const Graph graph = parse_graph(text);
  OPKIT_TRY_ASSIGN(const auto model, analyze_copy(graph));
  OPKIT_TRY_ASSIGN(const Program reference, compiled::compile(model, {}, compiled::reference_kernels()));

  std::vector<std::pair<Sample, Outcome>> runs;
  const bool is_static = model.inputs()[0]->type.static_shape().has_value();
  while (std::ssize(runs) < (is_static ? 1 : 3)) {
    const Sample sample(model, dice);
    const Outcome& want = runs.emplace_back(sample, reference.runner().run(sample.inputs)).second;
    if (!want || is_static || !sample.meets_conditions(model)) continue;
    OPKIT_TRY(sample.check_claims(model, *want).within(sample.description()));
    OPKIT_TRY(expect_alike(run_graph(graph, sample.inputs, sample.fixed_sizes()), want, along_a_chain)
                  .within("fixed " + sample.description()));
  }

  for (const simd::Target target : available_targets()) {
    OPKIT_TRY_ASSIGN(const Program program, compiled::compile(model, {target}));
    BackwardExecutor workers;
    Runner reused = program.runner({&workers});
    for (const auto& [sample, want] : runs) {
      const std::string place = format("{}, {}", target, sample.description());
      const Outcome alone = program.runner().run(sample.inputs);
      OPKIT_TRY(expect_alike(alone, want, along_a_chain).within(place));
      OPKIT_TRY(expect_alike(reused.run(sample.inputs), alone).within(place + ", a used runner with workers"));
    }
  }

  for (const Transform& transform : transforms) {
    const auto& [sample, want] = dice.pick(runs);
    OPKIT_TRY(transform({graph, sample.inputs, want}, dice).within(sample.description()));
  }
  return {};
}

/// They follow from those of the inputs, whatever else is unknown.
inline Status check_element_types(const Graph& graph, Span<Data> results) {
  const Result<compiled::Model> model = analyze_copy(graph);
  if (!model || has_glow_op(*model)) return {};
  for (std::int64_t k = 0; k < results.size(); ++k) {
    const Type& claim = model->outputs()[k]->type;
    if (results[k].is_tensor() && claim.dtype != results[k].tensor().dtype)
      return invalid("analysis gave {}, and a run on constants {}", claim, results[k].tensor());
  }
  return {};
}

/// Some exports break the specification, and opkit can make sense of them only where it knows their sizes.
inline bool is_excused(const Status& refusal) {
  static constexpr std::string_view leniencies[] = {
      "(Conv): the length of the bias", "(Einsum), in its", "(GroupNormalization, opset 18)",
      "(GroupNormalization, opset 19)", "(GroupNormalization, opset 20)"};
  const auto is_named = [&](std::string_view text) {
    return refusal.message().find(text) != std::string_view::npos;
  };
  return !refusal.is(ErrorCode::invalid) || std::ranges::any_of(leniencies, is_named);
}

/// A mutant may be refused. If it runs as constants on the reference kernels, it must give the same with inputs
/// on all kernels, and after one of the transforms.
inline Status check_mutant(Mutator& mutator, const WrittenModel& fed, Dice& dice) {
  Status claims;
  const auto run = [&](const WrittenModel& written, const Backend& backend) -> Outcome {
    OPKIT_TRY_ASSIGN(const auto model, analyze_copy(written.graph));
    OPKIT_TRY_ASSIGN(const Program program, compile_modestly(model, backend));
    Outcome outcome = program.runner().run(written.feeds);
    if (!outcome || !claims.ok()) return outcome;
    const Sample sample(model, written.feeds);
    if (sample.meets_conditions(model)) claims = sample.check_claims(model, *outcome);
    return outcome;
  };
  const WrittenModel constant = mutator.with_constants();
  Outcome want = run(constant, compiled::reference_kernels());
  const Outcome got = run(fed, compiled::all_kernels());
  OPKIT_TRY(claims);
  if (want && !got) OPKIT_TRY(check_element_types(fed.graph, *want));
  if (!got && is_excused(got.status())) want = got;
  if (got && !mutator.has_definite_values()) want = unsupported("its values are not definite");
  OPKIT_TRY(expect_alike(got, want, along_a_chain));

  const bool is_fed = !dice.one_in(4);
  const WrittenModel& written = is_fed ? fed : constant;
  return dice.pick(transforms)({written.graph, written.feeds, want}, dice).within(is_fed ? "fed" : "constant");
}

}  // namespace opkit::test
