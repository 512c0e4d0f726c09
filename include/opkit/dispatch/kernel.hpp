// What a kernel is: a stateless struct that computes some ops.
//
//   struct FastRelu {
//     using Ops = registry<ops::Relu>;
//     static constexpr std::string_view name = "relu.fast";
//     static constexpr InputTypes types{DType::f32};
//
//     static Result<ReluParams> prepare(const ops::Relu&, PrepareContext&);  // precomputes; asks for scratch
//     static void run(const ReluParams&, RunContext&);                       // allocates nothing; may return
//     Status
//   };
//
// Without `prepare`, `run` gets the op. With several ops, the members are templates or take a common base.
// Optional:
//
//   static constexpr KernelTraits traits;
//   static Status accepts(const Op&, const NodeView&, const KernelOptions&);  // `unsupported("why")` declines
//   static Status pack(const Op&, PackContext&);                              // once per program
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "opkit/dispatch/contexts.hpp"
#include "opkit/registry/registry.hpp"

namespace opkit {

/// The element types that a kernel takes for its first inputs; later inputs may have any. A node with narrower
/// types runs on the kernel between casts, so f32 serves f16 too, and i32 or i64 serves the small integers.
class InputTypes {
 public:
  constexpr InputTypes() = default;

  template <std::convertible_to<DTypeSet>... Sets>
  constexpr explicit InputTypes(Sets... sets) : sets_{DTypeSet(sets)...}, count_(sizeof...(Sets)) {}

  constexpr DTypeSet of(std::int64_t input) const {
    return input < count_ ? sets_[to_size(input)] : DTypeSet::every();
  }

  /// The first input that has another type.
  std::optional<std::int64_t> first_mismatch(const NodeView& node) const {
    for (std::int64_t k = 0; k < count_; ++k) {
      if (node.has_input(k) && !of(k).contains(node.input(k).dtype)) return k;
    }
    return std::nullopt;
  }

 private:
  std::array<DTypeSet, 8> sets_{};
  std::int64_t count_ = 0;
};

struct KernelTraits {
  /// Output 0 is input 0 under another shape. There is nothing to run.
  bool aliases_input = false;

  /// Output 0 may share its memory with an input of the same element size and count.
  bool in_place = false;

  /// As `in_place`, but with this input alone, and only if no other input lies in the same memory.
  std::optional<std::int64_t> in_place_of{};

  /// The kernel allocates its outputs as it runs: their sizes depend on data, or they are not tensors.
  bool sizes_outputs = false;

  /// Input 0 is read through `memcpy` alone, so a constant can stay unaligned in its file.
  bool reads_unaligned = false;
};

/// One kernel for one op, with their C++ types erased.
struct KernelDef {
  OpId op = nullptr;
  std::string_view name;
  InputTypes types{};
  KernelTraits traits{};
  Status (*accepts)(const void* op, const NodeView&, const KernelOptions&) = nullptr;
  Status (*pack)(const void* op, PackContext&) = nullptr;
  Status (*prepare)(const void* op, PrepareContext&, const void*& params) = nullptr;
  Status (*run)(const void* params, RunContext&) = nullptr;
};

template <class T>
concept Kernel = requires {
  typename T::Ops::OpList;
  { T::name } -> std::convertible_to<std::string_view>;
};

namespace detail {

template <class K, class T>
concept Prepares = requires(const T& op, PrepareContext& context) { K::prepare(op, context); };

template <class K, class T>
struct ParamsOf {
  using Params = T;
};

template <class K, class T>
  requires Prepares<K, T>
struct ParamsOf<K, T> {
  using Params =
      std::remove_cvref_t<decltype(*K::prepare(std::declval<const T&>(), std::declval<PrepareContext&>()))>;
};

/// Keyed by the parameters and not by the op, so that the ops of a family share one copy.
template <class K, class Params>
Status run_kernel(const void* erased, RunContext& context) {
  const auto& params = *static_cast<const Params*>(erased);
  if constexpr (std::is_void_v<decltype(K::run(params, context))>) {
    K::run(params, context);
    return {};
  } else {
    return K::run(params, context);
  }
}

template <class K, class T>
struct KernelThunks {
  using Params = typename ParamsOf<K, T>::Params;

  static const T& self(const void* op) { return *static_cast<const T*>(op); }
  static Status pack(const void* op, PackContext& context) { return K::pack(self(op), context); }

  static Status accepts(const void* op, const NodeView& node, const KernelOptions& options) {
    return K::accepts(self(op), node, options);
  }

  static Status prepare(const void* op, PrepareContext& context, const void*& params) {
    OPKIT_TRY_ASSIGN(auto&& prepared, K::prepare(self(op), context));
    params = &context.arena().make<Params>(std::move(prepared));
    return {};
  }

  static consteval KernelTraits traits() {
    if constexpr (requires { K::traits; }) return K::traits;
    return {};
  }

  static consteval KernelDef definition() {
    KernelDef def{op_id<T>, K::name};
    def.traits = traits();
    if constexpr (requires { K::types; }) def.types = K::types;
    if constexpr (requires(const T& op, NodeView& node, KernelOptions& options) {
                    K::accepts(op, node, options);
                  })
      def.accepts = &accepts;
    if constexpr (requires(const T& op, PackContext& context) { K::pack(op, context); }) def.pack = &pack;
    if constexpr (Prepares<K, T>) def.prepare = &prepare;
    if constexpr (!traits().aliases_input) def.run = &run_kernel<K, Params>;
    return def;
  }
};

}  // namespace detail

template <Kernel K, class T>
inline constexpr KernelDef kernel_def = detail::KernelThunks<K, T>::definition();

}  // namespace opkit
