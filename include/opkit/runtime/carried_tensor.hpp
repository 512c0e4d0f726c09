// A tensor that a runner carries from each run to the next: streaming state.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "opkit/dispatch/slot.hpp"
#include "opkit/runtime/ports.hpp"

namespace opkit::detail {

/// A run reads one buffer and writes the other, so nothing is copied, and a run that fails changes nothing.
class CarriedTensor {
 public:
  explicit CarriedTensor(const StatePort& port) : port_(&port) {}

  const Tensor& current() const { return buffers_.current; }
  void* next() { return buffers_.next.writable<void>(); }

  /// Takes the shape that the caller's inputs imply. If that is a new one, it allocates and starts afresh, but
  /// the old stream can go on until `settle`.
  Status fit(Span<Slot*> inputs, const MemoryBudget& memory) {
    if (suits(current(), inputs)) return {};
    revert();
    if (suits(current(), inputs)) return {};
    Ints shape;
    for (std::int64_t axis = 0, free = 0; axis < rank(); ++axis) shape.push_back(size_for(inputs, axis, free));
    Buffers fresh;
    OPKIT_TRY_ASSIGN(fresh.current, Tensor::allocate(port_->input->type.dtype, shape, memory));
    OPKIT_TRY_ASSIGN(fresh.next, Tensor::allocate(port_->input->type.dtype, shape, memory));
    displaced_ = std::exchange(buffers_, std::move(fresh));
    initialise();
    return {};
  }

  void settle() { displaced_.reset(); }

  /// Undoes each `fit` since the last `settle`.
  void revert() {
    if (displaced_) buffers_ = *std::move(displaced_);
    settle();
  }

  void reset() {
    settle();
    initialise();
  }

  Status check(const TensorView& result) const {
    if (result.shape == buffers_.current.shape) return {};
    return invalid("output \"{}\" is {}, expected {} as the next \"{}\"", port_->output->name, result,
                   buffers_.current, port_->input->name);
  }

  /// Makes `result` the next value, unless it was computed there.
  Status receive(const TensorView& result) {
    OPKIT_TRY(check(result));
    if (result.data != buffers_.next.data)
      std::copy_n(result.as<std::byte>(), result.bytes(), buffers_.next.writable<std::byte>());
    return {};
  }

  void advance() {
    settle();
    std::swap(buffers_.current, buffers_.next);
  }

 private:
  struct Buffers {
    Tensor current;
    Tensor next;
  };

  void initialise() {
    if (buffers_.current.data == nullptr) return;
    auto* bytes = buffers_.current.writable<std::byte>();
    if (port_->initial) {
      std::copy_n(port_->initial->as<std::byte>(), buffers_.current.bytes(), bytes);
    } else {
      std::fill_n(bytes, buffers_.current.bytes(), std::byte{0});
    }
  }

  std::int64_t rank() const { return port_->initial ? port_->initial->rank() : port_->input->type.rank(); }

  /// `free` counts the open axes so far.
  std::int64_t size_for(Span<Slot*> inputs, std::int64_t axis, std::int64_t& free) const {
    if (port_->initial) return port_->initial->shape[axis];
    if (const Dim dim = port_->input->type.dims[axis]; dim.is_known()) return dim.value();
    const InputAxis source = port_->free_axes[free++];
    return inputs[source.input]->tensor().shape[source.axis];
  }

  bool suits(const Tensor& tensor, Span<Slot*> inputs) const {
    if (tensor.data == nullptr) return false;
    for (std::int64_t axis = 0, free = 0; axis < rank(); ++axis) {
      if (size_for(inputs, axis, free) != tensor.shape[axis]) return false;
    }
    return true;
  }

  const StatePort* port_;
  Buffers buffers_;
  std::optional<Buffers> displaced_;
};

}  // namespace opkit::detail
