// opkit bench: times whole runs, and with --profile each step of them.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "cli/command.hpp"
#include "cli/inputs.hpp"
#include "cli/model.hpp"
#include "cli/printing.hpp"

namespace opkit::cli {
namespace {

class Stopwatch {
 public:
  double ms() const { return std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

/// Runs on the same data again and again, as an application would: on buffers of its own where the model
/// takes and gives only tensors of foreseeable shapes, and otherwise through the run that allocates.
class Repeater {
 public:
  Repeater(Runner& runner, Span<Data> inputs) : runner_(runner), inputs_(inputs) {}

  /// `results` are those of an earlier run.
  Status make_buffers(Span<Data> results) {
    if (!std::all_of(inputs_.begin(), inputs_.end(), [](const Data& input) { return input.is_tensor(); }))
      return {};
    for (std::int64_t k = 0; k < results.size(); ++k) {
      if (!results[k].is_tensor() || !runner_.output_shape(k)) return {};
    }
    for (const Data& input : inputs_) {
      OPKIT_TRY_ASSIGN(buffers_.emplace_back(), Tensor::copy_of(input.tensor()));
      input_views_.push_back(buffers_.back());
    }
    for (const Data& result : results) {
      OPKIT_TRY_ASSIGN(Tensor buffer, Tensor::allocate(result.tensor().dtype, result.tensor().shape));
      output_views_.emplace_back(buffer.dtype, buffer.shape, buffer.writable<void>());
      buffers_.push_back(std::move(buffer));
    }
    return {};
  }

  /// The time of each run, in ascending order.
  Result<std::vector<double>> time_runs(double seconds) {
    std::vector<double> times;
    OPKIT_TRY(run());  // warms the caches
    for (const Stopwatch total;
         times.size() < fewest_runs || (total.ms() < 1e3 * seconds && times.size() < most_runs);) {
      const Stopwatch one;
      OPKIT_TRY(run());
      times.push_back(one.ms());
    }
    std::sort(times.begin(), times.end());
    return times;
  }

 private:
  static constexpr std::size_t fewest_runs = 5;
  static constexpr std::size_t most_runs = 10'000'000;

  Status run() {
    return buffers_.empty() ? runner_.run(inputs_).status() : runner_.run(input_views_, output_views_);
  }

  Runner& runner_;
  Span<Data> inputs_;
  std::vector<Tensor> buffers_;
  std::vector<TensorView> input_views_;
  std::vector<MutableTensorView> output_views_;
};

struct TimedStep {
  StepInfo info;
  double ms = INFINITY;  ///< The least of all runs, which other programs disturb least.

  double gflops() const { return 2e-6 * static_cast<double>(info.multiply_adds) / ms; }
  std::string output() const { return info.output.dtype == DType::undefined ? "?" : to_string(info.output); }
  std::string reason() const {
    return info.passed_over.empty() ? "ranks first" : format("passed over {}", info.passed_over);
  }
};

class StepTimer final : public StepObserver {
 public:
  explicit StepTimer(std::vector<TimedStep>& steps) : steps_(steps) {}

  void before_step(std::size_t /*position*/) override { watch_ = {}; }
  void after_step(std::size_t position) override {
    steps_[position].ms = std::min(steps_[position].ms, watch_.ms());
  }

 private:
  std::vector<TimedStep>& steps_;
  Stopwatch watch_;
};

/// In runs of its own, so that reading the clock does not slow the whole runs.
Result<std::vector<TimedStep>> time_steps(Runner& runner, Repeater& repeater, double seconds) {
  std::vector<TimedStep> steps;
  for (const StepInfo& step : runner.steps()) steps.push_back({step});
  StepTimer timer(steps);
  runner.observe(&timer);
  const Status outcome = repeater.time_runs(seconds).status();
  runner.observe(nullptr);
  OPKIT_TRY(outcome);
  return steps;
}

struct Timings {
  double load_ms = 0;
  double first_result_ms = 0;
  std::vector<double> runs;  ///< Ascending.
  std::vector<TimedStep> steps;
  std::int64_t arena_bytes = 0;

  double median_ms() const { return (runs[(runs.size() - 1) / 2] + runs[runs.size() / 2]) / 2; }
};

std::string timings_json(const Request& request, const Program& program, const Timings& timings) {
  std::vector<JsonMember> members{{"median_ms", timings.median_ms()},
                                  {"min_ms", timings.runs.front()},
                                  {"runs", std::ssize(timings.runs)},
                                  {"first_result_ms", timings.first_result_ms},
                                  {"load_ms", timings.load_ms},
                                  {"threads", request.threads},
                                  {"target", to_string(program.target())},
                                  {"arena_bytes", timings.arena_bytes}};
  std::vector<Json> steps;
  for (const TimedStep& step : timings.steps) {
    steps.push_back(Json::object({{"node", step.info.node->source->name},
                                  {"op", step.info.node->op_name()},
                                  {"output", step.output()},
                                  {"kernel", step.info.kernel},
                                  {"reason", step.reason()},
                                  {"ms", step.ms},
                                  {"gflops", step.info.multiply_adds > 0 ? Json(step.gflops()) : Json()}}));
  }
  if (request.profile) members.push_back({"steps", Json::array(steps)});
  return Json::object(members).line();
}

std::string steps_text(Span<TimedStep> steps) {
  Table table;
  table.add({"node", "op", "output", "kernel", "ms", "GFLOP/s", "why this kernel"});
  for (const TimedStep& step : steps) {
    table.add({step.info.node->source->name, step.info.node->op_name(), step.output(), step.info.kernel,
               rounded(step.ms), step.info.multiply_adds > 0 ? rounded(step.gflops()) : "", step.reason()});
  }
  return table.text();
}

/// The steps added up by op and kernel, slowest first.
std::string kernels_text(Span<TimedStep> steps) {
  struct Total {
    std::string_view op;
    std::string_view kernel;
    std::int64_t steps = 0;
    double ms = 0;
  };
  std::vector<Total> totals;
  double all_ms = 0;
  for (const TimedStep& step : steps) {
    const Total key{step.info.node->op_name(), step.info.kernel};
    auto total = std::find_if(totals.begin(), totals.end(), [&](const Total& known) {
      return known.op == key.op && known.kernel == key.kernel;
    });
    if (total == totals.end()) total = totals.insert(total, key);
    total->steps += 1;
    total->ms += step.ms;
    all_ms += step.ms;
  }
  std::sort(totals.begin(), totals.end(), [](const Total& a, const Total& b) { return a.ms > b.ms; });

  Table table;
  table.add({"op", "kernel", "steps", "ms", "%"});
  for (const Total& total : totals) {
    table.add({total.op, total.kernel, format("{}", total.steps), rounded(total.ms),
               rounded(std::round(1e3 * total.ms / all_ms) / 10)});
  }
  return table.text();
}

std::string timings_text(const Request& request, const Program& program, Span<Data> inputs,
                         const Timings& timings) {
  Table table;
  for (std::int64_t k = 0; k < inputs.size(); ++k) {
    const std::string type =
        inputs[k].is_tensor() ? to_string(inputs[k].tensor()) : to_string(program.inputs()[k]->type);
    table.add({k == 0 ? "inputs" : "", format("{}: {}", program.inputs()[k]->name, type)});
  }
  table.add({"target",
             format("{}, {} thread{}", program.target(), request.threads, request.threads == 1 ? "" : "s")});
  table.add({"arena", format("{} bytes", timings.arena_bytes)});
  table.add({"first result", format("{} ms, of which {} ms to load", rounded(timings.first_result_ms),
                                    rounded(timings.load_ms))});
  table.add({"median", format("{} ms (least {} ms, {} runs)", rounded(timings.median_ms()),
                              rounded(timings.runs.front()), timings.runs.size())});
  if (!request.profile) return table.text();
  return format("{}\n{}\n{}", steps_text(timings.steps), kernels_text(timings.steps), table.text());
}

Result<std::string> bench_model(const Request& request) {
  Timings timings;
  const Stopwatch loading;
  OPKIT_TRY_ASSIGN(const Program program, load_program(request));
  timings.load_ms = loading.ms();

  // Not timed: an application has its inputs at hand.
  OPKIT_TRY_ASSIGN(const std::vector<Data> inputs,
                   gather_inputs(request, program.inputs(), MissingInputs::make_up));

  const Stopwatch first_run;
  OPKIT_TRY_ASSIGN(const auto pool, start_threads(request));
  Runner runner = program.runner({.executor = pool.get()});
  OPKIT_TRY_ASSIGN(const std::vector<Data> results, runner.run(inputs));
  timings.first_result_ms = timings.load_ms + first_run.ms();
  timings.arena_bytes = runner.arena_bytes();

  Repeater repeater(runner, inputs);
  OPKIT_TRY(repeater.make_buffers(results));
  OPKIT_TRY_ASSIGN(timings.runs, repeater.time_runs(request.seconds));
  if (request.profile) {
    OPKIT_TRY_ASSIGN(timings.steps, time_steps(runner, repeater, request.seconds));
  }
  return request.json ? timings_json(request, program, timings)
                      : timings_text(request, program, inputs, timings);
}

constexpr std::array bench_options{&options::inputs, &options::input, &options::threads, &options::seconds,
                                   &options::profile};

}  // namespace

const Command bench_command{
    "bench", "Time a model",
    "Times whole runs, and the way from opening the file to the first outputs. An input that is not given\n"
    "is made up: floats from 0 to 1, integers of 1, and a size of 1 where none is fixed.",
    bench_options, bench_model};

}  // namespace opkit::cli
