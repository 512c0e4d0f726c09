// The inputs of one run, and the judging of what it gives.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "compiled/compiled.hpp"
#include "fuzz/dice.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "support/difference.hpp"
#include "support/notation.hpp"

namespace opkit::test {

using Outcome = Result<std::vector<Data>>;

inline constexpr Tolerance along_a_chain{1e-3, 1e-3, 1e-4};

/// Damaged models ask for terabytes, and loop for ever.
inline constexpr Limits modest_limits{.max_memory = 32 << 20, .max_loop_trips = 200};

/// Glow's dialect is for graphs whose shapes are static, and has types of its own.
inline bool has_glow_op(const AnyModel& model) {
  return std::ranges::any_of(
      model.nodes(), [](const Node* node) { return node->op && node->op.def->domain.name == any_domain.name; });
}

/// Inputs, with a size for each of their symbols.
class Sample {
 public:
  /// Random inputs, in the place of those that are not `given`.
  Sample(const AnyModel& model, Dice& dice, Span<Data> given = {}) {
    static constexpr std::int64_t batches[] = {0, 1, 1, 1, 2, 2, 3};
    static constexpr std::int64_t lengths[] = {0, 1, 2, 3, 4, 6, 7, 8, 11, 12, 16, 21};
    for (const Value* input : model.inputs()) {
      if (const std::int64_t k = std::ssize(inputs); k < given.size() && !given[k].is_none()) {
        inputs.push_back(given[k]);
        continue;
      }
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
    for (const auto& [name, size] : sizes_) text += format(" {}={}", name, size);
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
      if (claim.dtype == DType::undefined && has_glow_op(model)) continue;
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

/// What fails on the reference kernels need only be survived, since a fusion may remove the node that objects.
inline Status expect_alike(const Outcome& got, const Outcome& want, Tolerance tolerance = {}) {
  if (!want || got.status().is(ErrorCode::limit)) return {};
  if (!got) return got.status();
  const std::string fault = difference(*got, *want, tolerance);
  return fault.empty() ? Status() : invalid("{}", fault);
}

inline Result<compiled::Model> analyze_copy(const Graph& graph, AnalysisOptions options = {}) {
  options.limits = modest_limits;
  return compiled::analyze(std::make_shared<Graph>(graph), options);
}

inline Result<Program> compile_modestly(const AnyModel& model,
                                        const Backend& backend = compiled::all_kernels()) {
  return compiled::compile(model, {.limits = modest_limits}, backend);
}

inline Outcome run_graph(const Graph& graph, Span<Data> inputs, const AnalysisOptions& options = {},
                         const Backend& kernels = compiled::all_kernels()) {
  OPKIT_TRY_ASSIGN(const auto model, analyze_copy(graph, options));
  OPKIT_TRY_ASSIGN(const Program program, compile_modestly(model, kernels));
  return program.runner().run(inputs);
}

}  // namespace opkit::test
