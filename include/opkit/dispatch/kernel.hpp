// What a kernel is: a stateless struct that computes some ops.
//
//   struct FastRelu {
//     using Ops = registry<ops::Relu>;
//     static constexpr std::string_view name = "relu.fast";
//     static constexpr InputTypes types{DType::f32};
//
//     static Result<ReluParams> prepare(const ops::Relu&, PrepareContext&);  // precomputes; asks for scratch
//     static void run(const ReluParams&, RunContext&);                       // allocates nothing
//   };
//
// Without `prepare`, `run` gets the op. With several ops, the members are templates or take a common base.
// `run` and `emit` return nothing, or a `Status`. Optional:
//
//   static constexpr KernelTraits traits;
//   static Status accepts(const Op&, const NodeView&, const KernelOptions&);  // `unsupported("why")` declines
//   static Status pack(const Op&, PackContext&);                              // once per program
//   static void emit(const Params&, EmitContext&);                            // for firmware
#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include "opkit/dispatch/choice.hpp"
#include "opkit/dispatch/contexts.hpp"
#include "opkit/registry/registry.hpp"

namespace opkit {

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

class EmitContext;

/// One kernel for one op, with their C++ types erased.
struct KernelDef : Candidate<KernelOptions> {
  KernelTraits traits{};
  Status (*pack)(const void* op, PackContext&) = nullptr;
  Status (*prepare)(const void* op, PrepareContext&, const void*& params) = nullptr;
  Status (*run)(const void* params, RunContext&) = nullptr;
  Status (*emit)(const void* params, EmitContext&) = nullptr;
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

template <class K, class Params>
Status emit_kernel(const void* erased, EmitContext& context) {
  const auto& params = *static_cast<const Params*>(erased);
  if constexpr (std::is_void_v<decltype(K::emit(params, context))>) {
    K::emit(params, context);
    return {};
  } else {
    return K::emit(params, context);
  }
}

template <class K, class T>
struct KernelThunks {
  using Params = typename ParamsOf<K, T>::Params;

  static const T& self(const void* op) { return *static_cast<const T*>(op); }
  static Status pack(const void* op, PackContext& context) { return K::pack(self(op), context); }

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
    KernelDef def{candidate_of<KernelOptions, K, T>()};
    def.traits = traits();
    if constexpr (requires(const T& op, PackContext& context) { K::pack(op, context); }) def.pack = &pack;
    if constexpr (Prepares<K, T>) def.prepare = &prepare;
    if constexpr (!traits().aliases_input) def.run = &run_kernel<K, Params>;
    if constexpr (requires(const Params& params, EmitContext& context) { K::emit(params, context); })
      def.emit = &emit_kernel<K, Params>;
    return def;
  }
};

}  // namespace detail

template <Kernel K, class T>
inline constexpr KernelDef kernel_def = detail::KernelThunks<K, T>::definition();

}  // namespace opkit
