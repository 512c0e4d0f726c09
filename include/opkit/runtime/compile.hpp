// Compiles a model for a back end: lowers it, runs the back end's passes, chooses kernels and packs weights.
//
//   auto program = opkit::compile<opkit::cpu::all>(model);
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/ops/quantize.hpp"
#include "opkit/rewrite/rewrite.hpp"
#include "opkit/runtime/constant_folder.hpp"
#include "opkit/runtime/lowering.hpp"
#include "opkit/runtime/program.hpp"

namespace opkit {
namespace detail {

/// Folds all but DequantizeLinear, so that early passes find weights still quantized.
class QuantizedFolder final : public Evaluator {
 public:
  explicit QuantizedFolder(Evaluator& folder) : folder_(folder) {}

  bool has_deferred() const { return has_deferred_; }

  std::optional<std::vector<Tensor>> evaluate(const Node& node) override {
    if (node.as<ops::DequantizeLinear>() == nullptr) return folder_.evaluate(node);
    has_deferred_ = true;
    return std::nullopt;
  }

 private:
  Evaluator& folder_;
  bool has_deferred_ = false;
};

inline Result<std::unique_ptr<Module>> transform(const Module& analyzed, const Backend& backend,
                                                 const KernelOptions& options, const CompileOptions& requested,
                                                 Span<std::optional<Tensor>> fixed) {
  // Expressions go to a pool of this program's own, so threads can compile one model at the same time.
  const auto shared = std::make_shared<Module::Shared>();
  shared->limits = requested.limits;
  shared->memory = options.memory;
  ConstantFolder folder(backend, options, requested.limits, requested.cancel);
  std::unique_ptr<Module> module;

  // Every sweep lowers the nodes that its pass, if it has one, leaves.
  const auto sweep = [&](const PassDef* pass, Evaluator& evaluator) -> Status {
    Lowering lower(backend, options);
    Arena state;
    void* instance = pass != nullptr ? pass->create(state) : nullptr;
    const auto rule = [&](const Node& node, Builder& builder) {
      if (folder.is_cancelled()) return Status::cancelled();
      if (pass != nullptr) OPKIT_TRY(pass->rewrite(instance, node, builder, options));
      return builder.is_replaced() ? Status() : lower(node, builder);
    };
    OPKIT_TRY_ASSIGN(module, rewrite(module != nullptr ? *module : analyzed, shared, rule, evaluator, fixed));
    return {};
  };

  QuantizedFolder early_folder(folder);
  for (const PassDef* pass : backend.passes) {
    if (pass->is_early) OPKIT_TRY(sweep(pass, early_folder));
  }
  if (module == nullptr || early_folder.has_deferred()) OPKIT_TRY(sweep(nullptr, folder));
  for (const PassDef* pass : backend.passes) {
    if (!pass->is_early) OPKIT_TRY(sweep(pass, folder));
  }
  return module;
}

inline Status load_constant(std::vector<Slot>& slots, const Value* value, Known needed, bool needs_aligned) {
  if (value == nullptr || value->constant == nullptr) return {};
  Slot& slot = slots[to_size(value->id)];
  if (slot.known < needed)
    slot = {needed == Known::elements ? *value->constant : value->constant->without_elements(), needed};
  if (needs_aligned) {
    OPKIT_TRY_ASSIGN(slot.data, slot.tensor().aligned());
  }
  return {};
}

inline Status load_constants(std::vector<Slot>& slots, const Block& block, Span<Step> steps) {
  for (const Step& step : steps) {
    const Node& node = *step.node;
    for (std::int64_t k = 0; k < node.inputs.size(); ++k) {
      const Known needed = step.released.contains(k) ? Known::shape : Known::elements;
      OPKIT_TRY(load_constant(slots, node.inputs[k], needed, step.needs_aligned(k)));
    }
    for (std::int64_t k = 0; k < node.bodies.size(); ++k) {
      if (node.bodies[k] != nullptr) OPKIT_TRY(load_constants(slots, *node.bodies[k], step.bodies[to_size(k)]));
    }
  }
  for (const Value* output : block.outputs) OPKIT_TRY(load_constant(slots, output, Known::elements, true));
  return {};
}

/// Frees what folding made and packing has copied. From here on, constants are read from slots alone.
inline void drop_constants(Module& module) {
  for (Value* value : module.values) {
    if (value->constant != nullptr) const_cast<Tensor&>(*std::exchange(value->constant, nullptr)) = Tensor();
  }
}

inline Result<Program> make_program(const AnyModel& model, const Backend& backend,
                                    const CompileOptions& requested) {
  const KernelOptions options{requested.target, MemoryBudget(requested.limits.max_memory)};
  if (!simd::is_available(options.target)) return unsupported("this CPU cannot run {} kernels", options.target);
  OPKIT_TRY_ASSIGN(Ports ports, Ports::of(model, requested));
  auto compiled = std::make_shared<Compiled>(Compiled{model, std::move(ports), options, requested.limits});
  OPKIT_TRY_ASSIGN(compiled->module,
                   transform(*model.module(), backend, options, requested, compiled->ports.fixed));

  Module& module = *compiled->module;
  compiled->main = compiled->ports.arrange(*module.main, module.arena);
  OPKIT_TRY_ASSIGN(compiled->steps, make_steps(*module.main, backend, options));
  compiled->slots.resize(module.values.size());
  OPKIT_TRY(load_constants(compiled->slots, *module.main, compiled->steps));
  drop_constants(module);
  return Program(std::move(compiled));
}

}  // namespace detail

/// For a back end whose kernels are compiled elsewhere.
inline Result<Program> compile(const AnyModel& model, const Backend& backend,
                               const CompileOptions& requested = {}) {
  return catching_bad_alloc([&] { return detail::make_program(model, backend, requested); });
}

/// Instantiates only the kernels that the model's registry needs.
template <class Kernels, class Ops, class G>
Result<Program> compile(const Model<Ops, G>& model, const CompileOptions& options = {}) {
  return catching_bad_alloc([&] { return compile(model, Kernels::template table_for<Ops>(), options); });
}

}  // namespace opkit
