// Runs one block: the model's graph, or a subgraph, which gets a plan of its own when it first runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "opkit/runtime/schedule.hpp"
#include "opkit/runtime/storage.hpp"

namespace opkit {

/// Is told of each top-level step of a run, by its position in `Runner::steps()`. For profilers.
class StepObserver {
 public:
  virtual void before_step(std::size_t position) = 0;
  virtual void after_step(std::size_t position) = 0;

 protected:
  ~StepObserver() = default;
};

namespace detail {

class Plan {
 public:
  Plan(Workspace& workspace, const Block& block, Span<Step> steps, Span<const Value*> captures)
      : workspace_(workspace),
        steps_(steps),
        inputs_(workspace.slots_of(block.inputs)),
        outputs_(workspace.slots_of(block.outputs)),
        watched_(inputs_) {
    watched_.append(workspace.slots_of(captures));
  }

  Span<Slot*> inputs() const { return inputs_; }
  Span<Slot*> outputs() const { return outputs_; }
  Span<ScheduledTask> tasks() const { return tasks_; }
  Storage& storage() { return storage_; }
  const Storage& storage() const { return storage_; }

  /// Whether the shape of output `k` is known only after a run.
  bool has_late_output(std::int64_t k) const { return k >= late_outputs_.size() || late_outputs_[k]; }

  void set_input(std::int64_t k, const Data& data) {
    *inputs_[k] = {data, data.is_tensor() ? Known::shape : Known::nothing};
  }

  /// Plans for the shapes that the input slots have now, unless it has done so already.
  Status prepare() {
    if (!shapes_.update(watched_)) return {};
    Status outcome = replan();
    if (!outcome) shapes_.forget();
    return outcome;
  }

  /// Leaves the results in the output slots.
  Status run(StepObserver* observer = nullptr) {
    storage_.update_views();
    for (std::size_t position = 0; position < tasks_.size(); ++position) {
      if (workspace_.guard.is_cancelled()) return Status::cancelled();
      if (observer != nullptr) observer->before_step(position);
      const Status outcome = run_task(position);
      if (!outcome) return outcome.within(to_string(tasks_[position].task.node()));
      if (observer != nullptr) observer->after_step(position);
    }
    return {};
  }

  /// Prepares if need be, runs, and returns results that own their memory.
  Result<std::vector<Data>> evaluate(Span<Data> given, StepObserver* observer = nullptr) {
    for (std::int64_t k = 0; k < given.size(); ++k) set_input(k, given[k]);
    OPKIT_TRY(prepare());

    std::vector<Data> results(to_size(outputs_.size()));
    for (std::int64_t k = 0; k < outputs_.size(); ++k) {
      const Tensor& output = outputs_[k]->tensor();
      if (!storage_.is_movable(k) || output.dtype == DType::string) continue;
      OPKIT_TRY_ASSIGN(results[to_size(k)], Tensor::allocate(output.dtype, output.shape, workspace_.memory()));
    }
    for (std::int64_t k = 0; k < outputs_.size(); ++k)
      storage_.move_output(k, results[to_size(k)].tensor().writable<void>());

    const StringStore::Mark strings = workspace_.strings.mark();
    OPKIT_TRY(run(observer));
    for (std::int64_t k = 0; k < outputs_.size(); ++k) {
      if (!results[to_size(k)].is_none()) continue;
      OPKIT_TRY_ASSIGN(results[to_size(k)], outputs_[k]->data.owned(workspace_.memory()));
    }
    workspace_.strings.rewind(strings);
    return results;
  }

  /// Frees its memory, and plans afresh next time.
  void discard() {
    clear();
    shapes_.forget();
    storage_.free_arena();
  }

 private:
  /// What a task that is not ready keeps from run to run.
  struct Deferred final : BodyRunner {
    Deferred(Workspace& shared, const Step& owner)
        : workspace(shared), step(owner), bodies(owner.bodies.size()) {}

    Result<std::vector<Data>> run_body(Subgraph body, Span<Data> given) override {
      OPKIT_TRY_ASSIGN(Plan * plan, plan_of(body, given));
      return plan->evaluate(given);
    }

    Result<std::vector<Tensor>> size_body(Subgraph body, Span<Data> given) override {
      OPKIT_TRY_ASSIGN(Plan * plan, plan_of(body, given));
      for (std::int64_t k = 0; k < given.size(); ++k) plan->set_input(k, given[k]);
      const Status planned = plan->prepare();
      if (planned.is(ErrorCode::cancelled)) return planned;

      std::vector<Tensor> results;
      for (const Value* output : step.node->bodies[body.index]->outputs) {
        const std::int64_t k = std::ssize(results);
        Ints shape;
        for (const Dim dim : output->type.dims) shape.push_back(dim.known().value_or(0));
        if (planned && !plan->has_late_output(k)) shape = plan->outputs()[k]->tensor().shape;
        results.emplace_back(TensorView(output->type.dtype, shape, nullptr));
      }
      return results;
    }

    Result<Plan*> plan_of(Subgraph body, Span<Data> given) {
      OPKIT_TRY_ASSIGN(const Block* block, body_of(*step.node, body));
      if (given.size() != block->inputs.size())
        return invalid("its subgraph has {} inputs, expected {}", block->inputs.size(), given.size());
      std::unique_ptr<Plan>& plan = bodies[to_size(body.index)];
      if (!plan)
        plan = std::make_unique<Plan>(workspace, *block, step.bodies[to_size(body.index)], step.node->captures);
      return plan.get();
    }

    Workspace& workspace;
    const Step& step;
    std::vector<std::unique_ptr<Plan>> bodies;
    EagerRun eager;
  };

  void clear() {
    tasks_.clear();
    deferred_.clear();
    late_outputs_.clear();
    params_.clear();
  }

  Status replan() {
    clear();
    Schedule schedule(workspace_, params_);
    OPKIT_TRY(schedule.add(steps_));
    OPKIT_TRY(storage_.place(schedule, outputs_, workspace_.memory()));
    tasks_ = std::move(schedule.tasks);
    deferred_.resize(tasks_.size());
    for (const Slot* output : outputs_) late_outputs_.push_back(output->known == Known::nothing);
    return {};
  }

  Status run_task(std::size_t position) {
    auto& [task, timing, multiply_adds] = tasks_[position];
    if (timing == Timing::ready) return task.launch(workspace_.machine, storage_.scratch(position));

    std::unique_ptr<Deferred>& deferred = deferred_[position];
    if (!deferred) deferred = std::make_unique<Deferred>(workspace_, *task.step);
    task.last_reads = storage_.last_reads(position);
    OPKIT_TRY(timing == Timing::forwarded
                  ? EagerRun::forward(*task.inputs[0], *task.outputs[0], workspace_.memory())
                  : deferred->eager.run(task, workspace_, deferred.get(), timing == Timing::prepared_late));
    storage_.release_after(position);
    return {};
  }

  Workspace& workspace_;
  Span<Step> steps_;
  SmallVector<Slot*, 4> inputs_;
  SmallVector<Slot*, 4> outputs_;
  SmallVector<Slot*, 4> watched_;
  SmallVector<bool> late_outputs_;
  ShapeWatch shapes_;
  Arena params_;
  std::vector<ScheduledTask> tasks_;
  std::vector<std::unique_ptr<Deferred>> deferred_;
  Storage storage_;
};

}  // namespace detail
}  // namespace opkit
