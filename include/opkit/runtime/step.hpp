// A node with its kernel and its packed weights: all that does not depend on the sizes of the inputs.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "opkit/dispatch/backend.hpp"

namespace opkit::detail {

struct Step {
  const Node* node = nullptr;
  const KernelDef* kernel = nullptr;
  std::string passed_over{};
  std::vector<Tensor> packed{};
  Ints released{};                          ///< Inputs whose elements the kernel no longer reads.
  std::vector<std::vector<Step>> bodies{};  ///< Of `node->bodies`.

  bool needs_aligned(std::int64_t input) const {
    return !released.contains(input) && !(input == 0 && kernel->traits.reads_unaligned);
  }
};

inline Result<std::vector<Step>> make_steps(const Block& block, const Backend& backend,
                                            const KernelOptions& options);

inline Result<Step> make_step(const Node& node, const Backend& backend, const KernelOptions& options) {
  Backend::Choice choice = backend.choose(node, options);
  if (choice.kernel == nullptr) return unsupported("no kernel takes it");
  PackContext context(node, options);
  if (choice.kernel->pack != nullptr) OPKIT_TRY(choice.kernel->pack(node.op.fields, context));

  Step step{&node, choice.kernel, std::move(choice.passed_over), std::move(context.packed),
            std::move(context.released)};
  for (const Block* body : node.bodies) {
    step.bodies.emplace_back();
    if (body == nullptr) continue;
    OPKIT_TRY_ASSIGN(step.bodies.back(), make_steps(*body, backend, options));
  }
  return step;
}

inline Result<std::vector<Step>> make_steps(const Block& block, const Backend& backend,
                                            const KernelOptions& options) {
  std::vector<Step> steps;
  steps.reserve(to_size(block.nodes.size()));
  for (const Node* node : block.nodes) {
    Result<Step> step = make_step(*node, backend, options);
    if (!step) return step.status().within(to_string(*node));
    steps.push_back(*std::move(step));
  }
  return steps;
}

}  // namespace opkit::detail
