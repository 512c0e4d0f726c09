// Turns a program into a header for firmware, which needs no parser, heap or exceptions.
//
//   auto program = opkit::compile<opkit::backend<opkit::cpu::firmware, opkit::cpu::reference>>(model);
//   auto firmware = opkit::embed(*program, {.name = "keywords", .max_ram = 64 * 1024});
#pragma once

#include <cstdint>
#include <string>

#include "opkit/runtime/firmware/header_writer.hpp"
#include "opkit/runtime/program.hpp"

namespace opkit {

struct EmbedOptions {
  std::string name{};  ///< The header's namespace is `NAME_model`, as far as the name makes an identifier.
  std::int64_t max_ram = INT32_MAX;
};

struct Firmware {
  std::string header{};
  std::string name_space{};
  std::int64_t steps = 0;
  std::int64_t weight_bytes = 0;  ///< In flash, beside the code.
  std::int64_t arena_bytes = 0;
  std::int64_t live_bytes = 0;  ///< The most that is alive in the arena at once.
  std::int64_t state_bytes = 0;
  std::int64_t port_bytes = 0;  ///< The caller's inputs and outputs.

  /// All but the stack.
  std::int64_t ram_bytes() const { return arena_bytes + state_bytes + port_bytes; }
};

namespace detail {

inline std::string namespace_for(std::string_view name) {
  const std::string words = words_of(name);
  return words.empty() ? "model" : words.front() <= '9' ? "model_" + words : words + "_model";
}

inline Firmware measure(const StaticPlan& plan) {
  Firmware firmware{.steps = std::ssize(plan.schedule.tasks),
                    .arena_bytes = plan.arena_bytes,
                    .live_bytes = plan.peak().bytes};
  const std::int64_t carried = std::ssize(plan.state);
  for (const Slot* slot : plan.inputs.last(carried)) firmware.state_bytes += slot->tensor().bytes();
  for (const Span<Slot*> slots : {plan.inputs.span(), plan.outputs.span()}) {
    for (const Slot* slot : slots.first(slots.size() - carried)) firmware.port_bytes += slot->tensor().bytes();
  }
  return firmware;
}

inline std::string describe_ram(const Firmware& firmware) {
  return format("{} bytes of RAM (arena {}, state {}, inputs and outputs {})", firmware.ram_bytes(),
                firmware.arena_bytes, firmware.state_bytes, firmware.port_bytes);
}

inline std::string describe_peak(const StaticPlan& plan) {
  const StaticPlan::Peak peak = plan.peak();
  if (peak.bytes == 0 || peak.step == std::ssize(plan.schedule.tasks)) return {};
  const Task& task = plan.schedule.tasks[to_size(peak.step)].task;
  std::string text = format("; the arena is fullest at step {} ({}), with:", peak.step, task.node().op_name());
  for (const Slot* slot : plan.alive_at(peak.step)) {
    const Value& value = plan.value_of(*slot);
    const std::string name =
        value.name.empty() ? format("the result of {}", *value.producer) : format("\"{}\"", value.name);
    text += list_item(format("{}: {}, {} bytes", name, slot->tensor(), slot->tensor().bytes()));
  }
  return task.scratch_bytes > 0 ? text + list_item(format("scratch: {} bytes", task.scratch_bytes)) : text;
}

}  // namespace detail

/// The model's input sizes must be fixed, and each step's kernel must have an `emit`.
inline Result<Firmware> embed(const Program& program, const EmbedOptions& options = {}) {
  detail::StaticPlan plan(program.compiled());
  OPKIT_TRY(plan.make());
  detail::HeaderWriter writer(plan);
  OPKIT_TRY(writer.write_run());

  Firmware firmware = detail::measure(plan);
  if (firmware.ram_bytes() > options.max_ram) {
    return error(ErrorCode::limit, "the model needs {}, expected at most {}{}", detail::describe_ram(firmware),
                 options.max_ram, detail::describe_peak(plan));
  }
  firmware.weight_bytes = writer.weight_bytes();
  firmware.name_space = detail::namespace_for(options.name);
  firmware.header = writer.header(
      firmware.name_space,
      format("{} bytes of weights, and {}.", firmware.weight_bytes, detail::describe_ram(firmware)));
  return firmware;
}

}  // namespace opkit
