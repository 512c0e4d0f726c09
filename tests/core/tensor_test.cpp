#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <string>

#include "opkit/core/data.hpp"
#include "opkit/core/elements.hpp"

namespace opkit::test::tensors {

using namespace dtypes;

namespace rival {

/// Its namespace has a `format` that fits as well as opkit's, as `std` has once <format> is included.
struct Argument {
  friend std::string to_string(Argument) { return "text"; }
};

template <class... Args>
std::string format(const std::string& pattern, Args&&... arguments);

}  // namespace rival

TEST_CASE("format is not ambiguous with one in the namespace of an argument") {
  CHECK(format("some {}", rival::Argument{}) == "some text");
}

TEST_CASE("messages show numbers, lists and tensors") {
  CHECK(format("{} {} {} {}", 1.5F, -3, true, Ints{1, 2}) == "1.5 -3 true [1, 2]");
  CHECK(format("{} and {}", "{}", Tensor::vector<float>({1, 2})) == "{} and f32[2]");
  CHECK(invalid("too {}", "big").within("node 1").message() == "node 1: too big");
  CHECK(unsupported("no").within("node 1").is(ErrorCode::unsupported));
}

TEST_CASE("impossible shapes are refused") {
  CHECK(checked_element_count({2, 0, 3}) == 0);
  CHECK(!checked_element_count({2, -1}));
  CHECK(!checked_element_count({INT64_MAX, 0, INT64_MAX}));
  CHECK(Tensor::allocate(f32, {std::int64_t{1} << 40, std::int64_t{1} << 40}).status().is(ErrorCode::limit));
}

TEST_CASE("a copy owns the characters of its strings") {
  std::string text = "longer than a short string's room";
  const Tensor copy = Tensor::vector<std::string_view>({text, ""});
  text.assign(text.size(), 'x');
  CHECK(copy.at<std::string_view>(0) == "longer than a short string's room");
}

TEST_CASE("unaligned and borrowed tensors are copied on request, and others shared") {
  alignas(4) const std::array<std::uint8_t, 5> bytes{9, 1, 2, 0, 0};
  const Tensor borrowed(TensorView(i32, {1}, &bytes[1]));
  CHECK(!borrowed.is_aligned());
  const Tensor aligned = *borrowed.aligned();
  CHECK(*aligned.as<std::int32_t>() == 0x201);
  CHECK(Data(borrowed).owned()->tensor().data != borrowed.data);
  CHECK(Data::sequence({aligned}).owned()->items()[0].tensor().data == aligned.data);
}

TEST_CASE("packed integers lie lowest bits first") {
  const std::uint8_t byte = 0b1110'0111;
  CHECK(read_integer(TensorView(i4, {2}, &byte), 0) == 7);
  CHECK(read_integer(TensorView(i4, {2}, &byte), 1) == -2);
  CHECK(read_integer(TensorView(u2, {4}, &byte), 2) == 2);
  CHECK(read_integer(TensorView(i2, {4}, &byte), 3) == -1);
}

TEST_CASE("small floats have the ranges of their specifications") {
  struct Range {
    DType dtype;
    double smallest;
    double largest;
  };
  for (const Range range :
       {Range{f16, 0x1p-24, 65504}, Range{bf16, 0x1p-133, 0x1.fep127}, Range{f8e4m3fn, 0x1p-9, 448},
        Range{f8e4m3fnuz, 0x1p-10, 240}, Range{f8e5m2, 0x1p-16, 57344}, Range{f8e5m2fnuz, 0x1p-17, 57344},
        Range{f4e2m1, 0.5, 6}}) {
    const Minifloat minifloat = Minifloat::of(range.dtype);
    CHECK(minifloat.decode(1) == range.smallest);
    CHECK(minifloat.decode(minifloat.encode(-1e300, true)) == -range.largest);
    CHECK((range.dtype == f4e2m1 || !std::isfinite(minifloat.decode(minifloat.encode(1e300)))));
    CHECK((range.dtype == f4e2m1 || std::isnan(minifloat.decode(minifloat.encode(NAN)))));

    // Every number keeps its code, and halfway to the next one goes to the even code.
    for (std::uint32_t code = 0; minifloat.decode(code) < range.largest; ++code) {
      REQUIRE(minifloat.encode(minifloat.decode(code)) == code);
      REQUIRE(minifloat.encode((minifloat.decode(code) + minifloat.decode(code + 1)) / 2) == code + code % 2);
    }
  }
}

}  // namespace opkit::test::tensors
