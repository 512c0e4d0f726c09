#include <string>

#include "support/checks.hpp"

namespace opkit::test {
namespace {

TEST_CASE("Loop carries values and stacks scan outputs") {
  check_run("Loop<body=(i, c, sum) { s = Add(sum, i)  return c, s, s }>(i64[]{4}, bool[]{1}, i64[1]{10})*2",
            "i64[1]{16}; i64[4, 1]{10, 11, 13, 16}");
  check_run("Loop<body=(i, c) { return Less(i, !i64[]{2}), i }>(_, bool[]{1})", "i64[3]{0, 1, 2}");
  check_run("Loop<body=(i, c) { return !bool[]{0}, i }>(i64[]{2})", "i64[2]{0, 1}");
  check_run("Loop<body=(i: i64[1], c: bool[1]) { return c, i }>(i64[1]{2}, bool[1]{1})", "i64[2, 1]{0, 1}");
  check_run("Loop<body=(i, c, a, b) { return c, b, a }>(i64[]{3}, _, i32[1]{1}, i32[2]{2, 3})*2",
            "i32[2]{2, 3}; i32[1]{1}");
  check_run("Loop<body=(i, c) { return c, i4[3]{1, -2, 3} }>(i64[]{2})", "i4[2, 3]{1, -2, 3, 1, -2, 3}");
  check_run(R"(Loop<body=(i, c, s) { return c, Concat<axis=0>(s, string[1]{"b"}), string[]{"x"} }>
                 (i64[]{2}, _, string[1]{"a"})*2)",
            R"(string[3]{"a", "b", "b"}; string[2]{"x", "x"})");
}

TEST_CASE("A loop of no trips gives its initial values and empty stacks") {
  check_run("Loop<body=(i, c, x) { return c, x, Neg(x) }>(i64[]{0}, _, f32[2]{1, 2})*2",
            "f32[2]{1, 2}; f32[0, 2]{}");
  check_run("Loop<body=(i, c, x) { return c, Neg(x) }>(i64[]{5}, bool[]{0}, f32[1]{1})", "f32[1]{1}");
  check_run("Loop<body=(i, c, x) { return c, Neg(x) }>(i64[]{-1}, _, f32[1]{1})", "f32[1]{1}");
  check_types("Loop<body=(i, c, x) { return c, Squeeze(x, i64[1]{0}) }>(i64[]{0}, _, f32[2])", "f32[2]");
}

TEST_CASE("The shapes of a loop's results") {
  check_types("Loop<body=(i, c, x) { return Identity(c), Neg(x), x }>(Size(f32[t]), bool[]{1}, f32[n, 2])*2",
              "f32[n, 2]; f32[t, n, 2]");
  check_types("Loop<body=(i, c, x) { return bool[], x, x }>(i64[]{5}, bool[]{1}, f32[n])*2",
              "f32[n]; f32[?, n]");
  check_types("Loop<body=(i, c, x) { return c, Concat<axis=0>(x, x) }>(i64[]{3}, _, f32[2, n])", "f32[?, n]");
  check_types("Loop<body=(i, c, x) { return c, Concat<axis=0>(x, f32[m]) }>(i64[]{3}, _, f32[2])",
              "f32[3 * m + 2]");
  check_types("Loop<body=(i, c, x) { return c, Concat<axis=0>(x, f32[1]) }>(i64[], _, f32[2])", "f32[?]");
  check_types("Loop<body=(i, c, x) { return c, Unsqueeze(x, i64[1]{0}) }>(i64[]{2}, _, f32[2])", "f32[...]");
  check_types("Loop<body=(i, c, x) { return c, f32[m, 3] }>(i64[]{2}, _, f32[2])", "f32[m, 3]");
  check_types("Loop<body=(i, c, x) { return c, f32[m] }>(i64[], _, f32[2])", "f32[?]");
  // The change reaches the last value only in the third iteration.
  check_types("Loop<body=(i, c, a, b, d) { return c, f32[5], a, b }>(i64[], _, f32[1], f32[1], f32[1])*3",
              "f32[?]; f32[?]; f32[?]");
}

TEST_CASE("A counter that rises to a bound gives the trip count") {
  const std::string counting =
      "Loop<body=(i, c, k, end) { next = Add(k, !i64[]{2})  "
      "return And(c, Less(next, end)), Identity(next), end, k }>";
  check_types(counting + "(_, bool[]{1}, i64[]{1}, i64[]{6})*3", "i64[]; i64[]; i64[3]");
  check_types(counting + "(i64[]{2}, bool[]{1}, i64[]{1}, i64[]{6})*3", "i64[]; i64[]; i64[2]");
  check_types(counting + "(_, bool[]{1}, i64[]{1}, i64[])*3", "i64[]; i64[]; i64[?]");
  check_run(counting + "(_, bool[]{1}, i64[]{1}, i64[]{5})*3", "i64[]{5}; i64[]{5}; i64[2]{1, 3}");
  check_run(counting + "(_, bool[]{1}, i64[]{9}, i64[]{5})*3", "i64[]{11}; i64[]{5}; i64[1]{9}");
  check_types(R"({ n = Size(f32[t])
                   return Loop<body=(i, c) { return Less(Add(i, i64[]{1}), n), i }>(_, bool[]{1}) })",
              "i64[max(t, 1)]");
  // The bound moves.
  check_types("Loop<body=(i, c, end) { return Less(i, end), Neg(end), i }>(_, bool[]{1}, i64[]{5})*2",
              "i64[]; i64[?]");
}

TEST_CASE("Deeply nested loops that each change a shape are inferred") {
  std::string body = "Concat<axis=0>(x, x)";
  for (int depth = 0; depth < 40; ++depth)
    body = "Loop<body=(i, c, x) { return c, Concat<axis=0>(x, " + body + ") }>(count, _, f32[1]{1})";
  check_types("(count: i64[]) { return Size(" + body + ") }", "i64[]");
}

TEST_CASE("Loop refuses") {
  check_error("Loop<body=(i, c, x) { return c }>(i64[]{1}, _, f32[2])", "its body has 1 outputs, expected 2");
  check_error("Loop<body=(i, c) { return c, i }>(i64[]{1}, _, f32[2])",
              "its subgraph has 2 inputs, expected 3");
  check_error("Loop<body=(i, c, x) { return c, i }>(i64[]{1}, _, f32[2])",
              "is f32[2], and its body makes it i64[]");
  check_error("Loop<body=(i, c, x) { return c, Concat<axis=0>(x, x), x }>(i64[]{2}, _, f32[1])*2",
              "f32[1] and f32[2] cannot be joined");
  check_error("Loop<body=(i, c) { return i64[2], i }>(i64[]{1}, bool[]{1})", "the body's condition is i64[2]");
}

TEST_CASE("Nested bodies follow the sizes and values of each run") {
  check_runs(R"((count: i64[], x: i64[n]) {
                  doubled = Add(x, x)
                  return Loop<body=(i, c, all) {
                    grown = Loop<body=(j, d, row) { return d, Concat<axis=0>(row, Add(doubled, i)) }>(i, _, Shape(x))
                    return c, Concat<axis=0>(all, grown), Reshape(doubled, i64[2]{1, -1})
                  }>(count, _, i64[0]{})*2 })",
             {{"i64[]{2}; i64[1]{5}", "i64[3]{1, 1, 11}; i64[2, 1, 1]{10, 10}"},
              {"i64[]{2}; i64[1]{6}", "i64[3]{1, 1, 13}; i64[2, 1, 1]{12, 12}"},
              {"i64[]{0}; i64[3]{1}", "i64[0]{}; i64[0, 1, 3]{}"},
              {"i64[]{3}; i64[2]{1, 2}", "i64[9]{2, 2, 3, 5, 2, 4, 6, 4, 6}; i64[3, 1, 2]{2, 4, 2, 4, 2, 4}"}});
  check_runs(R"((x: i32[n]) {
                  y = Neg(x)
                  z = If<then_branch={return y}, else_branch={return Concat<axis=0>(x, y)}>(Equal(Size(x), i64[]{1}))
                  return Add(z, z), y })",
             {{"i32[1]{1}", "i32[1]{-2}; i32[1]{-1}"},
              {"i32[2]{1, 2}", "i32[4]{2, 4, -2, -4}; i32[2]{-1, -2}"},
              {"i32[1]{3}", "i32[1]{-6}; i32[1]{-3}"}});
  check_runs(R"((x: optional<f32[2]>) {
                  return Loop<body=(i, c, a, b) { return c, Identity(b), Identity(a) }>
                    (i64[]{3}, _, x, Optional(f32[2]{7}))*2 })",
             {{"none", "f32[2]{7}; none"}, {"f32[2]{1, 2}", "f32[2]{7}; f32[2]{1, 2}"}});
}

TEST_CASE("Sequences pass through loops") {
  const std::string_view collect =
      "Loop<body=(i, c, s) { return c, SequenceInsert(s, Range(!i64[]{0}, i, !i64[]{1})) }>"
      "(i64[]{3}, _, SequenceEmpty<dtype=i64>())";
  check_types(collect, "sequence<i64[?]>");
  check_run(collect, "[i64[0]{}, i64[1]{0}, i64[2]{0, 1}]");
  check_types(R"(ConcatFromSequence<axis=0>(
                   Loop<body=(i, c, s) { return c, SequenceInsert(s, f32[2, n]) }>(Size(f32[t]), _, SequenceEmpty())))",
              "f32[2 * t, n]");
  check_run(R"(SequenceLength(Loop<body=(i, c, s) { return c, SequenceInsert(s, !string[]{"a"}) }>
                 (i64[]{300}, _, SequenceEmpty<dtype=string>())))",
            "i64[]{300}");
}

TEST_CASE("Scan") {
  const std::string sum = "body=(s, x) { t = Add(s, x)  return t, t }, num_scan_inputs=1";
  check_types("Scan<" + sum + ">(f32[n], f32[t, n])*2", "f32[n]; f32[t, n]");
  check_types("Scan<" + sum + ", scan_input_axes=[1], scan_output_axes=[-1]>(f32[2], f32[2, t])*2",
              "f32[2]; f32[2, t]");
  check_run("Scan<" + sum + ">(i32[2]{0}, i32[3, 2]{1..})*2", "i32[2]{9, 12}; i32[3, 2]{1, 2, 4, 6, 9, 12}");
  check_run("Scan<" + sum +
                ", scan_input_axes=[1], scan_input_directions=[1], scan_output_axes=[1]>"
                "(i32[2]{0}, i32[2, 3]{1..})*2",
            "i32[2]{6, 15}; i32[2, 3]{3, 5, 6, 6, 11, 15}");
  check_run("Scan<" + sum + ", scan_output_directions=[1]>(i32[]{0}, i32[3]{1..})*2",
            "i32[]{6}; i32[3]{6, 3, 1}");
  check_run("Scan<" + sum + ">(i32[2]{7}, i32[0, 2]{})*2", "i32[2]{7}; i32[0, 2]{}");
  check_error("Scan<body=(a, b) { return a }, num_scan_inputs=2>(f32[2], f32[3])",
              "length of a scan input is 3, expected 2");
  check_error("Scan<body=(a, b) { return a }, num_scan_inputs=2>(f32[m], f32[n])", "expected size 3 on axis 0");
  check_error("Scan<body=(a) { return a }, num_scan_inputs=2>(f32[2])",
              "num_scan_inputs is 2, expected 1 to 1");
  check_error("Scan<" + sum + ", scan_output_directions=[2]>(f32[], f32[2])*2", "expected 1 of 0 or 1");

  check_types("Scan@8<" + sum + ">(_, f32[b, 2], f32[b, t, 2])*2", "f32[b, 2]; f32[b, t, 2]");
  check_run("Scan@8<" + sum + ", directions=[1]>(i64[2]{2, 3}, i32[2]{0}, i32[2, 3]{1..})*2",
            "i32[2]{3, 15}; i32[2, 3]{2, 3, 0, 6, 11, 15}");
  check_run("Scan@8<" + sum + ">(_, i32[0]{}, i32[0, 3]{})*2", "i32[0]{}; i32[0, 3]{}");
  check_error("Scan@8<" + sum + ">(i64[1]{4}, i32[1], i32[1, 3])*2", "a sequence length is 4, expected 0 to 3");
}

}  // namespace
}  // namespace opkit::test
