#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Cast between integers and booleans") {
  check_types("Cast<to=f16>(i32[n, 3])", "f16[n, 3]");
  check_run("Cast<to=i8>(i16[2]{200, -129})", "i8[2]{-56, 127}");
  check_run("Cast<to=u64>(i32[1]{-1})", "u64[1]{18446744073709551615}");
  check_run("Cast<to=bool>(i32[3]{0, 256, -1})", "bool[3]{0, 1, 1}");
  check_run("Cast<to=i4>(u8[3]{7, 8, 17})", "i4[3]{7, -8, 1}");
  check_run("Cast<to=i32>(i2[3]{-2, 1, -1})", "i32[3]{-2, 1, -1}");
  check_run("Cast<to=i64>(Cast<to=f16>(i32[300]{0..}))", "i64[300]{0..}");
}

TEST_CASE("Cast of floats") {
  check_run("Cast<to=i32>(f32[2]{2.9, -2.9})", "i32[2]{2, -2}");
  check_run("Cast<to=u64>(f64[1]{1e19})", "u64[1]{10000000000000000000}");
  check_run("Cast<to=f32>(u64[1]{10000000000000000000})", "f32[1]{1e19}");
  check_run("Cast<to=bool>(f32[3]{-0.0, 0.25, nan})", "bool[3]{0, 1, 1}");
  check_run("Cast<to=f16>(f32[2]{1e6, nan})", "f16[2]{inf, nan}");
  check_run("Cast<to=i32>(Cast<to=bf16>(f32[2]{257, 259}))", "i32[2]{256, 260}");
  check_run("Cast<to=f8e4m3fn>(f32[2]{1000, -inf})", "f8e4m3fn[2]{448, -448}");
  check_run("Cast<to=f8e4m3fn, saturate=0>(f32[1]{1000})", "f8e4m3fn[1]{nan}");
  check_run("Cast<to=f8e8m0>(f32[3]{4, 5, 7})", "f8e8m0[3]{4, 8, 8}");
  check_run(R"(Cast<to=f8e8m0, round_mode="down">(f32[3]{4, 5, 7}))", "f8e8m0[3]{4, 4, 4}");
  check_run(R"(Cast<to=f8e8m0, round_mode="nearest", saturate=0>(f32[4]{5, 6, 0, inf}))",
            "f8e8m0[4]{4, 8, nan, nan}");
}

TEST_CASE("Cast of strings") {
  check_run("Cast<to=string>(f32[4]{0.5, 314.15926, nan, -inf})",
            R"(string[4]{"0.5", "314.15927", "NaN", "-INF"})");
  check_run("Cast<to=string>(i64[1]{-9007199254740993})", R"(string[1]{"-9007199254740993"})");
  check_run(R"(Cast<to=f32>(string[4]{"1E3", "+INF", "-inf", "NaN"}))", "f32[4]{1000, inf, -inf, nan}");
  check_run(R"(Cast<to=i64>(string[2]{"9007199254740993", "100.5"}))", "i64[2]{9007199254740993, 100}");
  check_error(R"(Cast<to=f32>(string[1]{"Hello"}))", "expected a number");
}

TEST_CASE("Cast at older opsets") {
  check_types(R"(Cast@1<to="INT32">(f32[2]))", "i32[2]");
  check_error(R"(Cast@1<to="COLOUR">(f32[2]))", "names no element type");
  check_error("Cast@8<to=string>(f32[2])", "is string, expected one of");
  check_error("Cast(f32[2])", "attribute to is missing");
}

TEST_CASE("CastLike and BitCast") {
  check_run("CastLike(f32[2]{1.5, 2}, i8[0]{})", "i8[2]{1, 2}");
  check_run("BitCast<to=i32>(f32[1]{1})", "i32[1]{1065353216}");
  check_run("Not(BitCast<to=bool>(u8[2]{0, 2}))", "bool[2]{1, 0}");
  check_error("BitCast<to=i64>(f32[1])", "i64 has 64 bits, expected 32");
}

}  // namespace opkit::test
