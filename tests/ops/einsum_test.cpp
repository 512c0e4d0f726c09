// Expected values are those of ONNX Runtime or of ONNX's reference evaluator, or follow from the specification.
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Einsum's shapes") {
  check_types(R"(Einsum<equation="bhqd, bhkd -> bhqk">(f32[batch, 4, seq, 8], f32[batch, 4, past, 8]))",
              "f32[batch, 4, seq, past]");
  check_types(R"(Einsum<equation="...ij,...jk">(f32[5, 1, m, 2], f32[n, 2, 3]))", "f32[5, n, m, 3]");
  check_types(R"(Einsum<equation="aB">(f32[2, 3]))", "f32[3, 2]");
  check_types(R"(Einsum<equation="ii">(f32[n, n]))", "f32[]");
  check_error(R"(Einsum<equation="ij,jk">(f32[2, 3]))", "it has 2 terms for 1 inputs");
  check_error(R"(Einsum<equation="ij">(f32[2]))", "does not fit an input of rank 1");
  check_error(R"(Einsum<equation="i...j">(f32[2]))", "does not fit an input of rank 1");
  check_error(R"(Einsum<equation="i.">(f32[2, 2]))", "is not letters");
  check_error(R"(Einsum<equation="i->ii">(f32[2]))", "the output repeats a letter");
  check_error(R"(Einsum<equation="i->j">(f32[2]))", "a letter that no input has");
  check_error(R"(Einsum<equation="i,i">(f32[2], f32[3]))", "is 3, expected 2");
  check_error(R"(Einsum<equation="ii">(f32[2, 3]))", "a side of a diagonal");
}

TEST_CASE("Einsum as products of matrices") {
  check_run(R"(Einsum<equation="ij->j">(i32[2, 3]{0..}))", "i32[3]{3, 5, 7}");
  check_run(R"(Einsum<equation="i,i">(f32[3]{1..}, f32[3]{2..}))", "f32[]{20}");
  check_run(R"(Einsum<equation="i,j->ji">(i64[2]{1..}, i64[3]{2..}))", "i64[3, 2]{2, 4, 3, 6, 4, 8}");
  check_run(R"(Einsum<equation=",i->i">(f64[]{2}, f64[2]{3, 4}))", "f64[2]{6, 8}");
  check_run(R"(Einsum<equation="abc,cbd->da">(f32[2, 2, 3]{0..}, f32[3, 2, 2]{1..}))",
            "f32[2, 2]{115, 331, 130, 382}");
  check_run(R"(Einsum<equation="ij,jk,ki->i">(f32[2, 3]{0..}, f32[3, 2]{1..}, f32[2, 2]{2..}))",
            "f32[2]{90, 380}");
  check_run(R"(Einsum<equation="...i,...i->...">(i8[2, 1, 2]{0..}, i8[3, 2]{1..}))",
            "i8[2, 3]{2, 4, 6, 8, 18, 28}");
  check_run(R"(Einsum<equation="ij,jk">(f32[2, 1]{1, 2}, f32[3, 1]{1..}))", "f32[2, 1]{6, 12}");
  check_run(R"(Einsum<equation="abc,bcd">(f32[2, 0, 3]{}, f32[0, 3, 2]{}))", "f32[2, 2]{0}");
  check_same(R"(Einsum<equation="abk,kn->abn">(f32[batch, seq, 4], f32[4, 5]))",
             "MatMul(f32[batch, seq, 4], f32[4, 5])");
}

TEST_CASE("Einsum with a diagonal, or a sum over an ellipsis") {
  check_run(R"(Einsum<equation="...ii->...i">(f32[2, 2, 2]{0..}))", "f32[2, 2]{0, 3, 4, 7}");
  check_run(R"(Einsum<equation="iji,j">(i32[2, 3, 2]{0..}, i32[3]{1, -1, 2}))", "i32[]{26}");
  check_run(R"(Einsum<equation="...i->i">(f32[2, 2]{0..}))", "f32[2]{2, 4}");
  check_run(R"(Einsum<equation="ii">(f32[0, 0]{}))", "f32[]{0}");
}

TEST_CASE("Einsum by loops, where ranks are not known") {
  check_runs(R"(Einsum<equation="...ii->...i">(f32[...]))",
             {{"f32[2, 2, 2]{0..}", "f32[2, 2]{0, 3, 4, 7}"}, {"f32[2, 2]{1..}", "f32[2]{1, 4}"}});
  check_runs(R"(Einsum<equation="iji,j">(i32[...], i32[...]))",
             {{"i32[2, 3, 2]{0..}; i32[3]{1, -1, 2}", "i32[]{26}"}});
}

}  // namespace opkit::test
