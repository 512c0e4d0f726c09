#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("seeded numbers are NumPy's") {
  check_run("RandomUniform<shape=[4], seed=5.0>()", "f32[4]{0.2219932, 0.8707323, 0.2067192, 0.9186109}");
  check_run("RandomUniformLike<dtype=f64, low=1.0, high=3.0, seed=5.0>(i8[4]{0})",
            "f64[4]{1.443986, 2.741465, 1.413438, 2.837222}");
  check_run("RandomNormal<shape=[3], seed=7.0>()", "f32[3]{1.6905257, -0.46593737, 0.03282016}");
  check_run("Bernoulli<dtype=i32, seed=5.0>(f32[4]{0.5, 0.5, 0, 1})", "i32[4]{1, 0, 0, 1}");
}

TEST_CASE("normal numbers have their mean and variance") {
  check_run(
      "Less(Abs(Sub(ReduceMean(RandomNormal<shape=[4000], mean=3.0, scale=2.0, seed=1.0>()), f32[]{3})), "
      "f32[]{0.15})",
      "bool[1]{1}");
  check_run(
      "Less(Abs(Sub(ReduceMean(Pow(RandomNormalLike<scale=2.0, seed=2.0>(f32[4000]), f32[]{2})), f32[]{4})), "
      "f32[]{0.4})",
      "bool[1]{1}");
}

TEST_CASE("two nodes without a seed differ") {
  check_run("ReduceMin(Equal(RandomUniform<shape=[8]>(), RandomUniform<shape=[8]>()))", "bool[1]{0}");
}

TEST_CASE("the types of random tensors") {
  check_types("RandomNormalLike(f16[n, 2])", "f16[n, 2]");
  check_error("RandomNormalLike(i32[2])", "is i32, expected one of");
  check_error("RandomNormal<shape=[-1]>()", "would have the shape [-1]");
}

TEST_CASE("Multinomial") {
  check_types("Multinomial<sample_size=3>(f32[n, 5])", "i32[n, 3]");
  check_run("Multinomial<sample_size=4, seed=5.0, dtype=i64>(f32[1, 3]{7, -inf, 7})", "i64[1, 4]{0, 2, 0, 2}");
  check_error("Multinomial(f32[2, 0])", "has no classes");
}

TEST_CASE("Dropout") {
  check_run("Dropout(f32[2]{1, 2})*2", "f32[2]{1, 2}; bool[2]{1, 1}");
  check_run("Dropout(f32[2]{1, 2}, f32[]{0.9}, bool[]{0})*2", "f32[2]{1, 2}; bool[2]{1, 1}");
  check_run("Dropout<seed=5>(f32[4]{1, 2, 3, 4}, f32[]{0.5}, bool[]{1})*2",
            "f32[4]{0, 4, 0, 8}; bool[4]{0, 1, 0, 1}");
  check_types("Dropout@7<ratio=0.2>(f32[n])*2", "f32[n]; f32[n]");
  check_error("Dropout(f32[2], f32[]{1}, bool[]{1})", "the ratio is 1");
}

}  // namespace opkit::test
