// Checks what a caller hands in against what the model declares.
#pragma once

#include <string>

#include "opkit/analysis/input_sizes.hpp"
#include "opkit/core/data.hpp"
#include "opkit/registry/node.hpp"

namespace opkit::detail {

inline bool is_instance(const TensorView& tensor, const Type& type) {
  return tensor.dtype == type.dtype && checked_element_count(tensor.shape) && admits(type, tensor.shape);
}

inline bool is_instance(const Data& data, const Type& type, Container container) {
  const auto has_only = [&](Container item_container) {
    for (const Data& item : data.items()) {
      if (!is_instance(item, type, item_container)) return false;
    }
    return data.kind() == Data::Kind::sequence;
  };
  switch (container) {
    case Container::sequence: return has_only(Container::tensor);
    case Container::optional_tensor: return data.is_none() || is_instance(data, type, Container::tensor);
    case Container::optional_sequence: return data.is_none() || has_only(Container::tensor);
    case Container::sequence_of_maps: return has_only(Container::map);
    case Container::map:
      return data.kind() == Data::Kind::map && data.keys().dtype == type.key &&
             data.values().dtype == type.dtype && data.keys().size() == data.values().size();
    default: return data.is_tensor() && is_instance(data.tensor(), type);
  }
}

inline std::string describe_data(const Data& data) {
  switch (data.kind()) {
    case Data::Kind::tensor: return to_string(data.tensor());
    case Data::Kind::map: return format("map<{}, {}>", data.keys().dtype, data.values().dtype);
    case Data::Kind::sequence:
      return format("sequence<{}>", data.items().empty() ? "" : describe_data(data.items()[0]));
    default: return "empty";
  }
}

inline Status wrong_input(const Value& input, const std::string& given, DType given_dtype) {
  const bool needs_cast = given_dtype != DType::undefined && given_dtype != input.type.dtype;
  return invalid("input \"{}\" is {}, expected {}{}", input.name, given, input.type,
                 needs_cast ? format(": convert it to {}", input.type.dtype) : "");
}

inline Status check_input(const Value& input, const TensorView& tensor) {
  const bool takes_tensor = input.type.is_tensor() || input.type.container == Container::optional_tensor;
  return takes_tensor && is_instance(tensor, input.type) ? Status()
                                                         : wrong_input(input, to_string(tensor), tensor.dtype);
}

inline Status check_input(const Value& input, const Data& data) {
  if (is_instance(data, input.type, input.type.container)) return {};
  return wrong_input(input, describe_data(data), data.tensor().dtype);
}

/// The facts that the caller stated, which come first among a model's conditions.
inline Status check_facts(Span<ModelCondition> conditions, const InputSizes& sizes) {
  for (const ModelCondition& entry : conditions) {
    if (entry.node != nullptr) break;
    if (sizes.breaks(entry)) return invalid("{}", sizes.complaint(entry));
  }
  return {};
}

/// Planning infers each step anew on plain integers, but a node that was decomposed or fused is no step, and
/// its replacement may take sizes that it would not. What analysis required of it holds only if the assumptions
/// do, and if each name stands for one size.
inline Status check_requirements(Span<ModelCondition> conditions, const InputSizes& sizes) {
  const ModelCondition* broken = nullptr;
  for (const ModelCondition& entry : conditions) {
    if (entry.is_assumed && !sizes.meets(entry)) return {};
    if (broken == nullptr && sizes.breaks(entry)) broken = &entry;
  }
  return broken == nullptr || !sizes.disagreement().empty() ? Status()
                                                            : invalid("{}", sizes.complaint(*broken));
}

/// Puts in front of a node's failure what is wrong with the sizes of the inputs, if anything is.
inline Status blame_inputs(const Status& failure, Span<ModelCondition> conditions, const InputSizes& sizes) {
  if (!failure.is(ErrorCode::invalid)) return failure;
  if (const std::string clash = sizes.disagreement(); !clash.empty()) return failure.within(clash);
  for (const ModelCondition& entry : conditions) {
    if (!entry.is_assumed && sizes.breaks(entry)) return failure.within(sizes.complaint(entry));
  }
  return failure;
}

}  // namespace opkit::detail
