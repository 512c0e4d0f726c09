// A step bound to the slots of one runner, and prepared for their sizes.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "opkit/runtime/buffer_pool.hpp"
#include "opkit/runtime/sizing.hpp"
#include "opkit/runtime/step.hpp"

namespace opkit::detail {

/// What the plans of one runner share.
struct Workspace {
  Workspace(const KernelOptions& options, std::vector<Slot> initial, const Limits& limits = {},
            Executor* executor = nullptr, const std::atomic<bool>* cancel = nullptr)
      : guard(limits, cancel),
        machine{options, executor != nullptr ? executor : &serial, &strings, &guard},
        sizer(limits),
        buffers(options.memory),
        slots(std::move(initial)) {}

  SerialExecutor serial;
  StringStore strings;
  RunGuard guard;
  Machine machine;
  Sizer sizer;
  BufferPool buffers;
  std::vector<Slot> slots;  ///< By value id.

  const MemoryBudget& memory() const { return machine.options.memory; }

  SmallVector<Slot*, 4> slots_of(Span<const Value*> values) {
    SmallVector<Slot*, 4> found;
    for (const Value* value : values) found.push_back(value != nullptr ? &slots[to_size(value->id)] : nullptr);
    return found;
  }
};

inline bool fills_same_room(const Tensor& a, const Tensor& b) {
  return bits_of(a.dtype) == bits_of(b.dtype) && a.size() == b.size();
}

struct Task {
  const Step* step = nullptr;
  SmallVector<Slot*, 4> inputs{};  ///< Null for an absent one.
  SmallVector<Slot*, 4> outputs{};
  const void* params = nullptr;
  std::int64_t scratch_bytes = 0;
  Span<Slot*> last_reads{};  ///< The heap tensors that no later task reads.

  const Node& node() const { return *step->node; }
  const KernelDef& kernel() const { return *step->kernel; }

  static bool all_known(Span<Slot*> slots, Known least) {
    for (const Slot* slot : slots) {
      if (slot != nullptr && slot->known < least) return false;
    }
    return true;
  }

  /// Whether a rule can size the outputs now.
  bool can_be_sized() const { return node().bodies.empty() && all_known(inputs, Known::shape); }

  Status prepare(const Machine& machine, Arena& arena, bool sees_all_data) {
    params = node().op.fields;
    if (kernel().prepare == nullptr) return {};
    PrepareContext context({machine, inputs, outputs, step->packed}, arena, sees_all_data);
    OPKIT_TRY(kernel().prepare(node().op.fields, context, params));
    scratch_bytes = context.scratch_bytes();
    return {};
  }

  /// Kernels are spared the case in which there is nothing to compute.
  bool has_work() const {
    for (const Slot* slot : outputs) {
      if (slot != nullptr && slot->tensor().size() > 0) return true;
    }
    return kernel().traits.sizes_outputs;
  }

  Status launch(const Machine& machine, std::byte* scratch, BodyRunner* bodies = nullptr) const {
    RunContext context({machine, inputs, outputs, step->packed}, scratch, bodies);
    return kernel().run(params, context);
  }
};

/// Sizes, prepares and runs a task in one go, with its outputs on the heap. This serves the steps whose sizes
/// depend on data, and the folding of constants.
class EagerRun {
 public:
  /// With `outputs_are_placed`, the outputs have their shapes and memory already.
  Status run(Task& task, Workspace& workspace, BodyRunner* bodies = nullptr, bool outputs_are_placed = false) {
    const KernelTraits traits = task.kernel().traits;
    if (traits.aliases_input && !task.inputs[0]->data.is_tensor()) {
      shapes_.forget();  // an optional may hold a tensor next time, and the output's shape is lost now
      return forward(*task.inputs[0], *task.outputs[0], workspace.memory());
    }
    if (shapes_.update(task.inputs) || needs_data_) {
      if (Status fault = replan(task, workspace, outputs_are_placed); !fault) {
        shapes_.forget();
        return fault;
      }
    }
    if (traits.aliases_input) return reshape(*task.inputs[0], *task.outputs[0], workspace.memory());
    if (!traits.sizes_outputs && !outputs_are_placed) OPKIT_TRY(allocate_outputs(task, workspace));
    if (!task.has_work()) return {};

    std::shared_ptr<std::byte> scratch;
    if (task.scratch_bytes > 0) {
      OPKIT_TRY_ASSIGN(scratch, allocate(task.scratch_bytes, workspace));
    }
    OPKIT_TRY(task.launch(workspace.machine, scratch.get(), bodies));
    for (Slot* output : task.outputs) {
      if (output != nullptr) output->known = output->data.is_tensor() ? Known::shape : Known::nothing;
    }
    return {};
  }

  /// For a task whose inputs never change: its outputs become constants.
  static Status fold(Task& task, Workspace& workspace) {
    EagerRun once;
    once.recycles_ = false;
    const StringStore::Mark strings = workspace.strings.mark();
    OPKIT_TRY(once.run(task, workspace));
    for (Slot* output : task.outputs) {
      if (output == nullptr) continue;
      if (output->tensor().dtype == DType::string) {
        OPKIT_TRY_ASSIGN(output->data, output->data.owned(workspace.memory()));
      }
      output->known = Known::elements;
    }
    workspace.strings.rewind(strings);
    return {};
  }

  static Status forward(const Slot& from, Slot& to, const MemoryBudget& memory) {
    OPKIT_TRY_ASSIGN(to.data, from.data.owned(memory));
    to.known = to.data.is_tensor() ? Known::shape : Known::nothing;
    return {};
  }

 private:
  /// A plan that needed no input's elements is kept until the shapes change.
  Status replan(Task& task, Workspace& workspace, bool outputs_are_placed) {
    if (!needs_data_) {
      Status outcome = size_and_prepare(task, workspace, outputs_are_placed);
      if (!outcome.is(ErrorCode::undecided)) return outcome;
      needs_data_ = true;
    }
    return size_and_prepare(task, workspace, outputs_are_placed);
  }

  Status size_and_prepare(Task& task, Workspace& workspace, bool outputs_are_placed) {
    if (task.can_be_sized()) OPKIT_TRY(size(task, workspace, outputs_are_placed));
    if (!task.kernel().traits.sizes_outputs &&
        (!task.can_be_sized() || !Task::all_known(task.outputs, Known::shape))) {
      return error(needs_data_ ? ErrorCode::invalid : ErrorCode::undecided,
                   "its inputs give its outputs no valid size");
    }
    params_.clear();
    return task.has_work() ? task.prepare(workspace.machine, params_, needs_data_) : Status();
  }

  Status size(Task& task, Workspace& workspace, bool outputs_are_placed) const {
    // Outputs that are placed stay as they are, but the rule still has the elements of the inputs to validate.
    const Span<Slot*> outputs = outputs_are_placed ? Span<Slot*>() : task.outputs.span();
    return workspace.sizer.size_outputs(task.node(), task.inputs, outputs, needs_data_);
  }

  static Status reshape(const Slot& from, Slot& to, const MemoryBudget& memory) {
    const bool lasts = from.known == Known::elements;
    OPKIT_TRY_ASSIGN(const Data source, lasts ? Result<Data>(from.data) : from.data.owned(memory));
    to.data = source.tensor().reshaped(to.tensor().shape);
    return {};
  }

  Result<std::shared_ptr<std::byte>> allocate(std::int64_t bytes, Workspace& workspace) const {
    return recycles_ ? workspace.buffers.take(bytes) : workspace.memory().allocate(bytes);
  }

  /// A tensor whose memory the first output may take over.
  static const Tensor* find_donor(const Task& task, const BufferPool& pool) {
    const KernelTraits& traits = task.kernel().traits;
    const Tensor& result = task.outputs[0]->tensor();
    for (std::int64_t k = 0; k < task.inputs.size(); ++k) {
      Slot* input = task.inputs[k];
      if ((!traits.in_place && traits.in_place_of != k) || !task.last_reads.contains(input)) continue;
      if (!traits.in_place && std::count(task.inputs.begin(), task.inputs.end(), input) > 1) continue;
      if (fills_same_room(input->tensor(), result) && pool.is_sole_user(input->tensor()))
        return &input->tensor();
    }
    return nullptr;
  }

  Status allocate_outputs(Task& task, Workspace& workspace) const {
    for (Slot* output : task.outputs) {
      if (output == nullptr) continue;
      const Tensor& result = output->tensor();
      std::shared_ptr<const void> memory;
      if (const Tensor* donor = output == task.outputs[0] ? find_donor(task, workspace.buffers) : nullptr) {
        memory = donor->owner();
      } else {
        OPKIT_TRY_ASSIGN(memory, allocate(result.bytes(), workspace));
      }
      TensorView view(result.dtype, result.shape, memory.get());
      output->data = Tensor(std::move(view), std::move(memory));
    }
    return {};
  }

  ShapeWatch shapes_;
  bool needs_data_ = false;
  bool recycles_ = true;  // constants keep their memory, so they get no more than they need
  Arena params_;
};

}  // namespace opkit::detail
