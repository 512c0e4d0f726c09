// Sorts a model's inputs and outputs into those that callers see, those that are fixed, and streaming state.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "opkit/analysis/model.hpp"
#include "opkit/runtime/compile_options.hpp"
#include "opkit/runtime/input_check.hpp"

namespace opkit::detail {

inline SmallVector<std::string_view> names_of(Span<const Value*> values) {
  SmallVector<std::string_view> names;
  for (const Value* value : values) names.push_back(value->name);
  return names;
}

/// One axis of one of the caller's inputs.
struct InputAxis {
  std::int64_t input = 0;
  std::int64_t axis = 0;
};

struct StatePort {
  const Value* input = nullptr;
  const Value* output = nullptr;
  std::optional<Tensor> initial{};
  SmallVector<InputAxis> free_axes{};  ///< Without `initial`: what sizes each axis that the model leaves open.
};

class Ports {
 public:
  static Result<Ports> of(const AnyModel& model, const CompileOptions& options) {
    Ports ports(model);
    for (const auto& fixed : options.fixed) OPKIT_TRY(ports.fix(fixed));
    for (const auto& link : options.state) OPKIT_TRY(ports.carry(link));
    for (StatePort& port : ports.state) {
      if (!port.initial) OPKIT_TRY(ports.find_free_axes(port));
    }
    return ports;
  }

  std::vector<const Value*> inputs;  ///< Those that callers see, as the model states them.
  std::vector<const Value*> outputs;
  std::vector<StatePort> state;
  std::vector<std::optional<Tensor>> fixed;  ///< By position among the model's inputs.

  /// `main`, a rewrite of the model's graph, as a plan takes it: the caller's values first, and then the state.
  Block arrange(const Block& main, Arena& arena) const {
    SmallVector<const Value*> ins = counterparts(inputs, written_->inputs, main.inputs);
    SmallVector<const Value*> outs = counterparts(outputs, written_->outputs, main.outputs);
    for (const StatePort& port : state) {
      ins.push_back(main.inputs[position_of(port.input, written_->inputs)]);
      outs.push_back(main.outputs[position_of(port.output, written_->outputs)]);
    }
    return {arena.copy<const Value*>(ins), main.nodes, arena.copy<const Value*>(outs), {}};
  }

 private:
  explicit Ports(const AnyModel& model)
      : inputs(model.inputs().begin(), model.inputs().end()),
        outputs(model.outputs().begin(), model.outputs().end()),
        fixed(inputs.size()),
        written_(&model.main()) {}

  static std::int64_t position_of(const Value* value, Span<const Value*> values) {
    return std::find(values.begin(), values.end(), value) - values.begin();
  }

  /// `some` are among `written`, in order, and `rewritten` has a value for each of those.
  static SmallVector<const Value*> counterparts(Span<const Value*> some, Span<const Value*> written,
                                                Span<const Value*> rewritten) {
    SmallVector<const Value*> found;
    for (std::int64_t k = 0; found.size() < some.size(); ++k) {
      if (written[k] == some[found.size()]) found.push_back(rewritten[k]);
    }
    return found;
  }

  static Result<const Value*> find(std::string_view role, std::string_view name, Span<const Value*> values) {
    for (const Value* value : values) {
      if (value->name == name) return value;
    }
    return invalid("there is no {} \"{}\", expected one of {}", role, name, names_of(values));
  }

  Result<const Value*> take_input(std::string_view name) {
    OPKIT_TRY_ASSIGN(const Value* input, find("input", name, written_->inputs));
    if (std::erase(inputs, input) == 0) return invalid("input \"{}\" is fixed or carried twice", name);
    if (!input->type.is_tensor())
      return unsupported("input \"{}\" is {}, expected a tensor", name, input->type);
    return input;
  }

  Status fix(const CompileOptions::Fixed& given) {
    OPKIT_TRY_ASSIGN(const Value* input, take_input(given.input));
    OPKIT_TRY(check_input(*input, TensorView(given.value)));
    OPKIT_TRY_ASSIGN(fixed[to_size(position_of(input, written_->inputs))], Tensor::copy_of(given.value));
    return {};
  }

  Status carry(const CompileOptions::State& link) {
    OPKIT_TRY_ASSIGN(const Value* input, take_input(link.input));
    OPKIT_TRY_ASSIGN(const Value* output, find("output", link.output, written_->outputs));
    if (input->type.dtype == DType::string) return unsupported("state \"{}\" holds strings", link.input);
    if (!output->type.is_tensor() || output->type.dtype != input->type.dtype) {
      return invalid("output \"{}\" is {}, and cannot feed input \"{}\", which is {}", link.output,
                     output->type, link.input, input->type);
    }
    std::erase(outputs, output);
    state.push_back({input, output});
    if (!link.initial) return {};
    OPKIT_TRY(check_input(*input, TensorView(*link.initial)));
    OPKIT_TRY_ASSIGN(state.back().initial, Tensor::copy_of(*link.initial));
    return {};
  }

  std::optional<InputAxis> find_axis(Dim dim) const {
    for (std::int64_t k = 0; k < std::ssize(inputs) && dim.is_valid(); ++k) {
      const Type& type = inputs[to_size(k)]->type;
      for (std::int64_t axis = 0; type.is_tensor() && axis < type.rank(); ++axis) {
        if (type.dims[axis] == dim) return InputAxis{k, axis};
      }
    }
    return std::nullopt;
  }

  Status find_free_axes(StatePort& port) const {
    const Type& type = port.input->type;
    bool is_sized = type.has_rank;
    for (const Dim dim : type.dims) {
      if (dim.is_known()) continue;
      const std::optional<InputAxis> source = find_axis(dim);
      is_sized = is_sized && source;
      if (source) port.free_axes.push_back(*source);
    }
    if (is_sized) return {};
    return invalid("state \"{}\" is {}, which no other input sizes: give it an initial value", port.input->name,
                   type);
  }

  const Block* written_;
};

}  // namespace opkit::detail
