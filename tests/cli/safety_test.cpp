#include <array>

#include "cli/tool.hpp"
#include "support/notation.hpp"

namespace opkit::test::cli {

Graph model_of(std::string_view text) {
  Graph graph = parse_graph(text);
  graph.set_opset(17);
  return graph;
}

constexpr std::array model_commands{"run",
                                    "bench --seconds 0 --profile",
                                    "shapes --cost",
                                    "check",
                                    "check --profile rknpu",
                                    "check --profile rknpu --fix -o out.onnx",
                                    "convert --opset 9 -o out.onnx",
                                    "embed"};

TEST_CASE_FIXTURE(Tool, "help states the default of each limit") {
  const std::string help = output_of("run --help");
  const Limits defaults;
  check_contains(help, format("512M (default {}G)", defaults.max_memory >> 30));
  check_contains(help, format("together (default {})", defaults.max_loop_trips));
  check_contains(help, format("calls (default {})", defaults.max_nesting));
  check_contains(help, format("tensor (default {})", defaults.max_rank));
  check_contains(help, format("expand to (default {})", defaults.max_inlined_nodes));
  check_failure("run m.onnx --max-memory 1.5G", 2, "expected a size such as");
  check_failure("run m.onnx --max-memory 9999999999G", 2, "expected a size such as");
}

TEST_CASE_FIXTURE(Tool, "every command heeds the limits") {
  save("rank.onnx", model_of("Neg(f32[1, 1, 1]{1})"));
  save("nested.onnx",
       model_of("If<then_branch={ return f32[]{1} }, else_branch={ return f32[]{2} }>(bool[]{1})"));
  for (const std::string_view command : model_commands) {
    CAPTURE(command);
    const Outcome outcome = call(format("{} rank.onnx --max-rank 2", command));
    CHECK(outcome.status == 1);
    if (command.find("--profile rknpu") == std::string_view::npos)
      check_contains(outcome.out + outcome.err, "max_rank is 2");
    check_failure(format("{} nested.onnx --max-nesting 0", command), 1, "max_nesting is 0");
  }
}

TEST_CASE_FIXTURE(Tool, "a run past a limit is refused by name") {
  save("endless.onnx", model_of("Loop<body=(i, c, x) { return c, x }>(_, bool[]{1}, f32[1]{1})"));
  check_failure("run endless.onnx --max-loop-trips 100", 1, "max_loop_trips is 100");
  save("huge.onnx", model_of("ReduceSum(ConstantOfShape(i64[2]{1000000, 1000000}))"));
  check_failure("run huge.onnx", 1, "max_memory is 17179869184");
  save("open.onnx", model_of("Neg(f32[n])"));
  check_failure("bench open.onnx --dim n=1000 --max-memory 1K", 1, "max_memory is 1024");
}

TEST_CASE_FIXTURE(Tool, "a long chain of functions that the model never calls needs no stack") {
  Graph graph = model_of("Neg(f32[1])");
  Graph body = model_of("(x) { return local.Next(x) }");
  for (int k = 0; k < 5000; ++k) {
    body.nodes[0].op = format("F{}", k + 1);
    graph.functions.push_back({"local", format("F{}", k), "", {}, {}, std::make_shared<const Graph>(body)});
  }
  save("m.onnx", graph);
  output_of("convert m.onnx --opset 13 -o out.onnx", "ulimit -s 256 &&");
  CHECK(read_onnx(path() / "out.onnx")->functions.size() == 5000);
}

TEST_CASE_FIXTURE(Tool, "a full disk leaves the old files as they were") {
  constexpr std::string_view small_disk = "trap '' XFSZ && ulimit -f 1 &&";  // writes fail past one block
  save("m.onnx", model_of("Add(f32[1000], f32[1000]{random})"));
  save("in.npy", random_tensor(DType::f32, {1000}, 1));
  const std::string input = read_onnx(path() / "m.onnx")->inputs.at(0);
  write("output_0.pb", "old");
  for (const std::string& command : std::vector<std::string>{
           "shapes m.onnx -o output_0.pb", "convert m.onnx --opset 13 -o output_0.pb",
           "check m.onnx --profile rknpu --fix -o output_0.pb", "embed m.onnx -o output_0.pb",
           "run m.onnx --outputs . --input '" + input + "=in.npy'"}) {
    check_failure(command, 1, "output_0.pb\": File too large", small_disk);
    CHECK(read("output_0.pb") == "old");
    CHECK(entry_count() == 5);
  }
}

TEST_CASE_FIXTURE(Tool, "no command lets a name reach the terminal") {
  const std::string odd = "\x1b]0;\a\r\xc2\x9b\xe2\x80\xae\xff\"];\\";
  for (const std::string& op : std::vector<std::string>{"Erf", "Concat", odd}) {  // valid, faulty and unknown
    Graph graph;
    graph.set_opset(17);
    graph.add_input("x" + odd, {DType::f32, {"n" + odd}});
    graph.add_node(op, {"x" + odd}, {"y" + odd}).name = odd;
    graph.add_output("y" + odd);
    save("m.onnx", graph);
    std::vector<std::string> commands{"check --profile rknpu --dot"};
    for (const std::string command : model_commands)
      commands.insert(commands.end(), {command, command + " --json"});
    for (const std::string& command : commands) {
      CAPTURE(command);
      const Outcome outcome = call(command + " m.onnx");
      CHECK(outcome.status < 2);
      CHECK((outcome.out + outcome.err).find_first_of("\x1b\a\r\x9b\xae\xff") == std::string::npos);
    }
  }
}

TEST_CASE_FIXTURE(Tool, "names stay inside their quotes in DOT and their cells in Markdown") {
  Graph graph = concat_model();
  graph.nodes[0].name = R"(a"]; b\N&lt;)";
  save("m.onnx", graph);
  check_contains(call("check m.onnx --profile rknpu --dot").out, R"(\na\"]; b\\N&amp;lt;)");

  write("p.txt", "accept Pad: @mode == \"|<b>[a](b)\"\n");
  check_contains(output_of("profile p.txt"), R"(\|\<b\>\[a\](b))");
}

}  // namespace opkit::test::cli
