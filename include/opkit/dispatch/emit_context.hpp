// What a kernel sees when it is embedded in firmware. Where `run` calls a function, `emit` writes that call.
//
//   static void emit(const ReluParams& params, EmitContext& ctx) {
//     ctx.call("my/relu.hpp", "my::relu", {ctx.define(params), ctx.in(0), ctx.out(0)});
//   }
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/dispatch/contexts.hpp"
#include "opkit/dispatch/spelling.hpp"

namespace opkit {

/// The driver's side of emitting. Results are C++ expressions.
class EmitHost {
 public:
  /// A null slot stands for the step's scratch.
  virtual std::string pointer(const Slot* slot, std::string_view type, std::int64_t byte_offset) = 0;
  virtual std::string define(std::string_view type, const std::string& initializer) = 0;
  virtual void call(std::string_view header, std::string_view function, Span<std::string> arguments) = 0;

 protected:
  ~EmitHost() = default;
};

/// Operands have their types and shapes, and constants their elements too.
class EmitContext : public KernelContext {
 public:
  EmitContext(const KernelContext& operands, EmitHost& host) : KernelContext(operands), host_(host) {}

  /// A pointer to the elements of an operand, or to another `type` there; "nullptr" if it is absent.
  std::string in(std::int64_t k, std::string_view type = {}, std::int64_t byte_offset = 0) const {
    return has_input(k) ? pointer(*inputs_[k], type, byte_offset) : "nullptr";
  }

  std::string out(std::int64_t k, std::string_view type = {}, std::int64_t byte_offset = 0) const {
    return has_output(k) ? pointer(*outputs_[k], type, byte_offset) : "nullptr";
  }

  std::string in_bytes(std::int64_t k, std::int64_t offset = 0) const { return in(k, "std::byte", offset); }
  std::string out_bytes(std::int64_t k, std::int64_t offset = 0) const { return out(k, "std::byte", offset); }
  std::string scratch(std::string_view type) const { return host_.pointer(nullptr, type, 0); }

  /// An `Executor&`.
  static std::string executor() { return "serial"; }

  bool is_constant(std::int64_t k) const { return inputs_[k]->known == Known::elements; }

  /// Defines a `constexpr` copy of a struct that has `OPKIT_FIELDS`, and returns its name.
  template <class Params>
  std::string define(const Params& params) const {
    return host_.define(Fields<Params>::type, spell(params));
  }

  /// The same for a list of them, which becomes a `std::array`.
  template <class Params>
  std::string define_list(Span<Params> list) const {
    std::vector<std::string> items;
    for (const Params& item : list) items.push_back(spell(item));
    return host_.define(format("std::array<{}, {}>", Fields<Params>::type, list.size()),
                        "{{" + join(items) + "}}");
  }

  /// `function` is declared in `header`. Names in `opkit::kernels` need no qualifier.
  void call(std::string_view header, std::string_view function, Span<std::string> arguments) const {
    host_.call(header, function, arguments);
  }

 private:
  std::string pointer(const Slot& slot, std::string_view type, std::int64_t byte_offset) const {
    return host_.pointer(&slot, type.empty() ? cpp_type_of(slot.tensor().dtype) : type, byte_offset);
  }

  EmitHost& host_;
};

}  // namespace opkit
