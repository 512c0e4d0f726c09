// A user who wants shapes only: every op's rule, the ONNX reader, and no kernel. `shapes_only MODEL`
#include <cstdio>

#include "opkit/analysis/analyze.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/io/onnx_file.hpp"
#include "opkit/ops/all.hpp"

using namespace opkit;

Status print_shapes(const char* path) {
  OPKIT_TRY_ASSIGN(const Graph graph, read_onnx(path));
  OPKIT_TRY_ASSIGN(const auto model, analyze<ops::all>(graph));
  for (const Value* output : model.outputs()) std::puts(to_string(output->type).c_str());
  return {};
}

int main(int count, char** arguments) { return count == 2 && print_shapes(arguments[1]) ? 0 : 1; }
