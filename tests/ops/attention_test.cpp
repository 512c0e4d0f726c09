#include "support/checks.hpp"

// Queries of zeros weigh all visible keys alike, so those results are means of the visible values.

namespace opkit::test {

TEST_CASE("Attention: shapes and refusals") {
  check_types(
      "Attention(f32[b, 8, s, 16], f32[b, 2, s, 16], f32[b, 2, s, 4], _, f32[b, 2, p, 16], f32[b, 2, p, 4])*4",
      "f32[b, 8, s, 4]; f32[b, 2, p + s, 16]; f32[b, 2, p + s, 4]; f32[b, 8, s, p + s]");
  check_types("Attention<q_num_heads=4, kv_num_heads=2>(f16[b, s, 32], f16[b, t, 16], f32[b, t, 6])*3",
              "f16[b, s, 12]; f16[b, 2, t, 8]; f32[b, 2, t, 3]");
  check_error("Attention(f32[1, 2, 8], f32[1, 2, 8], f32[1, 2, 8])", "q_num_heads is 0");
  check_error("Attention<q_num_heads=3, kv_num_heads=3>(f32[1, 2, 8], f32[1, 2, 8], f32[1, 2, 8])",
              "8 does not split into 3 heads");
  check_error("Attention(f32[1, 3, 2, 4], f32[1, 2, 2, 4], f32[1, 2, 2, 4])", "3 query heads cannot share 2");
  check_error("Attention(f32[1, 1, 2, 4], f32[1, 1, 2, 5], f32[1, 1, 2, 4])", "head size of the keys is 5");
  check_error("(x: f32[1, 1, 2, 4]) { return Attention(x, x, x, f32[2, 3]) }", "3 columns for 2 keys");
  check_error("(x: f32[1, 1, 2, 4]) { return Attention(x, x, x, _, x) }", "must come together");
  check_error("(x: f32[1, 1, 2, 4]) { return Attention(x, x, x, _, x, x, i64[1]) }", "cannot be combined");
  check_error("(x: f32[1, 1, 2, 4]) { return Attention<qk_matmul_output_mode=4>(x, x, x) }", "expected 0 to 3");
  check_error("(x: f32[1, 1, 2, 4]) { return Attention@24<left_window_size=1>(x, x, x) }",
              "no attribute left_window_size");
}

TEST_CASE("Attention: values") {
  check_same("(q: f32[b, 2, s, 4], k: f32[b, 2, t, 4], v: f32[b, 2, t, 3]) { return Attention(q, k, v) }",
             "(q: f32[b, 2, s, 4], k: f32[b, 2, t, 4], v: f32[b, 2, t, 3]) {"
             "  return MatMul(Softmax(Mul(MatMul(q, Transpose<perm=[0, 1, 3, 2]>(k)), !f32[]{0.5})), v) }");
  check_run("Attention(f32[1, 4, 1, 1]{0}, f32[1, 2, 2, 1]{1}, f32[1, 2, 2, 1]{1, 3, 10, 30})",
            "f32[1, 4, 1, 1]{2, 2, 20, 20}");
  check_run(
      "Attention<softcap=2.0, qk_matmul_output_mode=1>(f32[1, 1, 1, 1]{2}, f32[1, 1, 1, 1]{1}, f32[1, 1, 1, "
      "1]{5})*4",
      "f32[1, 1, 1, 1]{5}; f32[1, 1, 1, 1]{1}; f32[1, 1, 1, 1]{5}; f32[1, 1, 1, 1]{1.5231883}");
  check_run("Attention(f16[1, 1, 1, 1]{0}, f16[1, 1, 2, 1]{1}, f16[1, 1, 2, 1]{1, 2})", "f16[1, 1, 1, 1]{1.5}");
  check_run("Attention(f32[1, 1, 0, 2]{}, f32[1, 1, 2, 2]{1}, f32[1, 1, 2, 3]{1})", "f32[1, 1, 0, 3]{}");
}

TEST_CASE("Attention: masks") {
  check_run("Attention<is_causal=1>(f32[1, 1, 2, 1]{0}, f32[1, 1, 3, 1]{1}, f32[1, 1, 3, 1]{1, 3, 8})",
            "f32[1, 1, 2, 1]{1, 2}");
  check_run(
      "Attention<is_causal=1>(f32[1, 1, 2, 1]{0}, f32[1, 1, 2, 1]{1}, f32[1, 1, 2, 1]{3, 8}, _, f32[1, 1, 1, "
      "1]{1}, f32[1, 1, 1, 1]{1})",
      "f32[1, 1, 2, 1]{2, 4}");
  check_run(
      "Attention<is_causal=1>(f32[2, 1, 2, 1]{0}, f32[2, 1, 3, 1]{1}, f32[2, 1, 3, 1]{1, 3, 8, 5, 6, 7}, _, _, "
      "_, i64[2]{3, 1})",
      "f32[2, 1, 2, 1]{2, 4, 0, 5}");
  check_run(
      "Attention<left_window_size=0, right_window_size=1>(f32[1, 1, 3, 1]{0}, f32[1, 1, 3, 1]{1}, f32[1, 1, 3, "
      "1]{1, 3, 8})",
      "f32[1, 1, 3, 1]{2, 5.5, 8}");
  check_run(
      "Attention(f32[1, 1, 2, 1]{0}, f32[1, 1, 3, 1]{1}, f32[1, 1, 3, 1]{1, 3, 8}, bool[2, 2]{1, 1, 0, 0})",
      "f32[1, 1, 2, 1]{2, 0}");
  check_run("Attention@23(f32[1, 1, 1, 1]{0}, f32[1, 1, 2, 1]{1}, f32[1, 1, 2, 1]{1, 3}, f32[1, 1]{7})",
            "f32[1, 1, 1, 1]{2}");
  check_runs("Attention@23(f32[1, 1, 1, 1]{0}, f32[1, 1, 2, 1]{1}, f32[1, 1, 2, 1]{1, 3}, bool[1, columns])",
             {{"bool[1, 1]{1}", "f32[1, 1, 1, 1]{2}"}, {"bool[1, 2]{0, 1}", "f32[1, 1, 1, 1]{3}"}});
  check_error("Attention@23(f32[1, 1, 1, 1], f32[1, 1, 3, 1], f32[1, 1, 3, 1], f32[1, 2])", "do not broadcast");
  check_run("Attention@24(f32[1, 1, 1, 1]{0}, f32[1, 1, 2, 1]{1}, f32[1, 1, 2, 1]{1, 3}, f32[1, 1]{7})",
            "f32[1, 1, 1, 1]{1}");
}

TEST_CASE("FlexAttention") {
  check_types("ai.onnx.preview.FlexAttention(f32[b, 4, s, 8], f32[b, 2, t, 8], f32[b, 2, t, 3])",
              "f32[b, 4, s, 3]");
  check_same(
      "(x: f32[b, 2, s, 4], m: f32[s, s]) { return ai.onnx.preview.FlexAttention<score_mod=(a) { return Add(a, "
      "m) }>(x, x, x) }",
      "(x: f32[b, 2, s, 4], m: f32[s, s]) { return Attention(x, x, x, m) }");
  check_run(
      "ai.onnx.preview.FlexAttention<prob_mod=(p) { return Add(p, p) }>(f16[1, 1, 1, 1]{0}, f16[1, 1, 2, "
      "1]{1}, f16[1, 1, 2, 1]{1, 2})",
      "f16[1, 1, 1, 1]{3}");
  check_error(
      "(x: f32[1, 1, 2, 4]) { return ai.onnx.preview.FlexAttention<score_mod=(a) { return Flatten(a) }>(x, x, "
      "x) }",
      "score_mod: it returns f32[1, 4]");
  check_error("ai.onnx.preview.FlexAttention(f32[1, 0, 2, 4], f32[1, 1, 2, 4], f32[1, 1, 2, 4])", "no heads");
}

TEST_CASE("RotaryEmbedding") {
  check_types("RotaryEmbedding<num_heads=2>(f32[b, s, 16], f32[50, 4], f32[50, 4], i64[b, s])",
              "f32[b, s, 16]");
  // The first pair turns by a right angle, and the second stays.
  check_run("RotaryEmbedding(f32[1, 1, 1, 4]{1..}, f32[1, 1, 2]{0, 1}, f32[1, 1, 2]{1, 0})",
            "f32[1, 1, 1, 4]{-3, 2, 1, 4}");
  check_run("RotaryEmbedding<interleaved=1>(f32[1, 1, 1, 4]{1..}, f32[1, 1, 2]{0, 1}, f32[1, 1, 2]{1, 0})",
            "f32[1, 1, 1, 4]{-2, 1, 3, 4}");
  check_run(
      "RotaryEmbedding<num_heads=2, rotary_embedding_dim=2>(f32[1, 1, 6]{1..}, f32[2, 1]{1, 0}, f32[2, 1]{0, "
      "1}, i64[1, 1]{1})",
      "f32[1, 1, 6]{-2, 1, 3, -5, 4, 6}");
  check_error("RotaryEmbedding(f32[1, 1, 1, 4], f32[1, 1, 1], f32[1, 1, 1])",
              "twice the width of the caches is 2, expected 4");
  check_error("RotaryEmbedding(f32[1, 1, 1, 2]{1}, f32[2, 1]{1}, f32[2, 1]{1}, i64[1, 1]{2})", "out of range");
}

TEST_CASE("LinearAttention") {
  check_types(
      R"(LinearAttention<q_num_heads=4, kv_num_heads=2, update_rule="linear">(f16[b, t, 12], f16[b, t, 6], f16[b, t, 10])*2)",
      "f16[b, t, 20]; f16[b, 2, 3, 5]");
  check_run(
      R"(LinearAttention<q_num_heads=2, kv_num_heads=1, update_rule="linear">(f32[1, 2, 2]{1..}, f32[1, 2, 1]{1, 2}, f32[1, 2, 1]{3, 4})*2)",
      "f32[1, 2, 2]{3, 6, 33, 44}; f32[1, 1, 1, 1]{11}");
  // The state of 4 is halved, and then gains 2 * 0.5 * (7 - 2 * 2).
  check_run(
      "LinearAttention<q_num_heads=1, kv_num_heads=1, scale=2.0>(f32[1, 1, 1]{3}, f32[1, 1, 1]{2}, f32[1, 1, "
      "1]{7}, f16[1, 1, 1, 1]{4},"
      "f32[1, 1, 1]{-0.6931472}, f32[1, 1, 1]{0.5})*2",
      "f32[1, 1, 1]{30}; f16[1, 1, 1, 1]{5}");
  check_run(
      R"({ x = f32[1, 0, 1]{}  return LinearAttention<q_num_heads=1, kv_num_heads=1, update_rule="linear">(x, x, x, f32[1, 1, 1, 1]{4})*2 })",
      "f32[1, 0, 1]{}; f32[1, 1, 1, 1]{4}");
  check_error("(x: f32[1, 2, 4]) { return LinearAttention<q_num_heads=2, kv_num_heads=2>(x, x, x) }",
              "needs input decay");
  check_error("(x: f32[1, 2, 4]) { return LinearAttention<q_num_heads=2, kv_num_heads=2>(x, x, x, _, x, x) }",
              "expected the shape [1, 2, 1]");
  check_types(
      R"((x: f16[...]) { return LinearAttention<q_num_heads=1, kv_num_heads=1, update_rule="linear">(x, x, x)*2 })",
      "f16[...]; f16[...]");
}

TEST_CASE("CausalConvWithState") {
  check_types("CausalConvWithState(f32[b, 8, t], f32[8, 1, 4])*2", "f32[b, 8, t]; f32[b, 8, 3]");
  check_run("CausalConvWithState(f32[1, 1, 1]{2}, f32[1, 1, 3]{1, 10, 100})*2",
            "f32[1, 1, 1]{200}; f32[1, 1, 2]{0, 2}");
  check_run("CausalConvWithState(f32[1, 1, 2]{2, 3}, f32[1, 1, 2]{1, 10}, f32[1]{100}, f32[1, 1, 1]{1})*2",
            "f32[1, 1, 2]{121, 132}; f32[1, 1, 1]{3}");
  check_run(R"(CausalConvWithState<activation="silu">(f32[1, 1, 1]{1}, f32[1, 1, 1]{1})*2)",
            "f32[1, 1, 1]{0.7310586}; f32[1, 1, 0]{}");
  check_error("CausalConvWithState(f32[1, 2, 3], f32[2, 1, 3], _, f32[1, 2, 3])",
              "expected the shape [1, 2, 2]");
}

}  // namespace opkit::test
