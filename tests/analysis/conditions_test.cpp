#include "compiled/compiled.hpp"
#include "support/checks.hpp"
#include "support/contains.hpp"
#include "support/notation.hpp"

namespace opkit::test::conditions {

Result<compiled::Model> analyze(std::string_view text, const AnalysisOptions& options = {}) {
  return compiled::analyze(std::make_shared<Graph>(parse_graph(text)), options);
}

std::string output_type(std::string_view text, const AnalysisOptions& options = {}) {
  const auto model = analyze(text, options);
  return model ? to_string(model->outputs()[0]->type) : std::string(model.status().message());
}

std::string prepare(std::string_view text, Span<Ints> shapes, const AnalysisOptions& options = {}) {
  const auto model = analyze(text, options);
  REQUIRE(model.ok());
  const auto program = compiled::compile(*model);
  REQUIRE(program.ok());
  return std::string(program->runner().prepare(shapes).message());
}

constexpr std::string_view sliced_table =
    "(x: f32[batch, seq]) { row = Slice(!f32[512]{0..}, i64[1]{0}, Shape<start=1>(x)) return row, Add(x, row) "
    "}";

TEST_CASE("broadcasting states what it needs") {
  check_conditions("Add(f32[n], f32[8])", "n == 8 or n == 1");
  check_conditions("(a: f32[m], b: f32[n]) { return Mul(Sub(Add(a, b), b), Add(b, a)) }",
                   "m == n or m == 1 or n == 1");
  check_conditions("Gemm(f32[2, 3], f32[3, 4], f32[n])", "n == 4 or n == 1");
  check_conditions("(x: f32[n]) { return Add(x, Slice(x, i64[1]{0}, i64[1]{1})) }", "");
  check_conditions("(x: f32[n]) { return Add(x, f32[8]), MatMul(x, f32[8]) }", "n == 8");
}

TEST_CASE("a table of positions limits the length of a sequence") {
  check_conditions(sliced_table, "seq <= 512");
  check_types(sliced_table, "f32[seq]; f32[batch, seq]");
  const std::string sizes = "(k: f32[past], x: f32[seq]) { p = Squeeze(Shape(k)) s = Squeeze(Shape(x)) ";
  check_conditions(sizes + "return Gather(f32[64, 8], Range(i64[]{0}, s, i64[]{1})) }", "seq <= 64");
  check_conditions(sizes + "return Gather(f32[64, 8], Add(p, Range(i64[]{0}, s, i64[]{1}))) }",
                   "past + seq <= 64 or seq == 0");
  check_conditions(sizes + "return GatherND(f32[64], Unsqueeze(Range(i64[]{0}, s, i64[]{1}), i64[1]{1})) }",
                   "seq <= 64");
  check_conditions(sizes + "return Gather(f32[64, 8], Range(i64[]{0}, s, i64[]{2})) }", "");
}

TEST_CASE("only the essential conditions are listed") {
  check_conditions("Conv(Conv(f32[1, 1, n], f32[1, 1, 3]), f32[1, 1, 5])", "n >= 7");
  check_conditions("(x: f32[n]) { return Split@13(x)*2, Split@13(x)*3 }", "n % 6 == 0");
  check_conditions("(x: f32[n]) { a, b = Split@13(x) c, d = Split@13(a) return c }", "n % 4 == 0");
  check_conditions(
      "(a: f32[1, 1, m], b: f32[1, 1, n]) { w = f32[1, 1, 3]{1} return Conv(Concat<axis=2>(a, b), w), Conv(b, "
      "w) }",
      "n >= 3");
  check_conditions("TopK(NonZero(f32[4]), i64[1]{2})*2", "");
}

TEST_CASE("what is learned late simplifies what was inferred early") {
  check_types("(x: f32[n]) { return Relu(x), MatMul(x, f32[4]) }", "f32[4]; f32[]");
  check_types("(x: f32[n]) { return Shape(x), MatMul(x, f32[4]) }", "i64[1]{4}; f32[]{?}");
  CHECK(to_string(analyze("MatMul(f32[n], f32[4])")->inputs()[0]->type) == "f32[n]");
}

TEST_CASE("exporters' idioms give plain sizes") {
  check_types("(x: f32[batch, 16]) { return Slice(x, i64[1]{2}, Reshape(Size(x), i64[1]{-1}), i64[1]{1}) }",
              "f32[batch, 14]");
  check_types("Cast<to=i64>(Pow(f32[2]{16, 2}, f32[]{0.5}))", "i64[2]{4, ?}");
}

TEST_CASE("names of dimensions are read as their authors meant them") {
  CHECK(output_type("Flatten<axis=0>(f32[batch-size, 2])") == "f32[1, 2 * (batch-size)]");
  CHECK(output_type("(x: f32[None, None]) { return Relu(x) }") == "f32[x_dim0, x_dim1]");
  constexpr std::string_view one_name =
      "(x: f32[n], y: f32[n]) { return MatMul(Concat<axis=0>(x, f32[1]{0}), y), Relu(y) }";
  check_conditions(one_name, "y_dim0 == n + 1");
  CHECK(prepare(one_name, {Ints{2}, Ints{3}}).empty());
}

TEST_CASE("a caller can state facts") {
  constexpr std::string_view head = "(x: f32[n]) { return Slice(x, i64[1]{0}, i64[1]{8}) }";
  CHECK(output_type(head) == "f32[min(n, 8)]");
  CHECK(output_type(head, {.facts = {"1 <= n < 9"}}) == "f32[n]");
  CHECK(output_type(head, {.facts = {"n % 32 == 0", "n != 0"}}) == "f32[8]");
  CHECK(output_type(head, {.dims = {{"n", 3}}, .facts = {"n > 2"}}) == "f32[3]");
  check_contains(output_type(head, {.facts = {"n < 4", "n > 6"}}), "the fact n >= 7 cannot hold");
  check_contains(output_type(head, {.facts = {"m < 4"}}), "no input has a dimension named \"m\"");
  check_contains(output_type(head, {.facts = {"n = 4"}}), "it has =, expected one of");
  check_contains(output_type(head, {.facts = {"n"}}), "it compares nothing");
  check_contains(output_type(head, {.facts = {"n <"}}), "\"\" is not an expression");

  CHECK(prepare(head, {Ints{8}}, {.facts = {"n <= 8"}}).empty());
  CHECK(prepare(head, {Ints{9}}, {.facts = {"n <= 8"}}) ==
        "n is 9 (axis 0 of input \"x\"), but it was stated that n <= 8");
  check_contains(prepare("Relu(f32[2 * half])", {Ints{10}}, {.facts = {"half < 5"}}), "half is 5");
}

TEST_CASE("sizes that do not fit are reported in terms of the inputs") {
  CHECK(prepare(sliced_table, {Ints{1, 512}}).empty());
  check_contains(prepare(sliced_table, {Ints{1, 600}}),
                 "seq is 600 (axis 1 of input \"x\"), but node 2 (Add) needs seq <= 512: ");
  check_contains(prepare("(a: f32[n], b: f32[n]) { return Add(a, b) }", {Ints{2}, Ints{3}}),
                 "n is 2 (axis 0 of input \"a\"), but axis 0 of input \"b\" is 3 and is declared as n: ");
}

TEST_CASE("a shape error says where the sizes came from") {
  const std::string transposed =
      output_type("(x: f32[5, 5, 2], w: f32[4, 5]) { return MatMul(Relu(Transpose<perm=[0, 2, 1]>(x)), w) }");
  check_contains(transposed, "; 5 comes from axis 1 of input \"x\"");
  check_contains(transposed, "; 4 comes from axis 0 of input \"w\"");
  const std::string pooled = output_type(
      "(x: f32[1, 1, 7]) { return Add(Neg(MaxPool<kernel_shape=[2], strides=[2]>(x)), f32[4]{0}) }");
  check_contains(pooled, "; 3 comes from axis 2 of the result of node 0 (MaxPool) on f32[1, 1, 7]");
  check_contains(pooled, "; 4 comes from axis 0 of constant");
}

}  // namespace opkit::test::conditions
