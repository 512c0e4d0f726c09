// What `embed` reports and refuses. cmake/check_firmware.cmake builds and runs what it writes.
#include "opkit/runtime/embed.hpp"

#include <limits>

#include "firmware/models.hpp"
#include "runtime/programs.hpp"
#include "support/contains.hpp"

namespace opkit::test::embedding {

Result<Firmware> embedded(std::string_view text, const EmbedOptions& options = {}) {
  return embed(program_of(text, compiled::firmware_kernels()), options);
}

std::string refusal(std::string_view text, const EmbedOptions& options = {}) {
  return std::string(embedded(text, options).status().message());
}

constexpr std::string_view widening = R"((x: f32[1, 2]) {
  wide = MatMul(x, f32[2, 100]{1})
  narrow = MatMul(Relu(wide), f32[100, 10]{1})
  return ReduceMax(narrow) })";

TEST_CASE("embed counts flash and RAM") {
  const Result<Firmware> firmware = embedded(widening);
  REQUIRE(firmware.status().message() == "");
  CHECK(firmware->steps == 4);
  CHECK(firmware->weight_bytes == 4 * (200 + 1000));
  CHECK(firmware->live_bytes == 4 * (100 + 10));
  CHECK(firmware->arena_bytes == firmware->live_bytes);
  CHECK(firmware->ram_bytes() == 4 * (110 + 2 + 1));
  check_contains(firmware->header, "inline constexpr std::size_t arena_bytes = 440;");
  CHECK(embedded("(x: f32[2]) { return Mul(Add(x, f32[2]{3}), f32[1, 2]{3}) }")->weight_bytes == 8);
}

TEST_CASE("past the limit on RAM, embed names the tensors at the peak") {
  CHECK(refusal(widening, {.max_ram = 452}) == "");
  const std::string message = refusal(widening, {.max_ram = 451});
  check_contains(message, "needs 452 bytes of RAM");
  check_contains(message, "f32[1, 100], 400 bytes");
  check_contains(message, "\"narrow\": f32[1, 10], 40 bytes");
}

TEST_CASE("embed names what it cannot embed") {
  check_contains(refusal("(x: f32[n]) { return Relu(x) }"), "input \"x\" is f32[n]");
  check_contains(refusal("(x: f32[2]) { return NonZero(x) }"), "NonZero");
  check_contains(refusal("(x: f16[2]) { return Relu(x) }"), "\"x\" is f16[2], a type that firmware lacks");
  check_contains(refusal("(x: f32[2]) { return Gather(x, i64[1]{2}) }"), "out of range");
  const std::string both = refusal("(x: f32[2, 2], k: i64[1]) { return Det(x), Gather(x, k) }");
  check_contains(both, "its kernel, det, has no form for firmware");
  check_contains(both, "its indices are not constant");
}

TEST_CASE("quantized groups keep no floats in memory") {
  for (const char* text : firmware::byte_models) {
    const Program program = program_of(text, compiled::firmware_kernels());
    std::vector<Ints> shapes;
    for (const Value* input : program.inputs()) shapes.push_back(input->type.static_shape().value());
    Runner runner = program.runner();
    REQUIRE(runner.prepare(shapes).message() == "");
    for (const StepInfo& step : runner.steps())
      CHECK_MESSAGE(size_of(step.output.dtype) == 1, to_string(*step.node));
  }
}

TEST_CASE("names stay text in the header") {
  const std::string name = "a\n#error \\";
  Graph graph;
  graph.set_opset(17);
  graph.add_input(name, {DType::f32, {1}});
  graph.add_input("a.error", {DType::f32, {1}});
  graph.add_node("Add", {name, "a.error"}, {"é"});
  graph.add_output("é");
  const auto model = compiled::analyze(std::make_shared<Graph>(std::move(graph)));
  const Result<Firmware> firmware =
      embed(*compiled::compile(*model, {}, compiled::firmware_kernels()), {"3 d;"});
  REQUIRE(firmware.status().message() == "");
  CHECK(firmware->name_space == "model_3_d");
  check_contains(firmware->header, "/// in_a_error is \"a%0a#error %5c\", f32[1]\n/// in_a_error_1 is");
  check_contains(firmware->header, "/// out is \"%c3%a9\"");
}

TEST_CASE("numbers are spelled exactly") {
  CHECK(spell(3.0F) == "3.0F");
  CHECK(spell(0.1F) == "0.1F");
  CHECK(spell(-0.0) == "-0.0");
  CHECK(spell(1e-45F) == "1e-45F");
  CHECK(spell(-std::numeric_limits<float>::infinity()) == "-std::numeric_limits<float>::infinity()");
  CHECK(spell(std::numeric_limits<std::int64_t>::min()) == "INT64_MIN");
  CHECK(spell(std::array{0, 1, 0}) == "{{0, 1}}");
}

}  // namespace opkit::test::embedding
