#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("BatchNormalization") {
  check_run(
      "BatchNormalization(f32[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f32[2]{2, 3}, f32[2]{1, -1}, f32[2]{1, -1}, "
      "f32[2]{2, 3})",
      "f32[2, 2, 2]{1, 3.82842, 4.196144, 14.58843, -0.41421, -6.07105, 9.392288, 9.392288}");
  check_run(
      "BatchNormalization(f64[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f64[2]{2, 3}, f64[2]{1, -1}, f64[2]{1, -1}, "
      "f64[2]{2, 3})",
      "f64[2, 2, 2]{1, 3.82842, 4.196144, 14.58843, -0.41421, -6.07105, 9.392288, 9.392288}");
  check_run(
      "BatchNormalization<training_mode=1>(f32[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f32[2]{2, 3}, f32[2]{1, -1}, "
      "f32[2]{1, -1}, f32[2]{2, 3})*3",
      "f32[2, 2, 2]{1.784464, 3.353392, -5.242636, 3.242636, 1, -2.137856, -1, -1}; f32[2]{0.9, -0.4}; "
      "f32[2]{2.45, 3.15}");
  check_run(
      "BatchNormalization@7<spatial=0, epsilon=0.0>(f32[1, 1, 2]{3, 5}, f32[1, 2]{1, 2}, f32[1, 2]{0}, f32[1, "
      "2]{1}, f32[1, 2]{4})",
      "f32[1, 1, 2]{1, 4}");
  check_run("BatchNormalization<epsilon=0.0>(f16[2]{3, 5}, f32[1]{2}, f32[1]{0}, f64[1]{1}, f64[1]{4})",
            "f16[2]{2, 4}");
  check_types("BatchNormalization@9(f32[n, 2, h], f32[2], f32[2], f32[2], f32[2])*5",
              "f32[n, 2, h]; f32[2]; f32[2]; f32[2]; f32[2]");
  check_error("BatchNormalization(f32[n, 3], f32[3], f32[2], f32[3], f32[3])",
              "input 2 is f32[2], expected the shape [3]");
  check_error("BatchNormalization(f32[n, 3], f32[3], f32[3], f32[3], f32[3])*3", "needs training_mode");
}

TEST_CASE("InstanceNormalization") {
  check_run("InstanceNormalization(f32[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f32[2]{2, 3}, f32[2]{1, -1})",
            "f32[2, 2, 2]{-0.99999, 2.99999, -3.999998, 1.999998, 2.999998, -0.9999975, -1, -1}");
  check_run("InstanceNormalization(f64[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f64[2]{2, 3}, f64[2]{1, -1})",
            "f64[2, 2, 2]{-0.99999, 2.99999, -3.999998, 1.999998, 2.999998, -0.9999975, -1, -1}");
  check_error("InstanceNormalization(f32[2, 3], f32[3], f32[3])", "expected rank 3 or more");
}

TEST_CASE("GroupNormalization") {
  check_run("GroupNormalization<num_groups=2>(f32[1, 4, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f32[4]{0..}, f32[4]{1})",
            "f32[1, 4, 2]{1, 1, 0.4429144, 2.671257, 0.2052809, -1.91397, 3.781517, 3.781517}");
  check_run(
      "GroupNormalization@18<num_groups=2>(f32[1, 4, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f32[2]{2, 3}, f32[2]{1, -1})",
      "f32[1, 4, 2]{-0.8569521, 0.6286096, -0.1141713, 4.342514, -2.192079, -5.370955, 1.781517, 1.781517}");
  check_run("GroupNormalization<num_groups=2>(f32[0, 4, 2]{}, f32[4]{1}, f32[4]{1})", "f32[0, 4, 2]{}");
  check_types("GroupNormalization@18<num_groups=2>(f32[n, 4, h, w], f32[2], f32[2])", "f32[n, 4, h, w]");
  check_error("GroupNormalization<num_groups=3>(f32[1, 4], f32[4], f32[4])", "4 channels do not make 3 groups");
  check_error("GroupNormalization<num_groups=0>(f32[1, 4], f32[4], f32[4])", "num_groups is 0");
  // The decomposition would broadcast this scale, since n is 3.
  check_error("GroupNormalization<num_groups=1>(f32[1, 6, 2], Slice(f32[n], i64[1]{2}, i64[1]{99}), f32[6]{0})",
              "n is 3");
}

TEST_CASE("LayerNormalization and RMSNormalization") {
  check_run("LayerNormalization(f32[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f32[2]{2, 3}, f32[2]{1, -1})",
            "f32[2, 2, 2]{-0.99999, 1.999985, -0.9999989, 1.999998, 2.999998, -3.999996, 1, -1}");
  check_run("RMSNormalization(f32[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f32[2]{2, 3})",
            "f32[2, 2, 2]{0.8944263, 4.024918, 0.6859942, 4.115965, 0, -4.242638, 2, 2.999999}");
  check_run("LayerNormalization(f64[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f64[2]{2, 3}, f64[2]{1, -1})",
            "f64[2, 2, 2]{-0.99999, 1.999985, -0.9999989, 1.999998, 2.999998, -3.999996, 1, -1}");
  check_run("RMSNormalization(f64[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f64[2]{2, 3})",
            "f64[2, 2, 2]{0.8944263, 4.024918, 0.6859942, 4.115965, 0, -4.242638, 2, 2.999999}");
  check_run("LayerNormalization<axis=1>(f32[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5}, f32[2]{2, 3})*3",
            "f32[2, 2, 2]{-1.856952, -0.5570856, -1.114171, 5.013771, -0.7947191, -4.370955, 1.854345, "
            "2.781517}; f32[2, 1, 1]{3.5, 1.5}; f32[2, 1, 1]{0.3713904, 0.2649064}");
  check_run("LayerNormalization<epsilon=0.0>(f32[2]{100000, 100001}, f32[2]{1})", "f32[2]{-1, 1}");
  check_types("LayerNormalization(f16[a, b, 8], f16[8])*3", "f16[a, b, 8]; f32[a, b, 1]; f32[a, b, 1]");
  check_run("LayerNormalization@12<epsilon=3.0, unheard_of=1>(f32[2]{0, 2}, f32[2]{1})", "f32[2]{-0.5, 0.5}");
  check_error("LayerNormalization(f32[2, 8], f32[4])", "does not broadcast");
  check_error("RMSNormalization<axis=2>(f32[2, 8], f32[8])", "axis 2 is out of range");
}

TEST_CASE("normalisations of an input of unknown rank") {
  // Squeeze hides the rank, since n might be 1.
  check_same("LayerNormalization<axis=1>(Squeeze(f32[n, 4, 2]), f32[4, 2])",
             "LayerNormalization<axis=1>(f32[n, 4, 2], f32[4, 2])");
  check_same("RMSNormalization<axis=-2>(Squeeze(f32[n, 4, 2]), f32[4, 2])",
             "RMSNormalization<axis=-2>(f32[n, 4, 2], f32[4, 2])");
  check_same("GroupNormalization<num_groups=2>(Squeeze(f32[n, 4, 2, 3]), f32[4], f32[4])",
             "GroupNormalization<num_groups=2>(f32[n, 4, 2, 3], f32[4], f32[4])");
}

TEST_CASE("MeanVarianceNormalization, LpNormalization and LRN") {
  check_run("MeanVarianceNormalization<axes=[0, 2]>(f32[2, 2, 2]{1, 3, 2, 8, 0, -4, 5, 5})",
            "f32[2, 2, 2]{0.3922323, 1.176697, -1.414214, 1.414214, 0, -1.568929, 0, 0}");
  check_error("MeanVarianceNormalization(f32[2, 3])", "axis 2 is out of range");
  check_run("LpNormalization(f32[2, 2]{3, -4, 0, 0})", "f32[2, 2]{0.6, -0.8, 0, 0}");
  check_run("LpNormalization<p=1, axis=0>(f32[2]{3, -1})", "f32[2]{0.75, -0.25}");
  check_error("LpNormalization<p=3>(f32[2])", "attribute p is 3");
  check_run("LRN<size=2, alpha=2.0, beta=1.0>(f32[1, 3, 1]{1, 2, 3})",
            "f32[1, 3, 1]{0.1666667, 0.1428571, 0.3}");
  check_error("LRN<size=0>(f32[1, 3, 1])", "attribute size is 0");
}

}  // namespace opkit::test
