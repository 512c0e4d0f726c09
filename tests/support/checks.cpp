#include "support/checks.hpp"

#include <algorithm>
#include <climits>
#include <string>
#include <vector>

#include "compiled/compiled.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "support/backward_executor.hpp"
#include "support/difference.hpp"
#include "support/kept_models.hpp"
#include "support/notation.hpp"
#include "support/substitution.hpp"
#include "support/targets.hpp"

namespace opkit::test {
namespace {

using Results = Result<std::vector<Data>>;

constexpr Tolerance against_table{1e-5, 1e-6};
constexpr Tolerance against_other_arithmetic{1e-4, 1e-5};

void report(Place place, std::string_view model, const Status& outcome) {
  if (outcome.ok()) {
    CHECK(outcome.ok());
  } else {
    ADD_FAIL_CHECK_AT(place.file, place.line, format("{}\n  in {}", outcome.message(), model));
  }
}

Status expect_text(const std::string& got, std::string_view expected) {
  return got == expected ? Status() : invalid("got \"{}\", expected \"{}\"", got, expected);
}

Status expect_results(Span<Data> got, Span<Data> want, Tolerance tolerance) {
  const std::string fault = difference(got, want, tolerance);
  return fault.empty() ? Status() : invalid("{}", fault);
}

void join(std::string& list, std::string_view item) { list += format(list.empty() ? "{}" : "; {}", item); }

Dim unless_fresh(Dim dim) { return dim.is_valid() && depends_on_fresh(dim) ? Dim::invalid() : dim; }

std::string describe(const Value& value, bool with_contents) {
  Type type = value.type;
  for (Dim& dim : type.dims) dim = unless_fresh(dim);
  const std::optional<Contents> contents = with_contents ? contents_of(value) : std::nullopt;
  if (!contents) return to_string(type);

  std::string elements;
  for (const Scalar& element : *contents) {
    if (!elements.empty()) elements += ", ";
    if (element.factor == 1)
      elements += to_string(unless_fresh(element.count));
    else
      elements += element.real() ? format("{}", static_cast<float>(*element.real()))
                                 : format("{} * ({})", element.factor, element.count);
  }
  return format("{}{{}}", type, elements);
}

/// A model with data for each input.
class Trial {
 public:
  static Result<Trial> of(std::string_view text, int fed_literals = 0) {
    WrittenModel written = parse_model(text, fed_literals);
    OPKIT_TRY_ASSIGN(auto model, compiled::analyze(std::make_shared<Graph>(std::move(written.graph))));
    return Trial(std::move(model), std::move(written.feeds));
  }

  const compiled::Model& model() const { return model_; }
  const std::string& kernels() const { return kernels_; }

  /// Runs twice, since a runner must leave nothing behind that changes the next run.
  Results run(const Backend& backend, const CompileOptions& options = {}, Executor* executor = nullptr) {
    OPKIT_TRY_ASSIGN(const Program program, compiled::compile(model_, options, backend));
    fill_inputs();
    Runner runner = program.runner({executor});
    OPKIT_TRY(runner.run(feeds_).status());
    OPKIT_TRY_ASSIGN(std::vector<Data> results, runner.run(feeds_));
    OPKIT_TRY(check_claims(results));
    kernels_.clear();
    for (const StepInfo& step : runner.steps()) join(kernels_, step.kernel);
    return results;
  }

 private:
  Trial(compiled::Model model, std::vector<Data> feeds) : model_(std::move(model)), feeds_(std::move(feeds)) {}

  std::optional<std::int64_t> size_of_dim(Dim dim) {
    return evaluate(dim, [&](Dim symbol) -> std::optional<std::int64_t> {
      if (is_fresh(symbol)) return std::nullopt;
      if (!symbols_.contains(symbol)) symbols_.push_back(symbol);
      return 3 + (std::find(symbols_.begin(), symbols_.end(), symbol) - symbols_.begin());
    });
  }

  void fill_inputs() {
    for (std::int64_t k = 0; k < model_.inputs().size(); ++k) {
      const Type& type = model_.inputs()[k]->type;
      if (!feeds_[to_size(k)].is_none() || !type.is_tensor()) continue;
      Ints shape;
      for (const Dim dim : type.dims) shape.push_back(size_of_dim(dim).value());
      feeds_[to_size(k)] = random_tensor(type.dtype, shape, 1000 + static_cast<unsigned>(k));
    }
  }

  Status check_claims(Span<Data> results) {
    for (std::int64_t k = 0; k < results.size(); ++k) {
      if (!results[k].is_tensor()) continue;
      const Value& output = *model_.outputs()[k];
      const Tensor& result = results[k].tensor();
      Type claim = output.type;
      for (Dim& dim : claim.dims) dim = size_of_dim(dim) ? Dim(*size_of_dim(dim)) : Dim::invalid();
      bool holds = claim.dtype == result.dtype && admits(claim, result.shape);
      for (std::int64_t index = 0; holds && is_integral(result.dtype) && index < output.contents.size();
           ++index) {
        const std::int64_t element = read_integer(result, index);
        holds = size_of_dim(output.contents[index].integer()).value_or(element) == element;
      }
      if (!holds)
        return invalid("analysis gave output {} as {}, which a run contradicts", k, describe(output, true));
    }
    return {};
  }

  compiled::Model model_;
  std::vector<Data> feeds_;
  SmallVector<Dim> symbols_;
  std::string kernels_;
};

Results run_once(std::string_view text) {
  OPKIT_TRY_ASSIGN(Trial trial, Trial::of(text));
  return trial.run(compiled::all_kernels());
}

Status try_types(std::string_view text, std::string_view expected) {
  OPKIT_TRY_ASSIGN(const Trial trial, Trial::of(text));
  for (const Node* node : trial.model().nodes()) {
    if (!node->op) return unsupported("{}: unknown op", *node);
  }
  std::string types;
  for (const Value* output : trial.model().outputs())
    join(types, describe(*output, expected.find('{') != std::string_view::npos));
  OPKIT_TRY(expect_text(types, expected));
  return expect_substitution_holds(parse_graph(text));
}

Status try_conditions(std::string_view text, std::string_view expected) {
  OPKIT_TRY_ASSIGN(const Trial trial, Trial::of(text));
  std::string conditions;
  for (const ModelCondition& noted : trial.model().conditions()) join(conditions, to_string(noted));
  return expect_text(conditions, expected);
}

Status try_run(std::string_view text, Span<Data> expected, int fed_literals) {
  OPKIT_TRY_ASSIGN(Trial trial, Trial::of(text, fed_literals));
  if (fed_literals > 0) OPKIT_TRY(expect_substitution_holds(parse_model(text, fed_literals).graph));
  for (const Backend& backend : {compiled::reference_kernels(), compiled::all_kernels()}) {
    OPKIT_TRY_ASSIGN(const std::vector<Data> results, trial.run(backend));
    OPKIT_TRY(expect_results(results, expected, against_table).within(trial.kernels()));
  }
  return {};
}

Status try_runs(std::string_view text, Span<ExpectedRun> runs) {
  OPKIT_TRY_ASSIGN(const Trial trial, Trial::of(text));
  OPKIT_TRY_ASSIGN(const Program program, compiled::compile(trial.model(), {}, compiled::all_kernels()));
  Runner runner = program.runner();
  for (const auto& [inputs, expected] : runs) {
    OPKIT_TRY_ASSIGN(const std::vector<Data> results, runner.run(parse_data(inputs)));
    OPKIT_TRY(expect_results(results, parse_data(expected), {}).within(inputs));
  }
  return {};
}

Status try_same(std::string_view text, std::string_view equivalent) {
  OPKIT_TRY_ASSIGN(const std::vector<Data> got, run_once(text));
  OPKIT_TRY_ASSIGN(const std::vector<Data> want, run_once(equivalent));
  return expect_results(got, want, against_other_arithmetic);
}

Status try_tuned(std::string_view text, std::string_view kernels) {
  OPKIT_TRY_ASSIGN(Trial trial, Trial::of(text));
  OPKIT_TRY_ASSIGN(const std::vector<Data> want, trial.run(compiled::reference_kernels()));
  BackwardExecutor workers;
  for (const simd::Target target : available_targets()) {
    OPKIT_TRY_ASSIGN(const std::vector<Data> alone, trial.run(compiled::all_kernels(), {target}));
    OPKIT_TRY(expect_results(alone, want, against_other_arithmetic).within(to_string(target)));
    OPKIT_TRY_ASSIGN(const std::vector<Data> together, trial.run(compiled::all_kernels(), {target}, &workers));
    OPKIT_TRY(expect_results(together, alone, {}).within("with three workers"));
  }
  return kernels.empty() ? Status() : expect_text(trial.kernels(), kernels);
}

}  // namespace

void check_types(std::string_view model, std::string_view expected, Place place) {
  report(place, model, try_types(model, expected));
}

void check_conditions(std::string_view model, std::string_view expected, Place place) {
  report(place, model, try_conditions(model, expected));
}

void check_run(std::string_view model, std::string_view expected, Place place) {
  keep_model(model);
  const std::vector<Data> results = parse_data(expected);
  Status outcome;
  for (const int fed : {0, 1, INT_MAX}) {
    if (outcome.ok())
      outcome = try_run(model, results, fed)
                    .within(fed == INT_MAX ? "all literals fed" : format("{} literals fed", fed));
  }
  report(place, model, outcome);
}

void check_runs(std::string_view model, std::initializer_list<ExpectedRun> runs, Place place) {
  report(place, model, try_runs(model, runs));
}

void check_error(std::string_view model, std::string_view fragment, Place place) {
  const Results results = run_once(model);
  const std::string_view message = results.status().message();
  const bool is_expected = !results.ok() && message.find(fragment) != std::string_view::npos;
  report(place, model,
         is_expected ? Status() : invalid("got \"{}\", expected an error with \"{}\"", message, fragment));
}

void check_same(std::string_view model, std::string_view equivalent, Place place) {
  keep_model(model);
  report(place, model, try_same(model, equivalent));
}

void check_tuned(std::string_view model, std::string_view kernels, Place place) {
  keep_model(model);
  report(place, model, try_tuned(model, kernels));
}

}  // namespace opkit::test
