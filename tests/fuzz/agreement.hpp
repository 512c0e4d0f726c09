// Runs one model in every way that must give the same results.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "compiled/compiled.hpp"
#include "fuzz/dice.hpp"
#include "fuzz/mutator.hpp"
#include "opkit/runtime/thread_pool.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "support/difference.hpp"
#include "support/notation.hpp"
#include "support/targets.hpp"

namespace opkit::test {

using Outcome = Result<std::vector<Data>>;

inline constexpr Tolerance along_a_chain{1e-3, 1e-3, 1e-4};

/// Inputs, with a size for each of their symbols.
class Sample {
 public:
  /// Random inputs.
  Sample(const AnyModel& model, Dice& dice) {
    static constexpr std::int64_t batches[] = {0, 1, 1, 1, 2, 2, 3};
    static constexpr std::int64_t lengths[] = {0, 1, 2, 3, 4, 6, 7, 8, 11, 12, 16, 21};
    for (const Value* input : model.inputs()) {
      Ints shape;
      for (const Dim dim : input->type.dims) {
        const std::string name = to_string(dim);
        if (!dim.is_known()) sizes_.emplace(name, shape.empty() ? dice.pick(batches) : dice.pick(lengths));
        shape.push_back(dim.is_known() ? dim.value() : sizes_[name]);
      }
      inputs.emplace_back(random_tensor(input->type.dtype, shape, static_cast<unsigned>(dice.below(1000))));
    }
  }

  /// Given inputs, whose symbolic sizes are plain names.
  Sample(const AnyModel& model, std::vector<Data> given) : inputs(std::move(given)) {
    for (std::int64_t k = 0; k < model.inputs().size(); ++k) {
      const Data& input = inputs[to_size(k)];
      const Dims& dims = model.inputs()[k]->type.dims;
      for (std::int64_t axis = 0; input.is_tensor() && axis < dims.size(); ++axis)
        sizes_.emplace(to_string(dims[axis]), input.tensor().shape[axis]);
    }
  }

  std::vector<Data> inputs;

  std::string description() const {
    std::string text = "sizes";
    for (const auto& [name, size] : sizes_) text += opkit::format(" {}={}", name, size);
    return text;
  }

  AnalysisOptions fixed_sizes() const {
    AnalysisOptions options;
    for (const auto& [name, size] : sizes_) options.dims.push_back({name, size});
    return options;
  }

  /// Whether the sizes are among those that analysis speaks of.
  bool meets_conditions(const AnyModel& model) const {
    const auto size_of = [&](Dim symbol) { return size_of_symbol(symbol); };
    const auto is_broken = [&](const Condition& condition) { return evaluate(condition, size_of) == false; };
    for (const ModelCondition& noted : model.conditions()) {
      if (std::all_of(noted.any_of.begin(), noted.any_of.end(), is_broken)) return false;
    }
    return true;
  }

  Status check_claims(const AnyModel& model, Span<Data> results) const {
    const auto size_of = [&](Dim symbol) { return size_of_symbol(symbol); };
    for (std::int64_t k = 0; k < results.size(); ++k) {
      if (!results[k].is_tensor()) continue;
      Type claim = model.outputs()[k]->type;
      for (Dim& dim : claim.dims) dim = evaluate(dim, size_of) ? Dim(*evaluate(dim, size_of)) : Dim::invalid();
      if (claim.dtype == DType::undefined) continue;
      if (claim.dtype != results[k].tensor().dtype || !admits(claim, results[k].tensor().shape))
        return invalid("analysis gave {}, and a run {}", model.outputs()[k]->type, results[k].tensor());
    }
    return {};
  }

 private:
  std::optional<std::int64_t> size_of_symbol(Dim symbol) const {
    const auto found = sizes_.find(to_string(symbol));
    return found != sizes_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::map<std::string, std::int64_t> sizes_;
};

/// Sizes that the model does not allow need only be survived, since a fusion may remove the node that objects.
inline Status expect_alike(const Outcome& got, const Outcome& want, Tolerance tolerance = {}) {
  if (!want) return {};
  if (!got) return got.status();
  const std::string fault = difference(*got, *want, tolerance);
  return fault.empty() ? Status() : invalid("{}", fault);
}

inline Outcome run_with_fixed_sizes(const std::shared_ptr<const Graph>& graph, const Sample& sample) {
  OPKIT_TRY_ASSIGN(const auto model, compiled::analyze(graph, sample.fixed_sizes()));
  OPKIT_TRY_ASSIGN(const Program program, compiled::compile(model));
  return program.runner().run(sample.inputs);
}

inline Status check_agreement(std::string_view text, Dice& dice, ThreadPool& pool) {
  const std::shared_ptr<const Graph> graph = std::make_shared<Graph>(parse_graph(text));
  OPKIT_TRY_ASSIGN(const auto model, compiled::analyze(graph));
  OPKIT_TRY_ASSIGN(const Program reference, compiled::compile(model, {}, compiled::reference_kernels()));

  std::vector<std::pair<Sample, Outcome>> runs;
  const bool is_static = model.inputs()[0]->type.static_shape().has_value();
  while (std::ssize(runs) < (is_static ? 1 : 3)) {
    const Sample sample(model, dice);
    const Outcome& want = runs.emplace_back(sample, reference.runner().run(sample.inputs)).second;
    if (!want || is_static || !sample.meets_conditions(model)) continue;
    OPKIT_TRY(sample.check_claims(model, *want).within(sample.description()));
    OPKIT_TRY(expect_alike(run_with_fixed_sizes(graph, sample), want, along_a_chain)
                  .within("fixed " + sample.description()));
  }

  for (const simd::Target target : available_targets()) {
    OPKIT_TRY_ASSIGN(const Program program, compiled::compile(model, {target}));
    Runner reused = program.runner({&pool});
    for (const auto& [sample, want] : runs) {
      const std::string place = opkit::format("{}, {}", target, sample.description());
      const Outcome alone = program.runner().run(sample.inputs);
      OPKIT_TRY(expect_alike(alone, want, along_a_chain).within(place));
      OPKIT_TRY(expect_alike(reused.run(sample.inputs), alone).within(place + ", a used runner with threads"));
    }
  }
  return {};
}

/// A mutant may be refused. If it runs as constants on the reference kernels, it must give the same with inputs
/// on all kernels.
inline Status check_mutant(Mutator& mutator, const WrittenModel& fed) {
  if (mutator.has_loop()) return {};
  Status claims;
  const auto run = [&](const WrittenModel& written, const Backend& backend) -> Outcome {
    OPKIT_TRY_ASSIGN(const auto model, compiled::analyze(std::make_shared<Graph>(written.graph)));
    OPKIT_TRY_ASSIGN(const Program program, compiled::compile(model, {}, backend));
    Outcome outcome = program.runner().run(written.feeds);
    if (!outcome || !claims.ok()) return outcome;
    const Sample sample(model, written.feeds);
    if (sample.meets_conditions(model)) claims = sample.check_claims(model, *outcome);
    return outcome;
  };
  const Outcome want = run(mutator.with_constants(), compiled::reference_kernels());
  const Outcome got = run(fed, compiled::all_kernels());
  OPKIT_TRY(claims);
  if (!got && got.status().code() != ErrorCode::invalid) return {};
  if (got && !mutator.has_definite_values()) return {};
  return expect_alike(got, want, along_a_chain);
}

}  // namespace opkit::test
