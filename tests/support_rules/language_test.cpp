// The rule language in both of its forms, the verdicts that it gives, and the documents made from it.
#include "opkit/ops/activation.hpp"
#include "opkit/ops/binary.hpp"
#include "opkit/ops/conv.hpp"
#include "opkit/support/difference.hpp"
#include "opkit/support/print_profile.hpp"
#include "opkit/support/rules.hpp"
#include "opkit/support/support_table.hpp"
#include "support_rules/checking.hpp"

namespace opkit::test::language {

std::string against(std::string_view test, std::string_view model) {
  return objections(profile_of(format("accept *\nrequire *: {}", test)), model);
}

std::string error_in(std::string_view text) {
  return std::string(parse_profile(text, compiled::all_ops()).status().message());
}

constexpr std::string_view grouped_conv = "Conv<group=4, strides=[1, 3]>(f32[n, 4, 8, 8], f32[4, 1, 3, 3]{1})";

TEST_CASE("a reason gives the value found and the one needed") {
  CHECK(against("@group == 1", grouped_conv) == "group is 4, needs 1");
  CHECK(against("not @group > 2", grouped_conv) == "group is 4, needs at most 2");
  CHECK(against("@group < rank(in0)", grouped_conv) == "group is 4, needs less than 4, which is rank(in0)");
  CHECK(against("all(@strides, it <= 2)", grouped_conv) == "strides[1] is 3, needs at most 2");
  CHECK(against("all(inputs, constant(it))", grouped_conv) == "in0 is not constant");
  CHECK(against("present(in2) or has(pads)", grouped_conv) == "in2 is not present; or pads is not written");
  CHECK(against("dtype(out0) in [i8, u8] if @group != 1", grouped_conv) ==
        "dtype(out0) is f32, needs one of [i8, u8] if @group != 1");
  CHECK(against("@auto_pad != \"NOTSET\"", grouped_conv) ==
        "auto_pad is \"NOTSET\", needs other than \"NOTSET\"");
  CHECK(against("@to == f16", "Cast<to=f64>(f32[2])") == "to is f64, needs f16");
  CHECK(against("@alpha <= 1e-3", "LeakyRelu(f32[2])") == "alpha is 0.01, needs at most 0.001");
  CHECK(against("values(in1)[-1] == 6", "Clip(f32[2], f32[]{0.5})") == "values(in1)[-1] is 0.5, needs 6");
  CHECK(against("size(in0) * 4 - 1 < 7", "Relu(f32[2])") == "size(in0) * 4 - 1 is 7, needs less than 7");
  CHECK(against("all(producer(in0), op == \"Abs\")", "Relu(Neg@13(f32[2]))") ==
        "producer(in0) has node 0 (Neg, opset 13), where op is \"Neg\", needs \"Abs\"");
}

TEST_CASE("what is unknown or absent rejects in neither sense") {
  for (const char* test :
       {"rank(in0) == 4", "not rank(in0) == 4", "dtype(in3) == f16", "dim(in0, 9) > 1", "@alpha == 2"})
    CHECK(against(test, "Relu(f32[...])") == "");
  CHECK(against("known(rank(in0))", "Relu(f32[...])") == "rank(in0) is not known");
}

TEST_CASE("symbolic sizes give a condition") {
  CHECK(against("dim(in0, 1) <= 2048", "Relu(f32[batch, seq])") == "if seq <= 2048");
  CHECK(against("dim(in0, 1) <= 2048", "Relu(Concat<axis=1>(f32[1, seq], f32[1, 48]))") == "if seq <= 2000");
  CHECK(against("dim(in0, 0) in [1, 2] and dim(in0, 1) % 4 == 0", "Relu(f32[n, c])") ==
        "if (n == 1 or n == 2) and c % 4 == 0");
  CHECK(against("dim(in0, 0) >= 0", "Relu(f32[n])") == "");
  CHECK(against("dim(in0, 0) < 9 or rank(in0) == 1", "Relu(f32[n])") == "");
  CHECK(against("dim(in0, 0) < 9 and rank(in0) == 2", "Relu(f32[n])") == "rank(in0) is 1, needs 2");
}

TEST_CASE("both forms build the same profile") {
  using namespace rules;
  using namespace dtypes;
  const Profile built = profile(
      accept<ops::Relu, ops::Add>(dtype_in(f32, f16)),
      accept<ops::Conv>(rank(0) == 4, constant(1), attr(&ops::Conv::group) == 1).since("2.1").on("NPU"),
      reject<ops::Conv>(any(written(&ops::Conv::strides), it() > 2) && !graph_output(out(0)))
          .named("S")
          .in("2.1", "2.10"),
      require<>(all(consumers(out(0)), !is<ops::Conv>(attr(&ops::Conv::auto_pad) == "VALID"))).through("2.9"),
      decline<>(part_size() < 2));
  const Profile read = profile_of(R"(
      accept Relu, Add: dtype(in0) in [f32, f16]
      accept Conv since 2.1 on NPU: rank(in0) == 4, constant(in1), @group == 1
      [S] reject Conv in 2.1, 2.10: any(written(strides), it > 2) and not graph_output(out0)
      require * through 2.9: all(consumers(out0), not (op in ["Conv"] and @auto_pad == "VALID"))
      decline *: part_size < 2)");
  CHECK(to_string(built) == to_string(read));
  CHECK(objections(built, grouped_conv, {"2.1"}) == "group is 4, needs 1");
  CHECK(objections(built, grouped_conv, {"2.0"}) == "the profile does not list this op for 2.0 on NPU");
  CHECK(built.known_versions() == std::vector<std::string>{"2.1", "2.9", "2.10"});
}

TEST_CASE("a predicate of the user's own, and formulas that make no sense") {
  using namespace rules;
  const auto is_square = [](const Node& node) { return node.input(0).dim(0) == node.input(0).dim(1); };
  const Profile squares = profile(accept<ops::Relu>(satisfies("a square", is_square)));
  CHECK(objections(squares, "Relu(f32[n, n])") == "");
  CHECK(objections(squares, "Relu(f32[n, 2])") == "needs a square");

  const Analyzed relu("Relu(f32[2])");
  check_contains(check(relu.model, profile(accept<ops::Relu>(rank(0) == DType::f32))).status().message(),
                 "f32 is an element type, expected a number");
  check_contains(
      check(relu.model, profile(accept<ops::Conv>(attr(&ops::Conv::layout) == 0))).status().message(),
      "no attribute");
}

TEST_CASE("a verdict lists every failed rule, and where the node would pass") {
  const Profile npu = profile_of(R"(
      versions 1, 2, 3
      devices A, B
      accept Conv: @group == 1, rank(in0) == 3
      accept Conv since 2: dim(in1, 1) == 1
      [N] require Conv: static(shape(in0))
      [N] waive Conv on B)");
  const Analyzed conv(grouped_conv);
  CHECK(objections(npu, grouped_conv, {"1"}) ==
        "group is 4, needs 1 | rank(in0) is 4, needs 3 | N: shape(in0) is not static");
  const Report<Graph> report = conv.check(npu, {"1"});
  CHECK(format("{}", report.of(conv.graph->nodes.data()).passes_on) == "[2 on B, 3 on B]");
}

TEST_CASE("a call of a function, and a node that analysis leaves out, are judged as they are written") {
  Graph graph = parse_graph("Relu(local.Twice@1(Dropout(f32[2])))");
  graph.functions.push_back(
      {"local", "Twice", "", {}, {}, std::make_shared<Graph>(parse_graph("(x) { return Add(x, x) }"))});
  const Report<Graph> report =
      Analyzed(graph).check(profile_of("accept local.Twice: not graph_input(in0)\naccept Add"));
  CHECK(report.nodes()[0].verdict == Verdict::unsupported);
  CHECK(report.nodes()[1].verdict == Verdict::supported);
}

TEST_CASE("a byte-order mark, CRLF, blank lines and comments change nothing") {
  const Profile plain = profile_of("profile my-npu\naccept Relu, Add: rank(in0) in [1, 2]");
  const Profile noisy = profile_of(
      "\xEF\xBB\xBF# née\r\n\r\nprofile my-npu # name\r\n\taccept Relu, # one\r\n  Add: rank(in0) in [1,\r\n "
      "2]\r\n#");
  CHECK(to_string(noisy) == to_string(plain));
  CHECK(plain.name == "my-npu");
}

TEST_CASE("a whole real number is written with its point") {
  const std::string text = "accept *: @alpha in [-0.0, 2.0, 2]\n";
  CHECK(to_string(must(parse_profile(text))) == text);
}

TEST_CASE("an error in a profile gives its line and column") {
  CHECK(error_in("accept Relu\r\naccept Cnov") == "line 2, column 8: unknown op \"Cnov\"");
  check_contains(error_in("accept Conv: @gruop == 1"),
                 "line 1, column 14: unknown attribute \"gruop\"; those of Conv are");
  check_contains(error_in("versions 1, 2\naccept Relu since 3"),
                 "line 2, column 19: unknown version \"3\"; the known ones are 1, 2");
  check_contains(error_in("allow Relu"), "line 1, column 1: found \"allow\", expected one of [accept,");
  check_contains(error_in("accept Relu Add"), "column 13: found \"Add\", expected the end of the line");
  check_contains(error_in("accept Relu: op == \"é\" and rnak(in0)"), "column 28: found \"rnak\"");
  check_contains(error_in("accept Relu: rank(in0)"), "column 14: rank(in0) is a number, expected a test");
  check_contains(error_in("accept Relu: dtype(in0) in [f32, 4]"),
                 "column 34: 4 is a number, expected an element type");
  check_contains(error_in("accept Relu: dim(in0) == 1"), "dim has 1 arguments, expected 2");
  check_contains(error_in("accept Relu: it == 1"), "only inside any, all or count");
  check_contains(error_in("accept Relu: part_size > 1"), "only in a decline rule");
  check_contains(error_in("[A] waive Relu"), "the [id] of an earlier rule");
  check_contains(error_in("require Relu"), "expected \":\" and a test");
  check_contains(error_in(""), "expected a rule");
  check_contains(error_in("accept Relu: " + std::string(100000, '(')), "nests more than");
}

TEST_CASE("no prefix or scrambling of a profile does harm") {
  const std::string text =
      "versions 1\n[A] accept Conv in 1: not any([in0, out0], -dim(it, -1) % 0 not in [1.5e+1, @group]) if "
      "has(pads)";
  const Analyzed conv(grouped_conv);
  std::int64_t refused = 0;
  for (std::size_t cut = 0; cut < text.size(); ++cut) {
    for (std::size_t gap = 1; gap <= 8; ++gap) {
      const Result<Profile> profile =
          parse_profile(text.substr(0, cut) + (gap < 8 ? text.substr(std::min(cut + gap, text.size())) : ""));
      if (profile) CHECK(check(conv.model, *profile).ok());
      refused += profile ? 0 : 1;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("the support table, and the difference between two versions") {
  const Profile npu = profile_of(R"(
      versions 1, 2
      devices A, B
      accept Relu, Conv
      accept Abs, Neg since 2 on B
      [C] require Conv in 1: @auto_pad != "a|b"
      require *: rank(in0) <= 4)");
  CHECK(support_table(npu) == R"(| Op | A | B | Limits |
| --- | --- | --- | --- |
| Abs | no | since 2 |  |
| Conv | yes | yes | \[C\] require @auto\_pad != "a\|b" (in 1) |
| Neg | no | since 2 |  |
| Relu | yes | yes |  |

| Ops | Rules on all ops, and on parts |
| --- | --- |
| all | require rank(in0) \<= 4 |
)");
  CHECK(format("{}", must(opkit::difference(npu, "1", "2"))) ==
        "[+ Abs, Neg on B: accept, - Conv on A, B: [C] require @auto_pad != \"a|b\"]");
  check_contains(opkit::difference(npu, "1", "3").status().message(), "the known ones are 1, 2");
}

}  // namespace opkit::test::language
