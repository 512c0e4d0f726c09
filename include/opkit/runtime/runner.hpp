// Runs a program. A runner has its own memory and serves one thread at a time; make one for each.
//
//   auto runner = program.runner();
//   auto outputs = runner.run({tensor});   // the easy way: it allocates the outputs
//
//   runner.prepare({shape});               // or plan once...
//   runner.run(inputs, outputs);           // ...and run on your buffers, with no allocation and no lock
#pragma once

#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/runtime/carried_tensor.hpp"
#include "opkit/runtime/compiled.hpp"
#include "opkit/runtime/extents.hpp"
#include "opkit/runtime/input_check.hpp"
#include "opkit/runtime/plan.hpp"

namespace opkit {

struct RunnerOptions {
  Executor* executor = nullptr;  ///< Null runs everything on the calling thread. It must outlive the runner.

  /// Your memory for intermediate tensors and scratch, aligned to `buffer_alignment`; `arena_bytes` says how
  /// much. It holds nothing between runs, so runners that take turns may share it.
  std::optional<std::span<std::byte>> arena{};

  /// Refuse whatever would make a run allocate: `prepare` names such steps, and `run` takes no other shapes.
  bool real_time = false;

  std::optional<Limits> limits{};  ///< In place of those that the program was compiled with.

  /// While this is true, a run ends with `ErrorCode::cancelled` before its next step or loop trip. Any thread
  /// or a signal handler may set it, and the runner only reads it. It must outlive the runner.
  const std::atomic<bool>* cancel = nullptr;
};

/// One step of a prepared run. It is valid until the runner is prepared again.
struct StepInfo {
  const Node* node = nullptr;
  std::string_view kernel;
  std::string_view passed_over;  ///< The kernels that outrank it, each with the reason that it declined.
  TensorView output;             ///< The type and shape of its first output; no type if they depend on data.
  std::int64_t multiply_adds = 0;
  bool allocates = false;
};

class Runner {
 public:
  Runner(std::shared_ptr<const detail::Compiled> program, const RunnerOptions& options)
      : state_(std::make_unique<State>(std::move(program), options)) {}

  /// Plans for these input shapes. Planning again for others keeps the packed weights. A run prepares by itself
  /// when its shapes differ from the last, and allocates then.
  Status prepare(Span<Ints> shapes) {
    return recovering([&] { return prepare_for(shapes); });
  }

  /// After `prepare`. Nothing if it depends on data.
  std::optional<Ints> output_shape(std::int64_t k) const {
    if (plan().has_late_output(k)) return std::nullopt;
    return plan().outputs()[k]->tensor().shape;
  }

  /// Each output has the type and shape of its result, and may share memory with an input. The characters of
  /// string results last until the next run.
  Status run(Span<TensorView> inputs, Span<MutableTensorView> outputs) {
    return recovering([&] { return run_on_buffers(inputs, outputs); });
  }

  /// Takes sequences, maps and optionals too.
  Result<std::vector<Data>> run(Span<Data> inputs) {
    return recovering([&] { return run_allocating(inputs); });
  }

  /// Puts the streaming state back to its initial value, for a new stream. It allocates nothing.
  void reset() {
    for (auto& carried : state_->carried) carried.reset();
  }

  /// After `prepare`: what is left to do in each run, in order.
  std::vector<StepInfo> steps() const {
    std::vector<StepInfo> steps;
    for (const auto& [task, timing, multiply_adds] : plan().tasks()) {
      const Slot* first = task.outputs.empty() ? nullptr : task.outputs[0];
      const Tensor output = first != nullptr ? first->tensor().without_elements() : Tensor();
      const bool allocates = timing != detail::Timing::ready || output.dtype == DType::string;
      steps.push_back(
          {&task.node(), task.kernel().name, task.step->passed_over, output, multiply_adds, allocates});
    }
    return steps;
  }

  /// After `prepare`: the memory for intermediate tensors and scratch.
  std::int64_t arena_bytes() const { return plan().storage().arena_bytes(); }

  /// Null stops it.
  void observe(StepObserver* observer) { state_->observer = observer; }

 private:
  struct State {
    State(std::shared_ptr<const detail::Compiled> compiled, const RunnerOptions& options)
        : program(std::move(compiled)),
          limits(options.limits.value_or(program->limits)),
          workspace({program->options.target, MemoryBudget(limits.max_memory)}, program->slots, limits,
                    options.executor, options.cancel),
          plan(workspace, program->main, program->steps, {}),
          carried(program->ports.state.begin(), program->ports.state.end()),
          input_extents(program->ports.inputs.size()),
          is_real_time(options.real_time) {
      if (options.arena) plan.storage().lend(*options.arena);
    }

    std::shared_ptr<const detail::Compiled> program;
    Limits limits;
    detail::Workspace workspace;
    detail::Plan plan;
    std::vector<detail::CarriedTensor> carried;
    detail::Extents input_extents;
    bool is_real_time;
    std::optional<std::vector<Ints>> real_time_shapes;  ///< Those that `prepare` has accepted.
    StepObserver* observer = nullptr;
    InputSizes sizes;  ///< Of the latest inputs.
    detail::ShapeWatch checked_shapes;
  };

  const detail::Ports& ports() const { return state_->program->ports; }
  detail::Plan& plan() const { return state_->plan; }

  static const Status& status_of(const Status& outcome) { return outcome; }
  static const Status& status_of(const Result<std::vector<Data>>& outcome) { return outcome.status(); }

  template <class Work>
  auto recovering(const Work& work) -> decltype(work()) {
    auto outcome = catching_bad_alloc(work);
    if (!outcome) recover(status_of(outcome));
    return outcome;
  }

  /// A run that met a limit may have stopped anywhere, holding all the memory that it is allowed. So all but
  /// the streaming state is dropped, except for a real-time plan, which runs do not change.
  OPKIT_COLD void recover(const Status& failure) {
    const bool holds_much = failure.is(ErrorCode::limit) || failure.is(ErrorCode::cancelled);
    if (!holds_much || state_->real_time_shapes) return;
    for (auto& carried : state_->carried) carried.revert();
    plan().discard();
    detail::Workspace& workspace = state_->workspace;
    for (std::size_t id = 0; id < workspace.slots.size(); ++id) {
      if (state_->program->slots[id].known == Known::nothing) workspace.slots[id] = Slot();
    }
    workspace.buffers.clear();
    workspace.strings.clear();
  }

  void begin_run() {
    state_->workspace.strings.clear();
    state_->workspace.guard.begin_run();
  }

  Status prepare_for(Span<Ints> shapes) {
    state_->real_time_shapes.reset();
    OPKIT_TRY(check_count("inputs", shapes.size(), ports().inputs));
    for (std::int64_t k = 0; k < shapes.size(); ++k) {
      OPKIT_TRY(bind_input(k, TensorView(ports().inputs[to_size(k)]->type.dtype, shapes[k], nullptr)));
    }
    OPKIT_TRY(prepare_plan());
    if (state_->is_real_time) {
      OPKIT_TRY(check_no_step_allocates());
      state_->real_time_shapes.emplace(shapes.begin(), shapes.end());
    }
    for (auto& carried : state_->carried) carried.settle();
    return {};
  }

  Status run_on_buffers(Span<TensorView> inputs, Span<MutableTensorView> outputs) {
    OPKIT_TRY(check_count("inputs", inputs.size(), ports().inputs));
    OPKIT_TRY(check_count("outputs", outputs.size(), ports().outputs));
    if (state_->is_real_time) OPKIT_TRY(check_prepared_for(inputs));
    for (std::int64_t k = 0; k < inputs.size(); ++k) OPKIT_TRY(bind_input(k, inputs[k]));
    OPKIT_TRY(prepare_plan());

    state_->input_extents.assign(inputs);
    for (std::int64_t k = 0; k < outputs.size(); ++k) {
      if (!plan().has_late_output(k)) OPKIT_TRY(check_output(k, outputs[k]));
      plan().storage().move_output(k, state_->input_extents.overlap(outputs[k]) ? nullptr : outputs[k].data);
    }
    begin_run();
    if (const Status outcome = plan().run(state_->observer); !outcome) return explained(outcome);
    std::int64_t k = outputs.size();
    for (auto& carried : state_->carried) OPKIT_TRY(carried.receive(plan().outputs()[k++]->tensor()));
    OPKIT_TRY(deliver(outputs));
    for (auto& carried : state_->carried) carried.advance();
    return {};
  }

  Result<std::vector<Data>> run_allocating(Span<Data> inputs) {
    if (state_->is_real_time) return unsupported("a real-time runner allocates no outputs: pass it buffers");
    OPKIT_TRY(check_count("inputs", inputs.size(), ports().inputs));
    std::vector<Data> aligned(inputs.begin(), inputs.end());
    for (std::int64_t k = 0; k < inputs.size(); ++k) {
      OPKIT_TRY(detail::check_input(*ports().inputs[to_size(k)], inputs[k]));
      OPKIT_TRY_ASSIGN(aligned[to_size(k)], inputs[k].aligned());
      plan().set_input(k, aligned[to_size(k)]);
      note_shape(k, inputs[k].tensor().shape);
    }
    OPKIT_TRY(check_facts());
    OPKIT_TRY(bind_state());
    begin_run();
    Result<std::vector<Data>> evaluated = plan().evaluate(aligned, state_->observer);
    if (!evaluated) return explained(evaluated.status());
    OPKIT_TRY(check_requirements());
    std::vector<Data> results = *std::move(evaluated);
    std::size_t k = ports().outputs.size();
    for (auto& carried : state_->carried) OPKIT_TRY(carried.receive(results[k++].tensor()));
    for (auto& carried : state_->carried) carried.advance();
    results.resize(ports().outputs.size());
    return results;
  }

  static Status check_count(std::string_view what, std::int64_t count, Span<const Value*> expected) {
    if (count == expected.size()) return {};
    return invalid("got {} {}, expected {}: {}", count, what, expected.size(), detail::names_of(expected));
  }

  void note_shape(std::int64_t k, Span<std::int64_t> shape) {
    if (k == 0) state_->sizes.clear();
    state_->sizes.add(*ports().inputs[to_size(k)], shape);
  }

  Span<ModelCondition> conditions() const { return state_->program->model.conditions(); }
  Status check_facts() const { return detail::check_facts(conditions(), state_->sizes); }

  /// After planning, whose own errors say more.
  Status check_requirements() {
    if (conditions().empty() || !state_->checked_shapes.update(plan().inputs())) return {};
    Status outcome = detail::check_requirements(conditions(), state_->sizes);
    if (!outcome) state_->checked_shapes.forget();
    return outcome;
  }

  Status explained(const Status& failure) const {
    return detail::blame_inputs(failure, conditions(), state_->sizes);
  }

  Status bind_input(std::int64_t k, const TensorView& tensor) {
    const Value& input = *ports().inputs[to_size(k)];
    OPKIT_TRY(detail::check_input(input, tensor));
    if (!tensor.is_aligned()) return invalid("input \"{}\" is not aligned for {}", input.name, tensor.dtype);
    note_shape(k, tensor.shape);
    point(*plan().inputs()[k], tensor);
    return {};
  }

  static void point(Slot& slot, const TensorView& tensor) {
    if (!slot.data.is_tensor() || slot.tensor().owner()) slot = {Tensor(), Known::shape};
    static_cast<TensorView&>(slot.tensor()) = tensor;  // in place, which allocates nothing at any rank
  }

  /// After the caller's inputs, which size it and stand before it.
  Status bind_state() {
    std::int64_t k = std::ssize(ports().inputs);
    for (auto& carried : state_->carried) {
      OPKIT_TRY(carried.fit(plan().inputs(), state_->workspace.memory()));
      point(*plan().inputs()[k++], carried.current());
    }
    return {};
  }

  Status prepare_plan() {
    OPKIT_TRY(check_facts());
    OPKIT_TRY(bind_state());
    if (const Status outcome = plan().prepare(); !outcome) return explained(outcome);
    OPKIT_TRY(check_requirements());
    std::int64_t k = std::ssize(ports().outputs);
    for (auto& carried : state_->carried) {
      if (!plan().has_late_output(k)) OPKIT_TRY(carried.check(plan().outputs()[k]->tensor()));
      plan().storage().move_output(k++, carried.next());
    }
    return {};
  }

  Status check_no_step_allocates() const {
    std::string culprits;
    for (const StepInfo& step : steps()) {
      if (step.allocates) culprits += format("\n  {}", *step.node);
    }
    if (culprits.empty()) return {};
    return unsupported("these steps would allocate in a real-time run, since they depend on data:{}", culprits);
  }

  Status check_prepared_for(Span<TensorView> inputs) const {
    if (!state_->real_time_shapes) return invalid("a real-time runner must be prepared before it runs");
    for (std::int64_t k = 0; k < inputs.size(); ++k) {
      const Ints& prepared = (*state_->real_time_shapes)[to_size(k)];
      if (inputs[k].shape == prepared) continue;
      return invalid("input \"{}\" is {}, but this real-time runner is prepared for {}",
                     ports().inputs[to_size(k)]->name, inputs[k], prepared);
    }
    return {};
  }

  Status check_output(std::int64_t k, const MutableTensorView& given) const {
    const Data& result = plan().outputs()[k]->data;
    const std::string_view name = ports().outputs[to_size(k)]->name;
    if (!result.is_tensor())
      return unsupported("output \"{}\" is not a tensor: use the run that returns its outputs", name);
    if (given.dtype != result.tensor().dtype || given.shape != result.tensor().shape) {
      return invalid("the buffer for output \"{}\" is {}, expected {}", name, TensorView(given),
                     result.tensor());
    }
    if (!given.is_aligned())
      return invalid("the buffer for output \"{}\" is not aligned for {}", name, given.dtype);
    return {};
  }

  /// Copies the results that were not computed in place. Inputs that pass straight through go first, since the
  /// others may overwrite them.
  Status deliver(Span<MutableTensorView> outputs) {
    for (std::int64_t k = 0; k < outputs.size(); ++k) {
      if (plan().has_late_output(k)) OPKIT_TRY(check_output(k, outputs[k]));
    }
    for (const bool movable : {false, true}) {
      for (std::int64_t k = 0; k < outputs.size(); ++k) {
        const Tensor& result = plan().outputs()[k]->tensor();
        if (plan().storage().is_movable(k) != movable || result.data == outputs[k].data || result.size() == 0)
          continue;
        std::memmove(outputs[k].data, result.data, to_size(result.bytes()));
      }
    }
    return {};
  }

  std::unique_ptr<State> state_;
};

}  // namespace opkit
