// The memory of one plan: an arena that its tensors and scratch share over time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "opkit/runtime/arena_layout.hpp"
#include "opkit/runtime/schedule.hpp"

namespace opkit::detail {

class Storage {
 public:
  /// From now on the arena is this memory, which never grows.
  void lend(std::span<std::byte> memory) { lent_ = memory; }

  /// Points every slot of the schedule that lives in the arena at its place. The arena only ever grows.
  Status place(Schedule& schedule, Span<Slot*> outputs, const MemoryBudget& memory) {
    schedule.lifetimes.read(outputs, Lifetimes::forever);
    Layout layout = lay_out(schedule);
    OPKIT_TRY_ASSIGN(size_, place_buffers(layout.buffers));
    OPKIT_TRY(lent_ ? check_lent(*lent_) : grow(memory));
    point_slots(schedule, layout);
    find_movable_outputs(schedule.lifetimes, outputs);
    return {};
  }

  /// Until the next `place`.
  void free_arena() {
    arena_.reset();
    capacity_ = 0;
  }

  std::int64_t arena_bytes() const { return size_; }
  std::byte* scratch(std::size_t task) const { return scratch_[task]; }

  /// Whether output `k` is computed in the arena, and so can be computed anywhere else instead.
  bool is_movable(std::int64_t k) const { return movable_outputs_[to_size(k)].slot != nullptr; }

  /// Null stands for its place in the arena.
  void move_output(std::int64_t k, void* destination) {
    const MovableOutput& output = movable_outputs_[to_size(k)];
    if (output.slot != nullptr) output.slot->tensor().data = destination != nullptr ? destination : output.home;
  }

  /// Before each run, since inputs and outputs may have moved.
  void update_views() const {
    for (const auto& [view, source] : views_) view->tensor().data = source->tensor().data;
  }

  Span<Slot*> last_reads(std::size_t task) const { return releases_[task]; }

  /// Frees the heap tensors that `task` was the last to read. Their shapes stay, for the next run to compare.
  void release_after(std::size_t task) const {
    for (Slot* slot : releases_[task]) {
      // Other string tensors may point at these characters.
      if (slot->tensor().dtype == DType::string) continue;
      slot->data = slot->data.is_tensor() ? slot->tensor().without_elements() : Data();
    }
  }

  struct Layout {
    std::vector<BufferPlacement> buffers;
    std::vector<std::size_t> buffer_of_life;
    std::vector<std::optional<std::size_t>> scratch_of_task;
  };

  /// Which tensors share a buffer, and when each buffer is alive.
  static Layout lay_out(Schedule& schedule) {
    Lifetimes& lifetimes = schedule.lifetimes;
    Layout layout{{}, std::vector<std::size_t>(lifetimes.lives().size()), {}};
    for (const ScheduledTask& scheduled : schedule.tasks) {
      const Task& task = scheduled.task;
      const std::int64_t position = std::ssize(layout.scratch_of_task);
      for (Slot* output : task.outputs) {
        if (output == nullptr || output->known == Known::nothing) continue;
        const std::size_t life = lifetimes.root_of(output);
        const std::optional<std::size_t> donor =
            output == task.outputs[0] ? find_donor(task, position, lifetimes) : std::nullopt;
        if (!donor) layout.buffers.push_back({output->tensor().bytes(), position});
        layout.buffer_of_life[life] = donor ? layout.buffer_of_life[*donor] : layout.buffers.size() - 1;
        layout.buffers[layout.buffer_of_life[life]].last_step = lifetimes.lives()[life].last_task;
      }
      layout.scratch_of_task.emplace_back();
      if (task.scratch_bytes == 0) continue;
      layout.scratch_of_task.back() = layout.buffers.size();
      layout.buffers.push_back({task.scratch_bytes, position, position});
    }
    return layout;
  }

 private:
  using Home = Lifetimes::Home;

  struct View {
    Slot* view;
    const Slot* source;
  };

  struct MovableOutput {
    Slot* slot = nullptr;
    const void* home = nullptr;
  };

  Status grow(const MemoryBudget& memory) {
    if (size_ <= capacity_) return {};
    free_arena();
    OPKIT_TRY_ASSIGN(arena_, memory.allocate(size_));
    capacity_ = size_;
    return {};
  }

  Status check_lent(std::span<std::byte> memory) const {
    if (reinterpret_cast<std::uintptr_t>(memory.data()) % buffer_alignment != 0)
      return invalid("the arena is not aligned to {} bytes", buffer_alignment);
    if (std::ssize(memory) >= size_) return {};
    return error(ErrorCode::limit, "the arena has {} bytes, and these sizes need {}", memory.size(), size_);
  }

  static Span<Slot*> overwritable_inputs(const Task& task, Lifetimes& lifetimes) {
    const KernelTraits& traits = task.kernel().traits;
    if (traits.in_place) return task.inputs;
    const std::int64_t only = traits.in_place_of.value_or(task.inputs.size());
    if (only >= task.inputs.size() || task.inputs[only] == nullptr) return {};
    const std::size_t root = lifetimes.root_of(task.inputs[only]);
    for (std::int64_t k = 0; k < task.inputs.size(); ++k) {
      if (k != only && task.inputs[k] != nullptr && lifetimes.root_of(task.inputs[k]) == root) return {};
    }
    return task.inputs.between(only, only + 1);
  }

  /// An input that dies in this task, and whose memory the output may take over while it is warm in the cache.
  static std::optional<std::size_t> find_donor(const Task& task, std::int64_t position, Lifetimes& lifetimes) {
    const Tensor& result = task.outputs[0]->tensor();
    for (Slot* input : overwritable_inputs(task, lifetimes)) {
      if (input == nullptr || input->known != Known::shape) continue;
      const std::size_t root = lifetimes.root_of(input);
      const Lifetimes::Life& life = lifetimes.lives()[root];
      if (fills_same_room(input->tensor(), result) && life.home == Home::arena && life.last_task == position)
        return root;
    }
    return std::nullopt;
  }

  void point_slots(const Schedule& schedule, const Layout& layout) {
    std::byte* const arena = lent_ ? lent_->data() : arena_.get();
    const auto address = [&](std::size_t buffer) { return arena + layout.buffers[buffer].offset; };
    scratch_.clear();
    for (const auto& buffer : layout.scratch_of_task) scratch_.push_back(buffer ? address(*buffer) : nullptr);

    views_.clear();
    releases_.assign(schedule.tasks.size(), {});
    const auto& lives = schedule.lifetimes.lives();
    for (const Lifetimes::Life& life : lives) {
      if (life.home == Home::arena) life.slot->tensor().data = address(layout.buffer_of_life[life.root]);
      if (life.home == Home::view) views_.push_back({life.slot, lives[life.root].slot});
      if (life.home == Home::heap && life.last_task != Lifetimes::forever)
        releases_[to_size(life.last_task)].push_back(life.slot);
    }
  }

  void find_movable_outputs(Lifetimes& lifetimes, Span<Slot*> outputs) {
    movable_outputs_.clear();
    std::vector<bool> is_taken(lifetimes.lives().size() + to_size(outputs.size()));
    for (Slot* output : outputs) {
      const std::size_t root = lifetimes.root_of(output);
      const Lifetimes::Life& life = lifetimes.lives()[root];
      movable_outputs_.emplace_back();
      if (life.home == Home::arena && !is_taken[root])
        movable_outputs_.back() = {life.slot, life.slot->tensor().data};
      is_taken[root] = true;
    }
  }

  std::optional<std::span<std::byte>> lent_;
  std::shared_ptr<std::byte> arena_;
  std::int64_t capacity_ = 0;
  std::int64_t size_ = 0;
  std::vector<std::byte*> scratch_;
  std::vector<View> views_;
  std::vector<SmallVector<Slot*, 2>> releases_;
  std::vector<MovableOutput> movable_outputs_;
};

}  // namespace opkit::detail
