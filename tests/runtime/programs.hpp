// Compiles a model that is written in the tests' notation.
#pragma once

#include <doctest/doctest.h>

#include "compiled/compiled.hpp"
#include "support/notation.hpp"

namespace opkit::test {

inline Program program_of(std::string_view text, const Backend& backend = compiled::all_kernels(),
                          const CompileOptions& options = {}) {
  const auto model = compiled::analyze(std::make_shared<Graph>(parse_graph(text)));
  REQUIRE(model.status().message() == "");
  const auto program = compiled::compile(*model, options, backend);
  REQUIRE(program.status().message() == "");
  return *program;
}

}  // namespace opkit::test
