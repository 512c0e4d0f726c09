// Works out, for given input sizes, what a block has left to do in each run.
//
// Shape arithmetic is done now, a reshape becomes a view, and an `If` whose condition follows from the sizes
// becomes its branch. A step whose sizes depend on data is deferred, and so is whatever reads from it.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "opkit/runtime/lifetimes.hpp"
#include "opkit/runtime/task.hpp"

namespace opkit::detail {

enum class Timing : std::uint8_t {
  ready,          ///< Prepared, with its outputs in the arena.
  prepared_late,  ///< Its outputs are in the arena, but its parameters depend on data.
  sized_late,     ///< Its outputs go on the heap.
  forwarded,      ///< No kernel: it hands on the result of a branch.
};

struct ScheduledTask {
  Task task;
  Timing timing = Timing::ready;
  std::int64_t multiply_adds = 0;
};

inline Result<const Block*> body_of(const Node& node, Subgraph body) {
  const Block* block = body.index < node.bodies.size() ? node.bodies[body.index] : nullptr;
  if (block == nullptr) return invalid("its subgraph is missing");
  OPKIT_TRY(block->fault);
  return block;
}

class Schedule {
 public:
  Schedule(Workspace& workspace, Arena& params) : workspace_(workspace), params_(params) {}

  std::vector<ScheduledTask> tasks;
  Lifetimes lifetimes;

  Status add(Span<Step> steps) {
    for (const Step& step : steps) {
      if (workspace_.guard.is_cancelled()) return Status::cancelled();
      Task task{&step, workspace_.slots_of(step.node->inputs), workspace_.slots_of(step.node->outputs)};
      if (const Status fault = add(task); !fault) return fault.within(to_string(*step.node));
    }
    return {};
  }

 private:
  Status add(Task& task) {
    Sizer& sizer = workspace_.sizer;
    const Node& node = task.node();
    if (const auto body = sizer.chosen_body(node, task.inputs)) return add_branch(task, *body);
    if (!task.can_be_sized()) return enqueue(task, Timing::sized_late);

    OPKIT_TRY(sizer.size_outputs(node, task.inputs, task.outputs, false));
    if (std::optional<Tensor> known = sizer.known_output(node)) {
      *task.outputs[0] = {*std::move(known), Known::elements};
      return {};
    }
    if (is_foldable(task)) return EagerRun::fold(task, workspace_);
    if (task.kernel().traits.sizes_outputs || !Task::all_known(task.outputs, Known::shape))
      return enqueue(task, Timing::sized_late);
    if (task.kernel().traits.aliases_input) return add_view(*task.outputs[0], *task.inputs[0]);
    if (!task.has_work()) return make_empty_constants(task);

    const Status prepared = task.prepare(workspace_.machine, params_, false);
    if (prepared.is(ErrorCode::undecided))
      return enqueue(task, Timing::prepared_late, sizer.multiply_adds(node));
    OPKIT_TRY(prepared);
    return enqueue(task, Timing::ready, sizer.multiply_adds(node));
  }

  static bool is_foldable(const Task& task) {
    for (const Value* output : task.node().outputs) {
      if (output != nullptr && !output->type.is_tensor()) return false;
    }
    return Task::all_known(task.inputs, Known::elements) && !task.node().op.def->schema().is_random;
  }

  static Status make_empty_constants(const Task& task) {
    for (Slot* output : task.outputs) {
      if (output == nullptr) continue;
      OPKIT_TRY_ASSIGN(output->data, Tensor::allocate(output->tensor().dtype, output->tensor().shape));
      output->known = Known::elements;
    }
    return {};
  }

  Status add_view(Slot& view, Slot& source) {
    if (source.known == Known::elements) {
      view = {source.tensor().reshaped(view.tensor().shape), Known::elements};
    } else {
      lifetimes.view(&view, &source);
    }
    return {};
  }

  Status add_branch(const Task& task, Subgraph body) {
    OPKIT_TRY_ASSIGN(const Block* block, body_of(task.node(), body));
    OPKIT_TRY(add(task.step->bodies[to_size(body.index)]));
    const auto results = workspace_.slots_of(block->outputs);
    for (std::int64_t k = 0; k < task.outputs.size(); ++k) {
      if (task.outputs[k] == nullptr) continue;
      if (results[k]->known == Known::nothing) {
        OPKIT_TRY(enqueue({task.step, {results[k]}, {task.outputs[k]}}, Timing::forwarded));
      } else {
        *task.outputs[k] = {results[k]->tensor().without_elements(), Known::shape};
        OPKIT_TRY(add_view(*task.outputs[k], *results[k]));
      }
    }
    return {};
  }

  Status enqueue(const Task& task, Timing timing, std::int64_t multiply_adds = 0) {
    const std::int64_t position = std::ssize(tasks);
    lifetimes.read(task.inputs, position);
    if (timing != Timing::forwarded) lifetimes.read(workspace_.slots_of(task.node().captures), position);

    const bool is_placed = timing == Timing::ready || timing == Timing::prepared_late;
    for (Slot* output : task.outputs) {
      if (output == nullptr) continue;
      if (!is_placed) *output = Slot();
      lifetimes.write(output, is_placed ? Lifetimes::Home::arena : Lifetimes::Home::heap, position);
    }
    tasks.push_back({task, timing, multiply_adds});
    return {};
  }

  Workspace& workspace_;
  Arena& params_;
};

}  // namespace opkit::detail
