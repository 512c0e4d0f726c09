// From a file to a program in one call.
//
//   auto program = opkit::load<opkit::ops::all, opkit::cpu::all>("model.onnx");
#pragma once

#include <filesystem>
#include <utility>

#include "opkit/analysis/analyze.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/io/onnx_file.hpp"
#include "opkit/runtime/compile.hpp"

namespace opkit {

/// The program keeps the file's weights alive. The limits of `options` hold for reading and analysis too.
template <class Ops, class Kernels>
Result<Program> load(const std::filesystem::path& path, const CompileOptions& options = {}) {
  OPKIT_TRY_ASSIGN(Graph graph, read_onnx(path, options.limits));
  OPKIT_TRY_ASSIGN(const auto model, analyze<Ops>(std::move(graph), {.limits = options.limits}));
  return compile<Kernels>(model, options);
}

}  // namespace opkit
