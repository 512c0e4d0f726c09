#include "support/checks.hpp"

// Queries of zeros weigh all visible keys alike, so those results are means of the visible values.

namespace opkit::test {

TEST_CASE("com.microsoft.Attention and QAttention") {
  check_types(
      "com.microsoft.Attention<num_heads=2>(f32[b, s, 6], f32[6, 24], _, i32[b, p + s], f32[2, b, 2, p, 4])*2",
      "f32[b, s, 8]; f32[2, b, 2, p + s, 4]");
  check_types("com.microsoft.Attention<num_heads=2, qkv_hidden_sizes=[4, 4, 6]>(f32[b, s, 6], f32[6, 14])",
              "f32[b, s, 6]");
  check_run("com.microsoft.Attention<num_heads=1>(f32[2, 3, 1]{1..}, f32[1, 3]{0, 1, 1}, _, i32[2]{1, 2})",
            "f32[2, 3, 1]{1, 1, 1, 4.5, 4.5, 4.5}");
  check_run("com.microsoft.Attention<num_heads=1>(f32[1, 3, 1]{1..}, f32[1, 3]{0, 1, 1}, _, i32[2]{3, 1})",
            "f32[1, 3, 1]{2.5}");
  check_run(
      "com.microsoft.Attention<num_heads=1, unidirectional=1>(f32[1, 2, 1]{2, 4}, f32[1, 3]{0, 1, 1}, "
      "f32[3]{0, 0, 1}, i32[1, 3]{1, 0, 1}, f32[2, 1, 1, 1, 1]{7, 9})*2",
      "f32[1, 2, 1]{9, 7}; f32[2, 1, 1, 3, 1]{7, 2, 4, 9, 3, 5}");
  check_run(
      "com.microsoft.QAttention<num_heads=1>(u8[1, 2, 1]{130, 134}, i8[1, 3]{1, 2, 5}, f32[3]{0}, f32[]{0.5}, "
      "f32[3]{1, 1, 2}, _, u8[]{128}, i8[]{1})",
      "f32[1, 2, 1]{16}");
  check_error("com.microsoft.Attention<num_heads=2>(f32[1, 2, 6], f32[6, 25])", "expected the shape [6, 24]");
  check_error("com.microsoft.Attention<num_heads=2>(f32[1, 2, 6], f32[6, 24], _, i32[3])",
              "one or two positions");
  check_error("com.microsoft.Attention<num_heads=1, do_rotary=1>(f32[1, 1, 1]{1}, f32[1, 3]{1})",
              "not supported");
}

TEST_CASE("com.microsoft.MultiHeadAttention") {
  check_types("com.microsoft.MultiHeadAttention<num_heads=2>(f32[b, s, 8], f32[b, 2, t, 4], f32[b, 2, t, 3])",
              "f32[b, s, 6]");
  check_same(
      "(q: f32[b, s, 8], k: f32[b, t, 8], v: f32[b, t, 6]) { return "
      "com.microsoft.MultiHeadAttention<num_heads=2>(q, k, v) }",
      "(q: f32[b, s, 8], k: f32[b, t, 8], v: f32[b, t, 6]) { return Attention<q_num_heads=2, "
      "kv_num_heads=2>(q, k, v) }");
  check_run(
      "com.microsoft.MultiHeadAttention<num_heads=1>(f32[1, 2, 1, 3, 1]{0, 1, 2, 0, 3, 4}, _, _, f32[3]{0, 1, "
      "10})*3",
      "f32[1, 2, 1]{13}; f32[1, 1, 2, 1]{2, 4}; f32[1, 1, 2, 1]{12, 14}");
  check_run(
      "com.microsoft.MultiHeadAttention<num_heads=1, unidirectional=1>(f32[1, 2, 1]{0}, f32[1, 3, 1]{1}, "
      "f32[1, 3, 1]{1, 3, 8})",
      "f32[1, 2, 1]{1, 4}");
  check_error("com.microsoft.MultiHeadAttention<num_heads=2>(f32[1, 2, 8], f32[1, 2, 8])",
              "input 2 is missing");
}

TEST_CASE("com.microsoft.GroupQueryAttention") {
  check_types(
      "(q: f32[b, s, 32], past: f32[b, 2, p, 4], mask: i64[b, p + s]) {"
      "  return com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(q, _, _, past, past, i32[b], "
      "Cast<to=i32>(Shape<start=1>(mask)))*2 }",
      "f32[b, s, 16]; f32[b, 2, p + s, 4]");
  const std::string up_to_lengths =
      "com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>(f32[1, 2, 1], f32[1, 2, 1], f32[1, 2, "
      "1], _, _, ";
  check_error(up_to_lengths + "i32[1]{2}, i32[]{2})", "out of range");
  check_error(up_to_lengths + "i32[1]{-1}, i32[]{2})", "out of range");
  // A padded prompt, and then a step in which the sequences have different lengths.
  check_run(
      "com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1>(f32[2, 2, 1]{0}, f32[2, 2, 1]{1}, f32[2, "
      "2, 1]{1, 3, 5, 7}, _, _, i32[2]{1, 0}, i32[]{2})",
      "f32[2, 2, 1]{1, 2, 5, 5}");
  check_run(
      "com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>(f32[2, 1, 2]{0}, f32[2, 1, 1]{1}, f32[2, "
      "1, 1]{8, 9}, f32[2, 1, 2, 1]{2}, f32[2, 1, 2, 1]{1, 3, 5, 7}, i32[2]{2, 1}, i32[]{3})*3",
      "f32[2, 1, 2]{4, 4, 7, 7}; f32[2, 1, 3, 1]{2, 2, 1, 2, 1, 0}; f32[2, 1, 3, 1]{1, 3, 8, 5, 9, 0}");
  check_run(
      "com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1, local_window_size=2, "
      "smooth_softmax=1>(f32[1, 3, 3]{0, 1, 2, 0, 1, 4, 0, 1, 8}, _, _, _, _, i32[1]{2}, i32[]{3})",
      "f32[1, 3, 1]{1, 2, 4}");
  check_run(
      "com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1, do_rotary=1>(f32[1, 2, 2]{0}, f32[1, 2, "
      "2]{1..}, f32[1, 2, 2]{1}, _, _, i32[1]{1}, i32[]{2}, f32[2, 1]{1, 0}, f32[2, 1]{0, 1})*2",
      "f32[1, 2, 2]{1}; f32[1, 1, 2, 2]{1, 2, -4, 3}");
  check_error(
      "com.microsoft.GroupQueryAttention<num_heads=3, kv_num_heads=2>(f32[1, 1, 7], _, _, _, _, i32[1], i32[])",
      "3 query heads cannot share 2");
  check_error(
      "com.microsoft.GroupQueryAttention<num_heads=1, kv_num_heads=1, do_rotary=1>(f32[1, 1, 6], _, _, _, _, "
      "i32[1], i32[])",
      "needs cos_cache");
}

TEST_CASE("com.microsoft.RotaryEmbedding") {
  check_run(
      "com.microsoft.RotaryEmbedding(f32[1, 2, 4]{1..}, i64[1]{1}, f32[3, 1]{9, 1, 0}, f32[3, 1]{9, 0, 1})",
      "f32[1, 2, 4]{1, 2, 3, 4, -6, 5, -8, 7}");
  check_run(
      "com.microsoft.RotaryEmbedding<num_heads=1, rotary_embedding_dim=2>(f32[1, 1, 3]{1..}, i64[1, 1]{0}, "
      "f32[1, 1]{0}, f32[1, 1]{1})",
      "f32[1, 1, 3]{-2, 1, 3}");
  check_error("com.microsoft.RotaryEmbedding(f32[1, 1, 1, 4], i64[1], f32[5, 3], f32[5, 3])",
              "turn 6 elements, but a head has 4");
}

TEST_CASE("ONNX Runtime's layer normalizations") {
  check_types("com.microsoft.SkipLayerNormalization(f16[b, s, 8], f16[s, 8], f16[8])*4",
              "f16[b, s, 8]; f32[b, s, 1]; f32[b, s, 1]; f16[b, s, 8]");
  check_run(
      "com.microsoft.SkipLayerNormalization(f32[1, 2]{0, 3}, f32[1, 2]{1}, f32[2]{2}, f32[2]{10}, f32[2]{0, "
      "1})*4",
      "f32[1, 2]{8, 12}; f32[1, 1]{3}; f32[1, 1]{0.5}; f32[1, 2]{1, 5}");
  check_run("com.microsoft.SkipSimplifiedLayerNormalization(f32[1, 2]{0, 6}, f32[1, 2]{1}, f32[2]{10})*4",
            "f32[1, 2]{2, 14}; f32[1, 1]{0}; f32[1, 1]{0.2}; f32[1, 2]{1, 7}");
  check_run("SimplifiedLayerNormalization@14<epsilon=0.0>(f32[1, 2]{1, 7}, f32[2]{10})*2",
            "f32[1, 2]{2, 14}; f32[1, 1]{0.2}");
  check_run(
      "com.microsoft.EmbedLayerNormalization(i32[1, 2]{1, 0}, i32[1, 2]{0}, f32[2, 2]{9, 0, 0, 4}, f32[2, "
      "2]{0, 0, 0, 1}, f32[1, 2]{1}, f32[2]{2}, f32[2]{1}, i32[1, 2]{1, 0})*3",
      "f32[1, 2, 2]{-1, 3, 3, -1}; i32[1]{1}; f32[1, 2, 2]{1, 5, 10, 2}");
  check_error("com.microsoft.SkipLayerNormalization(f32[1, 4], f32[1, 4], f32[3])", "expected the shape [4]");
  check_error(
      "com.microsoft.EmbedLayerNormalization(i32[1, 2], i32[1, 2], f32[5, 4], f32[5, 4], _, f32[4], f32[4])",
      "must come together");
}

TEST_CASE("ONNX Runtime's fused ops") {
  check_run("com.microsoft.Gelu(f32[1]{1})", "f32[1]{0.8413447}");
  check_run("com.microsoft.BiasGelu(f32[2, 1]{0, -1}, f32[1]{1})", "f32[2, 1]{0.8413447, 0}");
  check_run("com.microsoft.FastGelu(f32[1]{1})", "f32[1]{0.841192}");
  check_run("com.microsoft.QuickGelu<alpha=2.0>(f32[1]{1})", "f32[1]{0.8807971}");
  check_run(
      R"(com.microsoft.FusedConv<activation="Clip", activation_params=[0.0, 6.0]>(f32[1, 1, 3]{-3, 1, 4}, f32[1, 1, 1]{2}, f32[1]{1}, f32[1, 1, 3]{1}))",
      "f32[1, 1, 3]{0, 4, 6}");
  check_run(
      R"(com.microsoft.FusedGemm<transB=1, activation="LeakyRelu", activation_alpha=0.5>(f32[1, 2]{1, 2}, f32[2, 2]{1, 1, -2, -1}))",
      "f32[1, 2]{3, -2}");
  check_run("com.microsoft.FusedMatMul<transA=1, alpha=2.0>(f32[2, 1]{1, 2}, f32[2]{3, 4})", "f32[1]{22}");
  check_types("com.microsoft.FusedMatMul<transBatchA=1, transBatchB=1, transB=1>(f32[m, b, k], f32[n, b, k])",
              "f32[b, m, n]");
  check_error("com.microsoft.BiasGelu(f32[2, 3], f32[2])", "expected the shape [3]");
  check_error(R"(com.microsoft.FusedConv<activation="Clip">(f32[1, 1, 1]{1}, f32[1, 1, 1]{1}))",
              "no activation \"Clip\" with 0 parameters");
}

}  // namespace opkit::test
