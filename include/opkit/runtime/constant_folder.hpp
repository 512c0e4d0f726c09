// Folds constants with the kernels that would compute them at run time, so folding never changes a result.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/registry/evaluator.hpp"
#include "opkit/runtime/task.hpp"

namespace opkit {

class ConstantFolder final : public Evaluator {
 public:
  /// `backend` must outlive the folder.
  explicit ConstantFolder(const Backend& backend, const KernelOptions& options = {}, const Limits& limits = {},
                          const std::atomic<bool>* cancel = nullptr)
      : backend_(backend), workspace_(options, {}, limits, nullptr, cancel) {}

  bool is_cancelled() const { return workspace_.guard.is_cancelled(); }

  std::optional<std::vector<Tensor>> evaluate(const Node& node) override {
    if (is_cancelled() || takes_long(node)) return std::nullopt;
    for (const Value* output : node.outputs) {
      if (output != nullptr && !output->type.is_tensor()) return std::nullopt;
    }
    // A node that fails here fails again, with its message, if it ever runs.
    Result<std::vector<Tensor>> results = compute(node);
    if (!results) return std::nullopt;
    return *std::move(results);
  }

 private:
  /// A few bytes can ask for a product of huge constants, which would stall whoever only converts or loads.
  static bool takes_long(const Node& node) {
    constexpr std::int64_t most_multiply_adds = std::int64_t{1} << 30;
    const auto count = node.op.def->multiply_adds;
    return count != nullptr && count(node.op.fields, node).known().value_or(0) > most_multiply_adds;
  }

  Result<std::vector<Tensor>> compute(const Node& node) {
    OPKIT_TRY_ASSIGN(const detail::Step step, detail::make_step(node, backend_, workspace_.machine.options));
    std::vector<Slot> inputs(to_size(node.inputs.size()));
    std::vector<Slot> outputs(to_size(node.outputs.size()));
    detail::Task task{&step};
    for (Slot& slot : inputs) {
      const std::int64_t k = task.inputs.size();
      task.inputs.push_back(node.has_input(k) ? &slot : nullptr);
      if (!node.has_input(k)) continue;
      const Tensor& constant = *node.constant(k);
      OPKIT_TRY_ASSIGN(slot.data, step.needs_aligned(k) ? constant.aligned() : Result<Tensor>(constant));
      slot.known = Known::elements;
    }
    for (Slot& slot : outputs) task.outputs.push_back(node.has_output(task.outputs.size()) ? &slot : nullptr);

    OPKIT_TRY(detail::EagerRun::fold(task, workspace_));
    std::vector<Tensor> results;
    results.reserve(outputs.size());
    for (const Slot& slot : outputs) results.push_back(slot.tensor());
    return results;
  }

  const Backend& backend_;
  detail::Workspace workspace_;
};

}  // namespace opkit
