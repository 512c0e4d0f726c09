#include <string>

#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("A sequence's type follows its items") {
  const std::string pair = "SequenceConstruct(f32[n, 2], f32[n, 3])";
  check_types(pair, "sequence<f32[n, ?]>");
  check_types("SequenceAt(" + pair + ", i64[]{-1})", "f32[n, 3]");
  check_types("SequenceAt(" + pair + ", i64[])", "f32[n, ?]");
  check_types("SequenceErase(" + pair + ")", "sequence<f32[n, 2]>");
  check_types("SequenceLength(SequenceInsert(" + pair + ", f32[1], i32[]))", "i64[]{3}");
  check_types("ConcatFromSequence<axis=1>(" + pair + ")", "f32[n, 5]");
  check_types("SequenceAt(sequence<f32[n, 2]>, i64[]{0})", "f32[?, 2]");
  check_types("SequenceAt(SplitToSequence<keepdims=0>(Shape(f32[a, b])), i64[]{1})", "i64[]{b}");
  check_types("ConcatFromSequence<axis=0>(SequenceConstruct(Shape(f32[a]), i64[1]{2}))", "i64[2]{a, 2}");
}

TEST_CASE("Inserting, erasing and reading items") {
  const std::string pair = "SequenceConstruct(i32[]{1}, i32[2]{2, 3})";
  check_run("SequenceEmpty()", "[]");
  check_run("SequenceInsert(" + pair + ", i32[]{4}, i64[]{-1})", "[i32[]{1}, i32[]{4}, i32[2]{2, 3}]");
  check_run("SequenceErase(" + pair + ", i32[]{0})", "[i32[2]{2, 3}]");
  check_run("SequenceAt(" + pair + ", i64[]{-2})", "i32[]{1}");
  check_run(R"({ s = SequenceInsert(SequenceInsert(SequenceEmpty<dtype=i32>(), i32[]{1}), i32[]{2})
                 return SequenceInsert(s, i32[]{3}), SequenceInsert(s, i32[]{4}), s })",
            "[i32[]{1}, i32[]{2}, i32[]{3}]; [i32[]{1}, i32[]{2}, i32[]{4}]; [i32[]{1}, i32[]{2}]");
  check_error("SequenceAt(" + pair + ", i64[]{2})", "position 2 is out of range for a sequence of 2");
  check_error("SequenceAt(" + pair + ", Add(i64[], i64[]{5}))", "is out of range for a sequence of 2");
  check_error("SequenceErase(SequenceEmpty())", "out of range for a sequence of 0");
  check_error("SequenceInsert(SequenceEmpty(), i32[1])", "is i32, expected f32");
}

TEST_CASE("SplitToSequence and ConcatFromSequence") {
  check_types("SplitToSequence<keepdims=0>(f32[t, 2])", "sequence<f32[2]>");
  check_types("SplitToSequence(f32[t], i64[]{2})", "sequence<f32[?]>");
  check_types("ConcatFromSequence<axis=-1, new_axis=1>(SplitToSequence<keepdims=0>(f32[t, 2]))", "f32[2, t]");
  check_run("SplitToSequence<axis=1>(i32[2, 3]{0..}, i64[]{2})", "[i32[2, 2]{0, 1, 3, 4}, i32[2, 1]{2, 5}]");
  check_run("SplitToSequence(i32[3]{0..}, i32[3]{1, 0, 2})", "[i32[1]{0}, i32[0]{}, i32[2]{1, 2}]");
  check_run("SplitToSequence(i32[0]{})", "[]");
  check_run("ConcatFromSequence<axis=1, new_axis=1>(SplitToSequence<keepdims=0>(i32[2, 3]{0..}))",
            "i32[3, 2]{0, 3, 1, 4, 2, 5}");
  check_run(R"(ConcatFromSequence<axis=0>(SequenceConstruct(string[1]{"a"}, string[2]{"bc", "d"})))",
            R"(string[3]{"a", "bc", "d"})");
  check_error("SplitToSequence(f32[3], i64[2]{1, 1})", "the sum of split is 2, expected 3");
  check_error("SplitToSequence(f32[9], i64[2])", "expected sizes that add up to 9");
  check_error("SplitToSequence(f32[3], i64[]{0})", "split is 0, expected 1 or more");
  check_error("ConcatFromSequence<axis=0>(SequenceEmpty())", "the sequence is empty");
  check_error("ConcatFromSequence<axis=0>(SequenceConstruct(f32[2], f32[2, 2]))", "cannot be joined");
}

TEST_CASE("SequenceMap") {
  check_types("SequenceMap<body=(x, y) { return Neg(x), y }>(sequence<f32[k, 2]>, f32[n])*2",
              "sequence<f32[?, 2]>; sequence<f32[n]>");
  check_run(
      "SequenceMap<body=(x, y) { return Add(x, y) }>(SequenceConstruct(i32[1]{1}, i32[2]{2, 3}), i32[]{10})",
      "[i32[1]{11}, i32[2]{12, 13}]");
  check_error("SequenceMap<body=(x, y) { return x }>(SplitToSequence(f32[m]), SplitToSequence(f32[n]))",
              "the length of a sequence is 4, expected 3");
}

TEST_CASE("Optionals") {
  check_types("Optional(f32[n])", "optional<f32[n]>");
  check_types("OptionalGetElement(optional<sequence<f32[2]>>)", "sequence<f32[2]>");
  check_types("OptionalHasElement(f32[n])", "bool[]{1}");
  check_run("Optional<type=f32[2]>()", "none");
  check_run("OptionalHasElement()", "bool[]{0}");
  check_run("OptionalHasElement(optional<f32[2]>)", "bool[]{0}");
  check_run("Neg(OptionalGetElement(Optional(f32[2]{1, 2})))", "f32[2]{-1, -2}");
  check_error("OptionalGetElement(optional<f32[2]>)", "the optional is empty");
  check_error("OptionalHasElement@15()", "input 0 (input) is missing");
  check_error("Optional()", "neither an input nor a type");
}

}  // namespace opkit::test
