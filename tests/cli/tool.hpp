// Calls the built tool through the shell, in a scratch folder, as a user would.
#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "opkit/io/data_file.hpp"
#include "opkit/io/onnx_file.hpp"
#include "support/contains.hpp"
#include "support/files.hpp"

namespace opkit::test::cli {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class Tool : public ScratchFolder {
 public:
  /// `arguments` and `environment` are shell words. Paths are relative to this folder.
  Outcome call(std::string_view arguments, std::string_view environment = {}) const {
    const std::string command =
        format("cd '{}' && {} '{}' {} >stdout 2>stderr", path().string(), environment, OPKIT_TOOL, arguments);
    const int ending = std::system(command.c_str());
    REQUIRE(WIFEXITED(ending));
    return {WEXITSTATUS(ending), read("stdout"), read("stderr")};
  }

  /// What a call that must succeed prints.
  std::string output_of(std::string_view arguments, std::string_view environment = {}) const {
    const Outcome outcome = call(arguments, environment);
    CHECK(outcome.err == std::string());
    CHECK(outcome.status == 0);
    return outcome.out;
  }

  void check_failure(std::string_view arguments, int status, std::string_view message,
                     std::string_view environment = {}) const {
    const Outcome outcome = call(arguments, environment);
    CHECK(outcome.status == status);
    CHECK(outcome.out == std::string());
    CHECK(outcome.err.find("Sanitizer") == std::string::npos);  // whose reports also end with status 1
    check_contains(outcome.err, message);
  }

  void save(std::string_view name, const Graph& graph) const { REQUIRE(write_onnx(graph, path() / name).ok()); }
  void save(std::string_view name, const Data& data, Container container = Container::tensor) const {
    REQUIRE(write_data(path() / name, data, container).ok());
  }
};

/// both = Concat(past: f32[p, 2], next: f32[n, 2]).
inline Graph concat_model(const std::string& output = "both") {
  Graph graph;
  graph.set_opset(17);
  graph.add_input("past", {DType::f32, {"p", 2}});
  graph.add_input("next", {DType::f32, {"n", 2}});
  graph.add_node("Concat", {"past", "next"}, {output}, {{"axis", 0}}).name = "join";
  graph.add_output(output);
  return graph;
}

}  // namespace opkit::test::cli
