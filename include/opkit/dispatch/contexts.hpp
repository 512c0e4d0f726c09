// What a kernel sees when it packs its weights, when it is prepared for sizes, and when it runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/core/executor.hpp"
#include "opkit/dispatch/run_guard.hpp"
#include "opkit/dispatch/slot.hpp"
#include "opkit/dispatch/string_store.hpp"
#include "opkit/registry/node.hpp"
#include "opkit/simd/target.hpp"

namespace opkit {

struct KernelOptions {
  simd::Target target = simd::best_target();
  MemoryBudget memory{Limits().max_memory};  ///< For packed weights and folded constants, or for one runner.
};

/// Once per program. Shapes may be symbolic, and constants may be unaligned (see `Tensor::aligned`).
class PackContext : public NodeView {
 public:
  PackContext(const NodeView& node, const KernelOptions& kernel_options)
      : NodeView(node), options(kernel_options) {}

  const KernelOptions& options;
  std::vector<Tensor> packed;
  Ints released;

  /// Aligned, uninitialised room that the program keeps. The kernel gets it back as `packed<T>(0)`, `(1)`...
  template <class T>
  Result<T*> add_packed(std::int64_t count) {
    OPKIT_TRY_ASSIGN(Tensor room, Tensor::allocate(DType::u8, {count, static_cast<std::int64_t>(sizeof(T))},
                                                   options.memory));
    return packed.emplace_back(std::move(room)).template writable<T>();
  }

  /// The kernel needs only the shape of constant input `k` from now on, so the program need not keep its
  /// elements.
  void release(std::int64_t k) { released.push_back(k); }
};

/// What a run shares among its kernels.
struct Machine {
  KernelOptions options;
  Executor* executor = nullptr;
  StringStore* strings = nullptr;
  RunGuard* guard = nullptr;
};

/// Operands are as in `NodeView`, with concrete shapes that the op's rule has validated.
class KernelContext {
 public:
  KernelContext(const Machine& machine, Span<Slot*> inputs, Span<Slot*> outputs, Span<Tensor> packed)
      : machine_(machine), inputs_(inputs), outputs_(outputs), packed_(packed) {}

  std::int64_t input_count() const { return inputs_.size(); }
  std::int64_t output_count() const { return outputs_.size(); }
  bool has_input(std::int64_t k) const { return k < inputs_.size() && inputs_[k] != nullptr; }
  bool has_output(std::int64_t k) const { return k < outputs_.size() && outputs_[k] != nullptr; }

  /// The operand must be present. While preparing, only its type and shape are valid.
  const Tensor& input(std::int64_t k) const { return inputs_[k]->tensor(); }
  const Tensor& output(std::int64_t k) const { return outputs_[k]->tensor(); }

  /// Null if the kernel packed fewer.
  template <class T>
  const T* packed(std::int64_t index) const {
    return index < packed_.size() ? packed_[index].as<T>() : nullptr;
  }

  simd::Target target() const { return machine_.options.target; }

  /// For whatever a kernel allocates itself, unless it is small or in proportion to its inputs.
  const MemoryBudget& memory() const { return machine_.options.memory; }

 protected:
  const Machine& machine_;
  Span<Slot*> inputs_;
  Span<Slot*> outputs_;
  Span<Tensor> packed_;
};

/// Once per set of input sizes.
class PrepareContext : public KernelContext {
 public:
  PrepareContext(const KernelContext& operands, Arena& arena, bool sees_all_data)
      : KernelContext(operands), arena_(arena), sees_all_data_(sees_all_data) {}

  /// An input whose elements the parameters depend on. If they are not known yet, return the error: the kernel
  /// is then prepared again in each run, when they are.
  Result<const Tensor*> constant(std::int64_t k) const {
    if (sees_all_data_ || inputs_[k]->known == Known::elements) return &input(k);
    return error(ErrorCode::undecided, "input {} is known only at run time", k);
  }

  /// The same for an integral input. An absent one gives an empty list.
  Result<Ints> ints(std::int64_t k) const {
    Ints elements;
    if (!has_input(k)) return elements;
    OPKIT_TRY_ASSIGN(const Tensor* tensor, constant(k));
    for (std::int64_t index = 0, size = tensor->size(); index < size; ++index)
      elements.push_back(read_integer(*tensor, index));
    return elements;
  }

  /// Adds room for `count` elements to the run's scratch, and returns its aligned offset in bytes.
  template <class T = std::byte>
  std::int64_t request_scratch(std::int64_t count) {
    const std::int64_t bytes = round_up(count * static_cast<std::int64_t>(sizeof(T)), buffer_alignment);
    return std::exchange(scratch_bytes_, scratch_bytes_ + bytes);
  }

  std::int64_t scratch_bytes() const { return scratch_bytes_; }
  int workers() const { return machine_.executor->workers(); }

  /// Memory that lasts as long as the parameters.
  Arena& arena() { return arena_; }

 private:
  Arena& arena_;
  bool sees_all_data_;
  std::int64_t scratch_bytes_ = 0;
};

/// Runs the subgraphs of one node.
class BodyRunner {
 public:
  virtual Result<std::vector<Data>> run_body(Subgraph body, Span<Data> inputs) = 0;
  virtual Result<std::vector<Tensor>> size_body(Subgraph body, Span<Data> inputs) = 0;

 protected:
  ~BodyRunner() = default;
};

class RunContext : public KernelContext {
 public:
  RunContext(const KernelContext& operands, std::byte* scratch, BodyRunner* bodies)
      : KernelContext(operands), scratch_(scratch), bodies_(bodies) {}

  /// The elements of an operand; null if it is absent.
  template <class T>
  const T* in(std::int64_t k) const {
    return has_input(k) ? input(k).as<T>() : nullptr;
  }

  template <class T>
  T* out(std::int64_t k) const {
    return has_output(k) ? outputs_[k]->tensor().writable<T>() : nullptr;
  }

  template <class T = std::byte>
  T* scratch(std::int64_t offset = 0) const {
    return static_cast<T*>(static_cast<void*>(scratch_ + offset));
  }

  Executor& executor() const { return *machine_.executor; }

  /// A copy of `text` and then `suffix`, which an element of a string output may point to.
  Result<std::string_view> keep(std::string_view text, std::string_view suffix = {}) const {
    return machine_.strings->keep(text, suffix, memory());
  }

  /// A kernel that repeats a subgraph calls this before each trip, and returns the error.
  Status begin_trip() const { return machine_.guard->begin_trip(); }

  // For kernels with `sizes_outputs`, which give every present output its data. Absent ones are ignored.

  /// An input of any kind.
  const Data& data(std::int64_t k) const { return inputs_[k]->data; }

  /// Fill it through `out`.
  Status allocate_output(std::int64_t k, DType dtype, Span<std::int64_t> shape) const {
    if (!has_output(k)) return {};
    OPKIT_TRY_ASSIGN(outputs_[k]->data, Tensor::allocate(dtype, shape, memory()));
    return {};
  }

  /// Borrowed memory, such as that of an input, is copied.
  Status set_output(std::int64_t k, const Data& result) const {
    if (!has_output(k)) return {};
    OPKIT_TRY_ASSIGN(outputs_[k]->data, result.owned(memory()));
    return {};
  }

  Result<std::vector<Data>> run_body(Subgraph body, Span<Data> body_inputs) const {
    return bodies_->run_body(body, body_inputs);
  }

  /// The types and shapes of a subgraph's results, without running it. A size that depends on data is 0.
  Result<std::vector<Tensor>> size_body(Subgraph body, Span<Data> body_inputs) const {
    return bodies_->size_body(body, body_inputs);
  }

 private:
  std::byte* scratch_;
  BodyRunner* bodies_;
};

}  // namespace opkit
