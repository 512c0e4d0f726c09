// A tensor that a runner carries from each run to the next: streaming state.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "opkit/dispatch/slot.hpp"
#include "opkit/runtime/ports.hpp"

namespace opkit::detail {

/// A run reads one buffer and writes the other, so nothing is copied, and a run that fails changes nothing.
class CarriedTensor {
 public:
  explicit CarriedTensor(const StatePort& port) : port_(&port) {}

  const Tensor& current() const { return current_; }
  void* next() { return next_.writable<void>(); }

  /// Takes the shape that the caller's inputs imply. If that is a new one, it allocates and starts afresh.
  Status fit(Span<Slot*> inputs) {
    if (current_.data != nullptr && has_shape_for(inputs)) return {};
    Ints shape;
    for (std::int64_t axis = 0, free = 0; axis < rank(); ++axis) shape.push_back(size_for(inputs, axis, free));
    OPKIT_TRY_ASSIGN(Tensor first, Tensor::allocate(port_->input->type.dtype, shape));
    OPKIT_TRY_ASSIGN(next_, Tensor::allocate(first.dtype, shape));
    current_ = std::move(first);
    reset();
    return {};
  }

  void reset() {
    if (current_.data == nullptr) return;
    auto* bytes = current_.writable<std::byte>();
    if (port_->initial) {
      std::copy_n(port_->initial->as<std::byte>(), current_.bytes(), bytes);
    } else {
      std::fill_n(bytes, current_.bytes(), std::byte{0});
    }
  }

  Status check(const TensorView& result) const {
    if (result.shape == current_.shape) return {};
    return invalid("output \"{}\" is {}, expected {} as the next \"{}\"", port_->output->name, result, current_,
                   port_->input->name);
  }

  /// Makes `result` the next value, unless it was computed there.
  Status receive(const TensorView& result) {
    OPKIT_TRY(check(result));
    if (result.data != next_.data)
      std::copy_n(result.as<std::byte>(), result.bytes(), next_.writable<std::byte>());
    return {};
  }

  void advance() { std::swap(current_, next_); }

 private:
  std::int64_t rank() const { return port_->initial ? port_->initial->rank() : port_->input->type.rank(); }

  /// `free` counts the open axes so far.
  std::int64_t size_for(Span<Slot*> inputs, std::int64_t axis, std::int64_t& free) const {
    if (port_->initial) return port_->initial->shape[axis];
    if (const Dim dim = port_->input->type.dims[axis]; dim.is_known()) return dim.value();
    const InputAxis source = port_->free_axes[free++];
    return inputs[source.input]->tensor().shape[source.axis];
  }

  bool has_shape_for(Span<Slot*> inputs) const {
    for (std::int64_t axis = 0, free = 0; axis < rank(); ++axis) {
      if (size_for(inputs, axis, free) != current_.shape[axis]) return false;
    }
    return true;
  }

  const StatePort* port_;
  Tensor current_;
  Tensor next_;
};

}  // namespace opkit::detail
