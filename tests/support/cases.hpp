// Reads cases in ONNX's test-data layout from the folder that `OPKIT_TEST_DATA` names.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "compiled/compiled.hpp"
#include "opkit/io/data_file.hpp"
#include "opkit/io/onnx_file.hpp"

namespace opkit::test {

/// The folders under `suite` that have a model. None, with a message, if the variable is unset.
inline std::vector<std::filesystem::path> find_cases(std::string_view suite = {}) {
  std::vector<std::filesystem::path> folders;
  const char* root = std::getenv("OPKIT_TEST_DATA");
  if (root == nullptr || !std::filesystem::exists(std::filesystem::path(root) / suite)) {
    MESSAGE("skipped: OPKIT_TEST_DATA does not name a folder with these cases");
    return folders;
  }
  for (const auto& entry : std::filesystem::recursive_directory_iterator(std::filesystem::path(root) / suite)) {
    if (entry.path().filename() == "model.onnx") folders.push_back(entry.path().parent_path());
  }
  std::sort(folders.begin(), folders.end());
  return folders;
}

inline Result<Program> load_case(const std::filesystem::path& folder, const CompileOptions& options = {}) {
  OPKIT_TRY_ASSIGN(Graph graph, read_onnx(folder / "model.onnx"));
  OPKIT_TRY_ASSIGN(const auto model, compiled::analyze(std::make_shared<Graph>(std::move(graph))));
  return compiled::compile(model, options);
}

/// `role` is "input" or "output".
inline Result<std::vector<Data>> read_case_data(const std::filesystem::path& data_set, std::string_view role,
                                                Span<const Value*> values) {
  std::vector<Data> all;
  for (const Value* value : values) {
    OPKIT_TRY_ASSIGN(Data data,
                     read_data(data_set / format("{}_{}.pb", role, all.size()), value->type.container));
    all.push_back(std::move(data));
  }
  return all;
}

}  // namespace opkit::test
