// The bindings of the SIMD kernels, against the reference kernels.
#include <string>

#include "opkit/core/text.hpp"
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("elementwise float ops run on SIMD kernels") {
  for (const char* op :
       {"Relu", "LeakyRelu<alpha=0.3>", "Elu<alpha=0.7>", "Sigmoid", "Tanh", "HardSigmoid<alpha=0.9>",
        "HardSwish", "Swish", "Gelu", "Gelu<approximate=\"tanh\">"}) {
    check_tuned(format("{}(f32[n, 7])", op), "activation.simd");
  }
  check_run("Clip(f32[2]{-inf, inf})", "f32[2]{-3.4028235e38, 3.4028235e38}");
  check_tuned("Clip(f32[21], !f32[]{-0.5}, !f32[]{0.25})", "activation.simd");
  check_tuned("Clip(f32[21], _, !f32[]{0.25})", "activation.simd");
  check_tuned("Clip(f32[21], !f32[]{0.5}, !f32[]{0.25})", "activation.simd");
  check_tuned("Clip(f32[21], f32[])");
  check_tuned("Swish<alpha=2.0>(f32[21])", "activation.simd");
  for (const char* op : {"Exp", "Log", "Erf", "Sqrt", "Reciprocal", "Neg", "Sin", "Cos", "Atan", "Softplus",
                         "Round", "Floor", "Ceil"}) {
    check_tuned(format("{}(Softmax(f32[n, 7]))", op), "softmax.simd; math.simd");
    check_tuned(format("{}(Abs(f32[n, 7]))", op), "elementwise_chain.simd");
  }
  for (const char* op : {"Add", "Sub", "Mul", "Div", "Min", "Max", "Sum", "PRelu"}) {
    check_tuned(format("{}(f32[n, 3, 39], f32[3, 1])", op), "binary.simd");
  }
  check_tuned("Pow(f32[n, 7], !f32[]{2})", "power.simd");
  check_tuned("Pow(f32[n, 7], !i64[1]{3})", "power.simd");
  check_tuned("Cast<to=f32>(Cast<to=f16>(f32[n, 70]))", "cast.simd; cast.simd");
  check_tuned("Max(f32[5], f32[5], f32[1])");
}

TEST_CASE("ops along axes run on SIMD kernels") {
  for (const char* op : {"Softmax", "Softmax<axis=0>", "LogSoftmax<axis=-2>"}) {
    check_tuned(format("{}(f32[n, 5, 19])", op), "softmax.simd");
    check_tuned(format("{}(f32[43, 3, 2])", op), "softmax.simd");
  }
  for (const char* op : {"ReduceSum", "ReduceMean<keepdims=0>", "ReduceMin", "ReduceMax"}) {
    for (const char* axes : {"_", "!i64[1]{0}", "!i64[2]{-1, 1}"}) {
      check_tuned(format("{}(f32[n, 5, 19], {})", op, axes), "reduce.simd");
    }
    check_tuned(format("{}(f32[129, 3], {})", op, "!i64[1]{1}"), "reduce.simd");
    check_tuned(format("{}(f32[2, 0, 3], {})", op, "!i64[1]{1}"), "reduce.simd");
    check_tuned(format("{}(f32[2, 4, 3], {})", op, "!i64[2]{0, 2}"), "reduce.simd");
    check_tuned(format("{}(f32[n, 2, 3, 4, 5, 9], {})", op, "!i64[4]{5, 0, 2, 3}"), "reduce.simd");
    check_tuned(format("{}(f32[2, 4, 0], {})", op, "!i64[2]{0, 2}"), "reduce.simd");
    check_tuned(format("{}(f32[0, 4, 2], {})", op, "!i64[2]{0, 2}"), "reduce.simd");
  }
  for (const char* op : {"ArgMax<axis=1>", "ArgMin<axis=-1, keepdims=0>"})
    check_tuned(format("{}(f32[n, 5, 19])", op), "extreme.simd");
  check_tuned("ArgMax<select_last_index=1>(f32[5, 19])", "extreme");
  check_tuned("GlobalAveragePool(f32[n, 5, 3, 7])", "global_pool.simd");
  check_tuned("GlobalMaxPool(f32[n, 5, 19])", "global_pool.simd");
  check_tuned("Transpose<perm=[1, 0, 2]>(f32[n, 5, 2])", "move");
  check_tuned("Transpose(f32[n, 5, 19])", "transpose.simd");
  check_tuned("Transpose<perm=[1, 0, 2]>(f32[n, 5, 19])", "transpose.simd");
}

TEST_CASE("normalizations run on SIMD kernels unless their parameters broadcast") {
  check_tuned("LayerNormalization(f32[n, 19], f32[19], f32[1, 19])", "layer_norm.simd");
  check_tuned("LayerNormalization<axis=1, epsilon=0.5>(f32[n, 2, 9], f32[2, 9])", "layer_norm.simd");
  check_tuned("RMSNormalization(f32[n, 19], f32[19])", "layer_norm.simd");
  check_tuned("LayerNormalization(f32[3, 19], f32[1], f32[3, 19])");
  check_tuned("LayerNormalization<axis=1>(f32[2, 3, 19], f32[19])");
  check_tuned("LayerNormalization(f32[3, 19], f32[19])*3");
  check_tuned("BatchNormalization(f32[n, 2, 19], f32[2], f32[2], f32[2], !f32[2]{0.5, 3})", "batch_norm.simd");
  check_tuned("InstanceNormalization(f32[n, 4, 3, 7], f32[4], f32[4])", "group_norm.simd");
  check_tuned("GroupNormalization<num_groups=2>(f32[n, 6, 7], f32[6], f32[6])", "group_norm.simd");
}

TEST_CASE("recurrent layers with constant weights run on the SIMD kernel") {
  const auto layer = [](const char* op, int directions, int gates, const char* rest) {
    const int rows = gates * 5;
    return format("{}(f32[4, 4, 3], !f32[{}, {}, 3]{}, !f32[{}, {}, 5]{}{}", op, directions, rows, "{random}",
                  directions, rows, "{random}", rest);
  };
  check_tuned(layer("LSTM", 1, 4, ")*3"), "recurrent.simd");
  check_tuned(layer("LSTM<direction=\"bidirectional\">", 2, 4,
                    ", !f32[2, 40]{random}, i32[4]{4, 0, 1, 3}, f32[2, 4, 5], f32[2, 4, 5])*3"),
              "recurrent.simd");
  check_tuned(
      layer("GRU<direction=\"bidirectional\", layout=1>", 2, 3, ", !f32[2, 30]{random}, _, f32[4, 2, 5])*2"),
      "recurrent.simd");
  check_tuned(layer("GRU<direction=\"reverse\", linear_before_reset=1>", 1, 3, ", !f32[1, 30]{random})*2"),
              "recurrent.simd");
  check_tuned(layer("RNN<activations=[\"HardSigmoid\"]>", 1, 1, ")*2"), "recurrent.simd");
  check_tuned(layer("LSTM<clip=0.5>", 1, 4, ")"), "recurrent");
  check_tuned("RNN(f32[0, 2, 3], !f32[1, 5, 3]{random}, !f32[1, 5, 5]{random}, _, _, f32[1, 2, 5])*2",
              "recurrent.simd");
}

}  // namespace opkit::test
