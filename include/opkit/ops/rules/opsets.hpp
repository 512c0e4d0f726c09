// For `upgrade`: differences between opsets that a schema's rows cannot state.
#pragma once

#include <string_view>

#include "opkit/graph/source.hpp"

namespace opkit::ops {

/// Refuses a value of a string attribute that only a later opset has.
inline Status expect_choice_since(const SourceNode& written, std::string_view name, std::string_view choice,
                                  int opset) {
  const Attribute* attribute = written.attribute(name);
  if (attribute == nullptr || attribute->text != choice || written.opset >= opset) return {};
  return invalid("attribute {} is \"{}\", which needs opset {}", name, choice, opset);
}

}  // namespace opkit::ops
