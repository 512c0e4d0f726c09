// What an op is: a `final` struct of its attributes, with their defaults, in the form of its latest version.
//
//   struct Flatten final {
//     static constexpr std::string_view name = "Flatten";
//     std::int64_t axis = 1;
//
//     void describe(Schema&);            // operands, element types and attributes, at every opset
//     Status infer(InferContext&) const; // validates, and gives the outputs their shapes
//   };
//
// Optional members:
//
//   static constexpr Domain domain;                     ONNX's default one if absent.
//   void infer_contents(InferContext&) const;           The elements of a small output, as expressions.
//   Status upgrade(const SourceNode&, Builder&);        Settles what an older opset meant differently.
//   Status decompose(Builder&) const;                   The same result from simpler ops.
//   using Parts = registry<...>;                        Every op that those two may add.
//   static bool claims(const SourceNode&, const NodeView&);       False leaves the node to later entries.
//   std::optional<Subgraph> chosen_body(const NodeView&) const;   The one subgraph that stands for the node.
//   Dim multiply_adds(const NodeView&) const;           For `cost_of`; 0 if absent.
//
// The opset that `upgrade` sees is never 0: where the graph states none, it is the domain's latest.
#pragma once

#include <concepts>
#include <optional>
#include <string_view>
#include <type_traits>

#include "opkit/registry/node.hpp"
#include "opkit/registry/op_def.hpp"
#include "opkit/registry/schema.hpp"

namespace opkit {

template <class T>
concept Op = std::is_final_v<T> && std::default_initializable<T> &&
             requires(T op, const T& frozen, Schema& schema, InferContext& context) {
               { T::name } -> std::convertible_to<std::string_view>;
               op.describe(schema);
               { frozen.infer(context) } -> std::same_as<Status>;
             };

namespace detail {

template <class T>
consteval Domain domain_of() {
  if constexpr (requires { T::domain; }) return T::domain;
  return onnx_domain;
}

template <class T>
concept NarrowsItsClaim = requires { &T::claims; };

template <class T>
struct OpThunks {
  static const T& self(const void* op) { return *static_cast<const T*>(op); }

  static const Schema& schema() {
    static const Schema described = [] {
      T prototype{};
      Schema result(&prototype);
      prototype.describe(result);
      return result;
    }();
    return described;
  }

  static void* create(Arena& arena) { return &arena.make<T>(); }
  static Status infer(const void* op, InferContext& context) { return self(op).infer(context); }
  static void infer_contents(const void* op, InferContext& context) { self(op).infer_contents(context); }
  static Status decompose(const void* op, Builder& builder) { return self(op).decompose(builder); }
  static Dim multiply_adds(const void* op, const NodeView& node) { return self(op).multiply_adds(node); }
  static std::optional<Subgraph> chosen_body(const void* op, const NodeView& node) {
    return self(op).chosen_body(node);
  }

  static Status upgrade(void* op, const SourceNode& written, Builder& builder) {
    return static_cast<T*>(op)->upgrade(written, builder);
  }

  static consteval OpDef definition() {
    OpDef def{op_id<T>, T::name, domain_of<T>(), &schema, &create, &infer};
    if constexpr (requires { &T::infer_contents; }) def.infer_contents = &infer_contents;
    if constexpr (NarrowsItsClaim<T>) def.claims = &T::claims;
    if constexpr (requires { &T::upgrade; }) def.upgrade = &upgrade;
    if constexpr (requires { &T::decompose; }) def.decompose = &decompose;
    if constexpr (requires { &T::chosen_body; }) def.chosen_body = &chosen_body;
    if constexpr (requires { &T::multiply_adds; }) def.multiply_adds = &multiply_adds;
    return def;
  }
};

}  // namespace detail

template <Op T>
inline constexpr OpDef op_def = detail::OpThunks<T>::definition();

}  // namespace opkit
