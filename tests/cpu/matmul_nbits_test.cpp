#include <string>

#include "opkit/core/text.hpp"
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("MatMulNBits with constant weights runs on the SIMD kernel") {
  for (const int bits : {2, 4, 8}) {
    for (const int rows : {1, 2, 13}) {
      for (const char* rest : {"", ", !f32[70, 3]{random}, _, f32[70]"}) {
        check_tuned(opkit::format("com.microsoft.MatMulNBits<K=37, N=70, block_size=16, bits={}>(f32[{}, 37], "
                                  "!u8[70, 3, {}]{}, !f32[70, 3]{}{})",
                                  bits, rows, 2 * bits, "{random}", "{random}", rest),
                    "matmul_nbits.simd");
      }
    }
  }
  check_tuned(
      "com.microsoft.MatMulNBits<K=96, N=5, block_size=32>(f32[n, 96], !u8[5, 3, 16]{0..}, !f32[5, 3]{random}, "
      "!u8[5, 2]{99..})",
      "matmul_nbits.simd");
}

}  // namespace opkit::test
