#include "cli/tool.hpp"

namespace opkit::test::cli {

TEST_CASE_FIXTURE(Tool, "help lists the commands and their options") {
  check_contains(output_of("--help"), "  shapes  ");
  check_contains(output_of("bench --help"), "--seconds S");
  check_contains(output_of("shapes -h"), "--dim NAME=N");
  CHECK(output_of("--version") == "opkit " OPKIT_VERSION "\n");
}

TEST_CASE_FIXTURE(Tool, "a wrong call ends with status 2") {
  check_failure("", 2, "Usage");
  check_failure("walk m.onnx", 2, "unknown command \"walk\"");
  check_failure("run", 2, "no model");
  check_failure("run a.onnx b.onnx", 2, "expected one model");
  check_failure("shapes m.onnx --threads 2", 2, "unknown option --threads");
  check_failure("run m.onnx --threads", 2, "needs a value");
  check_failure("run m.onnx --threads=0", 2, "--threads: got \"0\", expected a whole number from 1");
  check_failure("run m.onnx --json=yes", 2, "takes no value");
  check_failure("run m.onnx --dim batch", 2, "expected a name, = and a value");
  check_failure("run m.onnx --shape x=1x", 2, "expected a whole number");
  check_failure("bench m.onnx --seconds nan", 2, "expected a number");
}

TEST_CASE_FIXTURE(Tool, "a refused model ends with status 1") {
  check_failure("shapes none.onnx", 1, "cannot read \"none.onnx\"");
  write("page.onnx", "<html>");
  check_failure("run page.onnx", 1, "page.onnx: this is not an ONNX model");

  Graph graph = concat_model();
  graph.nodes[0].op = "Mystery";
  save("m.onnx", graph);
  check_failure("bench m.onnx", 1, "node \"join\" (Mystery");
}

TEST_CASE_FIXTURE(Tool, "names from a model stay text") {
  Graph graph = concat_model("é\"\\\n\x1b[2J\xff");
  save("m.onnx", graph);
  check_contains(output_of("shapes m.onnx"), R"(é"\\u000a\u001b[2J\xff)");
  check_contains(output_of("shapes m.onnx --json"), R"("name": "é\"\\\u000a\u001b[2J\\xff")");

  graph.nodes[0].op = "\x1b";
  save("m.onnx", graph);
  check_failure("run m.onnx", 1, "(\\u001b");
}

}  // namespace opkit::test::cli
