// A program planned once and for all: its steps for fixed sizes, and where each tensor lies. It allocates no
// arena.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opkit/runtime/carried_tensor.hpp"
#include "opkit/runtime/compiled.hpp"
#include "opkit/runtime/firmware/source_text.hpp"
#include "opkit/runtime/storage.hpp"

namespace opkit::detail {

class StaticPlan {
 public:
  /// Enough for any element.
  static constexpr std::int64_t alignment = 8;

  /// Where a tensor that is not constant lies.
  struct Place {
    enum class Kind : std::uint8_t { arena, input, output };
    Kind kind;
    std::int64_t index;  ///< Bytes into the arena, or a position among `inputs` or `outputs`.
  };

  struct Peak {
    std::int64_t step = 0;
    std::int64_t bytes = 0;
  };

  explicit StaticPlan(const Compiled& compiled)
      : program(compiled),
        workspace(compiled.options, compiled.slots, compiled.limits),
        schedule(workspace, params_),
        inputs(workspace.slots_of(compiled.main.inputs)),
        outputs(workspace.slots_of(compiled.main.outputs)),
        state(compiled.ports.state.begin(), compiled.ports.state.end()) {}

  Status make() {
    OPKIT_TRY(size_inputs());
    OPKIT_TRY(schedule.add(program.steps));
    std::string late;
    for (const ScheduledTask& scheduled : schedule.tasks) {
      if (scheduled.timing != Timing::ready) late += list_item(to_string(scheduled.task.node()));
    }
    if (!late.empty()) return unsupported("these steps cannot be embedded, since they depend on data:{}", late);
    for (std::size_t k = 0; k < state.size(); ++k) OPKIT_TRY(state[k].check(state_output(k).tensor()));
    return lay_out();
  }

  Slot& state_input(std::size_t k) const {
    return *inputs[static_cast<std::int64_t>(program.ports.inputs.size() + k)];
  }
  Slot& state_output(std::size_t k) const {
    return *outputs[static_cast<std::int64_t>(program.ports.outputs.size() + k)];
  }
  const Value& value_of(const Slot& slot) const { return *program.module->values[id_of(slot)]; }

  Place place_of(const Slot& slot) {
    const std::size_t root = schedule.lifetimes.root_of(const_cast<Slot*>(&slot));
    const Lifetimes::Life& life = schedule.lifetimes.lives()[root];
    if (life.home != Lifetimes::Home::arena) return {Place::Kind::input, input_positions_[id_of(*life.slot)]};
    const std::size_t buffer = layout_.buffer_of_life[root];
    if (const auto output = output_of_buffer_[buffer]) return {Place::Kind::output, *output};
    return {Place::Kind::arena, layout_.buffers[buffer].offset};
  }

  std::int64_t scratch_offset(std::size_t step) const {
    return layout_.buffers[layout_.scratch_of_task[step].value_or(0)].offset;
  }

  /// Where the next value of a state waits, if it is the old value of one.
  std::optional<std::int64_t> staging_offset(std::size_t k) const {
    return staging_[k] ? std::optional(layout_.buffers[*staging_[k]].offset) : std::nullopt;
  }

  /// The step at which the most bytes of the arena are alive. No layout can do with fewer.
  Peak peak() const {
    const std::int64_t end = std::ssize(schedule.tasks);
    std::vector<std::int64_t> growth(to_size(end + 2));
    for (const BufferPlacement& buffer : layout_.buffers) {
      growth[to_size(buffer.first_step)] += buffer.bytes;
      growth[to_size(std::min(buffer.last_step, end) + 1)] -= buffer.bytes;
    }
    Peak most;
    for (Peak now; now.step <= end; ++now.step) {
      now.bytes += growth[to_size(now.step)];
      if (now.bytes > most.bytes) most = now;
    }
    return most;
  }

  /// The tensors of the arena that are alive at a step.
  std::vector<const Slot*> alive_at(std::int64_t step) const {
    std::vector<const Slot*> alive;
    for (const Lifetimes::Life& life : schedule.lifetimes.lives()) {
      const bool is_in_arena =
          life.home == Lifetimes::Home::arena && !output_of_buffer_[layout_.buffer_of_life[life.root]];
      if (is_in_arena && life.first_task <= step && step <= life.last_task) alive.push_back(life.slot);
    }
    return alive;
  }

 private:
  Arena params_;

 public:
  const Compiled& program;
  Workspace workspace;
  Schedule schedule;
  SmallVector<Slot*, 4> inputs;  ///< The caller's, and then the state.
  SmallVector<Slot*, 4> outputs;
  std::vector<CarriedTensor> state;
  std::int64_t arena_bytes = 0;

 private:
  std::size_t id_of(const Slot& slot) const { return to_size(&slot - workspace.slots.data()); }

  Status size_inputs() {
    std::int64_t k = 0;
    for (const Value* input : program.ports.inputs) {
      const std::optional<Ints> shape = input->type.static_shape();
      if (!shape || !checked_element_count(*shape))
        return invalid("input \"{}\" is {}, expected a tensor whose sizes are fixed", input->name, input->type);
      *inputs[k++] = {Tensor(TensorView(input->type.dtype, *shape, nullptr)), Known::shape};
    }
    for (CarriedTensor& carried : state) {
      OPKIT_TRY(carried.fit(inputs, workspace.memory()));
      *inputs[k++] = {carried.current().without_elements(), Known::shape};
    }
    return {};
  }

  Status lay_out() {
    Lifetimes& lifetimes = schedule.lifetimes;
    lifetimes.read(outputs, Lifetimes::forever);
    input_positions_.assign(workspace.slots.size(), inputs.size());
    for (std::int64_t k = 0; k < inputs.size(); ++k) input_positions_[id_of(*inputs[k])] = k;
    layout_ = Storage::lay_out(schedule);
    output_of_buffer_.resize(layout_.buffers.size());

    // The caller's outputs are computed in the caller's memory.
    for (std::int64_t k = 0; k < std::ssize(program.ports.outputs); ++k) {
      if (outputs[k]->known == Known::elements || place_of(*outputs[k]).kind != Place::Kind::arena) continue;
      const std::size_t buffer = layout_.buffer_of_life[lifetimes.root_of(outputs[k])];
      output_of_buffer_[buffer] = k;
      layout_.buffers[buffer].bytes = 0;
    }
    for (std::size_t k = 0; k < state.size(); ++k) {
      const Slot& next = state_output(k);
      staging_.emplace_back();
      if (next.known == Known::elements || !is_state(place_of(next))) continue;
      staging_.back() = layout_.buffers.size();
      layout_.buffers.push_back({next.tensor().bytes(), std::ssize(schedule.tasks), Lifetimes::forever});
    }
    OPKIT_TRY_ASSIGN(arena_bytes, place_buffers(layout_.buffers, alignment));
    return {};
  }

  bool is_state(Place place) const {
    return place.kind == Place::Kind::input && place.index >= std::ssize(program.ports.inputs);
  }

  Storage::Layout layout_;
  std::vector<std::int64_t> input_positions_;  // by value id
  std::vector<std::optional<std::int64_t>> output_of_buffer_;
  std::vector<std::optional<std::size_t>> staging_;
};

}  // namespace opkit::detail
