// A rule is not called for an input of unknown rank, so a decomposition must not rely on what it checks.
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("a decomposition refuses parameters of unknown rank that it would have to line up") {
  for (const char* model : {
           "BatchNormalization<training_mode=1>(f32[2, 3, 3], f32[3], f32[...], f32[3], f32[3])*3",
           "RMSNormalization<axis=99>(f32[2, 3], f32[...])",
           "ConvInteger(u8[1, 1, 2], u8[2, 1, 2], _, u8[...])",
           "MatMulInteger(u8[2, 2], u8[2, 2], u8[...])",
       }) {
    check_error(model, "is not known");
  }
}

TEST_CASE("the element type of a result does not wait for a rank") {
  check_types("Bernoulli(f32[...])", "f32[...]");
}

}  // namespace opkit::test
