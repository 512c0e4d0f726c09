// Expected values are those of ONNX Runtime or of ONNX's reference evaluator, or follow from the specification.
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("QuantizeLinear") {
  check_types("QuantizeLinear(f32[n, 3], f32[])", "u8[n, 3]");
  check_types("QuantizeLinear(f32[...], f32[], i8[])", "i8[...]");
  check_types("QuantizeLinear<output_dtype=i4, block_size=4>(f16[n, 9], f16[n, 3])", "i4[n, 9]");
  check_run("QuantizeLinear(f32[6]{1, 3, 5, -1, 1000, -1000}, f32[]{2}, i8[]{1})",
            "i8[6]{1, 3, 3, 1, 127, -128}");
  check_run("QuantizeLinear<axis=-2>(f32[2, 2, 2]{0..}, f32[2]{0.5, 2}, u8[2]{0, 100})",
            "u8[2, 2, 2]{0, 2, 101, 102, 8, 10, 103, 104}");
  check_run("QuantizeLinear(f32[3]{-70000, 2.5, 70000}, f32[1]{1}, i16[1]{0})", "i16[3]{-32768, 2, 32767}");
  check_run(
      "QuantizeLinear<block_size=2>(f32[2, 3]{-9, -1, 4, 9, 2, 3}, f32[2, 2]{1, 2, 1, 3}, i4[2, 2]{0, 1, 0, "
      "-1})",
      "i4[2, 3]{-8, -1, 3, 7, 2, 0}");
  check_run("QuantizeLinear<axis=0, block_size=2>(f32[3, 2]{2..}, f32[2, 2]{1, 0.5, 2, 7})",
            "u8[3, 2]{2, 6, 4, 10, 3, 1}");
  check_run("QuantizeLinear<output_dtype=u2>(f32[5]{-1, 0.5, 1.5, 3, inf}, f32[]{1})", "u2[5]{0, 0, 2, 3, 3}");
  check_run("QuantizeLinear<output_dtype=f8e4m3fn>(f32[2]{34, 1000}, f32[]{2})", "f8e4m3fn[2]{16, 448}");
  check_run("QuantizeLinear<output_dtype=f8e5m2, saturate=0>(f32[1]{1000000}, f32[]{1})", "f8e5m2[1]{inf}");
  check_run("QuantizeLinear<output_dtype=i16, precision=f16>(f32[1]{2049}, f32[]{1})", "i16[1]{2048}");
  check_run("QuantizeLinear@10(i32[2]{7, 600}, f32[]{2})", "u8[2]{4, 255}");
  check_error("QuantizeLinear(f32[2, 3], f32[2])", "expected the shape [3]");
  check_error("QuantizeLinear(f32[3], f32[3])", "axis 1 is out of range");
  check_error("QuantizeLinear(f32[2, 3], f32[3], u8[2])", "expected the shape [3]");
  check_error("QuantizeLinear<block_size=2>(f32[2, 5], f32[2, 2])", "expected the shape [2, 3]");
  check_error("QuantizeLinear<block_size=-1>(f32[2], f32[])", "attribute block_size is -1");
  check_error("QuantizeLinear<output_dtype=u8>(f32[2], f32[], i8[])", "but the zero point is i8");
  check_error("QuantizeLinear<precision=i8>(f32[2], f32[])", "attribute precision is i8");
  check_error("QuantizeLinear@19(f32[2], f32[], i4[])", "is i4, expected one of");
  check_error("QuantizeLinear@21(f16[2], f32[])", "the scale is f32, expected f16");
  check_runs("(x: f32[2], s: f32[n]) { return QuantizeLinear(x, s, u8[]{1}) }",
             {{"f32[2]{2, 4}; f32[1]{2}", "u8[2]{2, 3}"}});
}

TEST_CASE("DequantizeLinear") {
  check_types("DequantizeLinear(i8[n, 3], f16[3])", "f16[n, 3]");
  check_run("DequantizeLinear(u8[3]{0, 128, 255}, f32[]{0.5}, u8[]{128})", "f32[3]{-64, 0, 63.5}");
  check_run("DequantizeLinear<axis=0>(i32[2, 2]{-100000, 1, 2, 3}, f32[2]{0.5, 2})",
            "f32[2, 2]{-50000, 0.5, 4, 6}");
  check_run("DequantizeLinear<block_size=2>(u4[1, 3]{0, 15, 7}, f16[1, 2]{0.5, 2}, u4[1, 2]{8, 1})",
            "f16[1, 3]{-4, 3.5, 12}");
  check_run("DequantizeLinear<output_dtype=bf16>(f4e2m1[3]{-6, 0.5, 3}, f8e8m0[]{4})", "bf16[3]{-24, 2, 12}");
  check_run("DequantizeLinear(i8[0, 2]{}, f32[2]{1})", "f32[0, 2]{}");
  check_error("DequantizeLinear(i8[2], f8e8m0[])", "is f8e8m0, expected one of");
  check_error("DequantizeLinear(i8[2], f32[], u8[])", "expected i8 like the input before it");
  check_error("DequantizeLinear(i8[2], f32[], i8[2])", "expected one element");
}

TEST_CASE("DynamicQuantizeLinear") {
  check_types("DynamicQuantizeLinear(f32[n, 3])*3", "u8[n, 3]; f32[]; u8[]");
  check_run("DynamicQuantizeLinear(f32[4]{-1, 0, 0.3, 2})*3",
            "u8[4]{0, 85, 111, 255}; f32[]{0.0117647}; u8[]{85}");
  check_run("DynamicQuantizeLinear(f32[2]{1, 3})*3", "u8[2]{85, 255}; f32[]{0.0117647}; u8[]{0}");
  check_run("DynamicQuantizeLinear(f32[2]{0})*3", "u8[2]{0, 0}; f32[]{1}; u8[]{0}");
  check_run("DynamicQuantizeLinear(f32[0]{})*3", "u8[0]{}; f32[]{1}; u8[]{0}");
}

}  // namespace opkit::test
