#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Glow: standard nodes keep their meaning") {
  check_types("MaxPool<kernel_shape=[2, 2]>(i8[1, 3, 4, 5])", "i8[1, 3, 3, 4]");
  check_error("Conv<out_scale=1.0, out_offset=0>(f32[1, 1, 1], f32[1, 1, 1])", "no attribute out_scale");
  check_error("Glow_Add(f32[1]{1}, f32[1]{1})", "unknown op");
  check_run("any.domain.Sqr@99<unheard_of=1>(f32[2]{-2, 3})", "f32[2]{4, 9}");
}

TEST_CASE("Glow: arithmetic") {
  check_run("ReplaceNaN<value=7.0>(f32[2]{nan, 1})", "f32[2]{7, 1}");
  check_run("CmpLTE(f32[2, 1]{1, 2}, f32[2]{1, 0})", "bool[2, 2]{1, 0, 0, 0}");
  check_run("BatchedAdd(f32[2, 2]{0..}, f32[2]{10, 20})", "f32[2, 2]{10, 21, 12, 23}");
  check_run("BatchBoxCox(f32[2, 2]{0, 1, -5, -5}, f32[2]{0, 2}, f32[2]{1, 2})",
            "f32[2, 2]{0, 4, -13.815511, -0.5}");
  check_run("DotProduct(f32[2, 2]{1..}, f32[2, 2]{1..})", "f32[2]{5, 25}");
  check_run("DotProduct(f32[2]{1, 2}, f32[2]{3, 4})", "f32[2]{3, 8}");
  check_types("BatchMatMul<trans_a=1, trans_b=1>(f32[b, k, m], f32[n, k])", "f32[b, m, n]");
  check_run("BatchMatMul<trans_a=1>(f32[1, 2, 1]{1, 2}, f32[2, 2]{1..})", "f32[1, 1, 2]{7, 10}");
  check_types("FullyConnected<axis=2>(f32[b, s, 2, 3], f32[6, 5], f32[5])", "f32[b * s, 5]");
  check_run("FullyConnected(f16[1, 1, 2]{1, 2}, f16[2, 1]{3, 4}, f32[1]{5})", "f16[1, 1]{16}");
  check_run("FCTransposed<axis_w=2>(f32[1, 2]{1, 2}, f32[1, 2, 1]{3, 4}, f32[1]{5})", "f32[1, 1]{16}");
  check_error("BatchedAdd(f32[2, 3], f32[1])", "expected the shape [3]");
  check_error("DotProduct(f32[1, 1, 1], f32[1, 1, 1])", "expected rank 1 or 2");
  check_error("FullyConnected(f32[2, 3], f32[4, 5], f32[5])", "inner sizes are 3 and 4");
}

TEST_CASE("Glow: making, picking and placing elements") {
  check_run("Regression(Alias(f32[2]{1, 2}), f32[2]{0})", "f32[2]{1, 2}");
  check_run("Flip<axis=-1>(i32[2, 2]{0..})", "i32[2, 2]{1, 0, 3, 2}");
  check_run("Flip(f32[0]{})", "f32[0]{}");
  check_types("ExpandDims<dims=[2, 0, 2]>(f32[n])", "f32[1, n, 1]");
  check_run("Select<shape=[2]>(bool[2]{1, 0}, f32[2]{1}, f32[2]{2})", "f32[2]{1, 2}");
  check_run("Splat()", "f32[1]{0}");
  check_run("Splat<value=i32[2]{7, 8}>(i64[2]{1, 3})", "i32[1, 3]{7}");
  check_run("BatchGather(i32[2, 2]{0..}, f32[1]{1})", "i32[2, 1]{1, 3}");
  check_run("Embedding<padIdx=5>(f32[2, 2]{1..}, i32[1, 2]{1, 5})", "f32[1, 2, 2]{3, 4, 0, 0}");
  check_run("InsertTensor<start=[1, 1], count=2, axis=1>(i32[2, 4]{9}, i32[1, 1]{5})",
            "i32[2, 4]{9, 9, 9, 9, 9, 5, 5, 9}");
  check_run("ScatterData<cumulative=1>(f32[2]{1}, i32[2, 1]{1, 1}, f32[2]{2, 3})", "f32[2]{1, 6}");
  check_run("ScatterAssign(f32[2]{1}, i64[2, 1]{1, 1}, f32[2]{2, 3})", "f32[2]{1, 3}");
  check_run("SparseToDense(i32[3]{2, 0, 2}, f32[3, 1]{1..}, f32[4]{0})", "f32[4, 1]{2, 0, 4, 0}");
  check_error("ExpandDims<dims=[2]>(f32[3])", "does not fit f32[3]");
  check_error("Select<shape=[2]>(bool[1], f32[2], f32[2])", "expected the shape [2]");
  check_error("Embedding<sparse=1>(f32[2, 2], i32[1])", "must be 0");
  check_error("InsertTensor<start=[1], count=2>(f32[4], f32[2])", "do not fit into f32[4]");
}

TEST_CASE("Glow: segment sums") {
  check_types("SparseLengthsSum(f32[r, 2, d], i64[n], i32[s])", "f32[s, 2, d]");
  check_run("LengthsSum(i32[3]{1..}, i32[3]{2, 0, 1})", "i32[3]{3, 0, 3}");
  check_run("SparseLengthsSum(f16[2, 1]{1, 2}, i32[3]{1, 1, 9}, i32[1]{2})", "f16[1, 1]{4}");
  check_run("SparseLengthsWeightedSum(f32[2, 2]{1..}, f32[2]{2, 10}, i64[2]{1, 0}, i32[1]{2})",
            "f32[1, 2]{16, 28}");
  check_run("EmbeddingBag(f32[2]{1, 2}, f32[3]{1, 10, 100}, i64[3]{0, 1, 0}, i64[3]{0, 1, 1})",
            "f32[3]{1, 0, 120}");
  check_run(
      "RowwiseQuantizedSparseLengthsWeightedSum(u8[2, 1]{3, 4}, f32[2]{1, 2}, f32[2]{0, -1}, f32[2]{1, 10}, "
      "i32[2]{0, 1}, i32[1]{2})",
      "f32[1, 1]{73}");
  check_error("LengthsSum(f32[3]{1}, i32[1]{2})", "add up to 2, expected 3");
  check_error("SparseLengthsSum(f32[2]{1}, i32[1]{2}, i32[1]{1})", "index 2 is out of range for 2 rows");
  check_error("SparseLengthsSum(f32[2]{1}, i32[1]{0}, i32[1]{-1})", "length -1");
  check_error("EmbeddingBag(f32[1]{1}, f32[1]{1}, i32[1]{0}, i32[1]{1})", "do not rise from 0");
}

// These rows end in a scale of 2 and an offset of 1.
TEST_CASE("Glow: fused rows") {
  check_run(
      R"(FusedRowwiseQuantizedSparseLengthsWeightedSum(u8[1, 9]{3, 0, 0, 0, 64, 0, 0, 128, 63} "ui8fused", f32[1]{10}, i32[1]{0}, i32[2]{0, 1}))",
      "f32[2, 1]{0, 70}");
  check_run(
      R"(FusedRowwiseQuantizedSparseLengthsSum(u8[1, 5]{33, 0, 64, 0, 60} "ui4fusedfp16", i32[1]{0}, i32[1]{1}))",
      "f16[1, 2]{3, 5}");
  check_run(
      R"(FusedRowwiseQuantizedSparseLengthsSum(ConvertTo<shape=u8[1, 10]>(u8[1, 5]{33, 0, 64, 0, 60} "ui4fusedfp16"), i32[1]{0}, i32[1]{1}))",
      "f32[1, 2]{3, 5}");
  check_error("FusedRowwiseQuantizedSparseLengthsSum(u8[1, 9], i32[1], i32[1])",
              "is ui8, expected a fused kind");
  check_error(R"(FusedRowwiseQuantizedSparseLengthsSum(u8[1, 7] "ui8fused", i32[1], i32[1]))", "no room");
}

TEST_CASE("Glow: other ops on segments") {
  check_run("LengthsToRanges(i32[3]{2, 0, 3})", "i32[3, 2]{0, 2, 2, 0, 2, 3}");
  check_run("LengthsRangeFill<size=6>(i32[2]{2, 3})", "i32[6]{0, 1, 0, 1, 2, 0}");
  check_run("GatherRanges<maxOutputSize=4>(f32[4]{1..}, i64[2, 1, 2]{2, 2, 0, 1})*2",
            "f32[4]{3, 4, 1, 0}; i64[2]{2, 1}");
  check_run("BatchOneHot(f32[2, 2]{1, 5, 2, 6}, i32[2]{2, 1}, f32[3]{2, 1, 5})", "f32[2, 3]{0, 1, 1, 1, 0, 0}");
  check_run("SparseToDenseMask<mask=[7, 3]>(i64[4]{3, 3, 9, 7}, f32[4]{1..}, f32[]{-1}, i32[2]{3, 1})",
            "f32[2, 2]{-1, 2, 4, -1}");
  check_run("SparseToDenseMask<mask=[7]>(i64[0]{}, f32[0, 2]{}, f32[2]{5, 6})", "f32[1, 2]{5, 6}");
  check_error("LengthsRangeFill<size=2>(i32[1]{3})", "does not fit into 2");
  check_error("GatherRanges<maxOutputSize=4>(f32[2]{1}, i32[1, 1, 2]{1, 2})", "does not fit into f32[2]");
  check_error("BatchOneHot(f32[1, 1]{1}, i32[1]{1}, f32[2]{1})", "add up to 1, expected 2");
  check_error("SparseToDenseMask<mask=[1, 1]>(i64[1], f32[1], f32[])", "holds 1 twice");
}

TEST_CASE("Glow: audio and boxes") {
  check_types("AudioSpectrogram<window_size=400, stride=160>(f32[1, 16000])", "f32[98, 257]");
  // The window is 0, 0.75, 0.75 and a zero of padding.
  check_run("AudioSpectrogram<window_size=3, stride=2>(f32[5]{9, 4, 4, 8, 0})",
            "f32[2, 3]{36, 18, 0, 36, 36, 36}");
  check_run("AudioSpectrogram<window_size=2, stride=1, magnitude_squared=0>(f32[2]{5, -3})", "f32[1, 2]{3, 3}");
  // Only the bin at 2000 Hz is in the band, with a weight of 0.5649.
  check_run(
      "MFCC<sample_rate=8000.0, lower_frequency_limit=600.0, upper_frequency_limit=2900.0, "
      "filterbank_channel_count=1, dct_coefficient_count=1>(f32[2, 5]{1, 1, 9, 1, 1, 0, 0, 0, 0, 0})",
      "f32[2, 1]{0.7459423, -123.51253}");
  check_run(
      "NonMaxSuppressionV4<pad_to_max_output_size=1>(f32[3, 4]{0, 0, 1, 1, 1, 1, 0, 0, 5, 5, 6, 6}, "
      "f32[3]{0.9, 0.8, 0.5})*2",
      "i64[3]{0, 2, 2}; i64[3]{2}");
  check_run(
      "NonMaxSuppressionV4<pad_to_max_output_size=1>(f32[2, 4]{0, 0, 1, 1, 5, 5, 6, 6}, f32[2]{0.1, 0.8}, "
      "i32[]{3}, f32[]{0.5}, f32[]{0.2})*2",
      "i64[3]{1, 0, 0}; i64[3]{1}");
  check_run("NonMaxSuppressionV4<pad_to_max_output_size=1>(f32[0, 4]{}, f32[0]{}, i64[1]{2})*2",
            "i64[2]{0}; i64[2]{0}");
  check_error("AudioSpectrogram<window_size=-5, stride=1>(f32[...])", "window_size is -5");
  check_error("AudioSpectrogram<window_size=8, stride=1>(f32[7])", "do not fill a window of 8");
  check_error(
      "MFCC<sample_rate=8000.0, lower_frequency_limit=20.0, upper_frequency_limit=4000.0, "
      "filterbank_channel_count=1, dct_coefficient_count=1>(f32[1, 5])",
      "expected a band");
  check_error("NonMaxSuppressionV4<pad_to_max_output_size=0>(f32[1, 4], f32[1])", "must be 1");
}

}  // namespace opkit::test
