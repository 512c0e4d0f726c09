// Expected values are those of ONNX Runtime or of ONNX's reference evaluator, or follow from the specification.
#include <string>

#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("The shapes of recurrent layers") {
  check_types(R"(LSTM<direction="bidirectional">(f32[seq, n, 3], f32[2, 16, 3], f32[2, 16, 4])*3)",
              "f32[seq, 2, n, 4]; f32[2, n, 4]; f32[2, n, 4]");
  check_types("GRU<layout=1, hidden_size=2>(f32[n, seq, 3], f32[1, 6, 3], f32[1, 6, 2])*2",
              "f32[n, seq, 1, 2]; f32[n, 1, 2]");
  check_types("RNN@1<output_sequence=1>(f32[5, 1, 3], f32[1, 2, 3], f32[1, 2, 2])", "f32[5, 1, 1, 2]");
  check_error("RNN<hidden_size=3>(f32[5, 1, 3], f32[1, 2, 3], f32[1, 2, 2])", "expected the shape [1, 3, 3]");
  check_error("RNN(f32[5, 1, 3], f32[1, 2, 3], f32[1, 2, 2], f32[1, 2])", "expected the shape [1, 4]");
  check_error("RNN<layout=2>(f32[5, 1, 3], f32[1, 2, 3], f32[1, 2, 2])", "attribute layout is 2");
  check_error("RNN<clip=-1.0>(f32[5, 1, 3], f32[1, 2, 3], f32[1, 2, 2])", "expected a positive number");
  check_error(R"(RNN<activations=["Gelu"]>(f32[5, 1, 3], f32[1, 2, 3], f32[1, 2, 2]))", "unknown function");
  check_error(R"(GRU<activations=["Tanh"]>(f32[5, 1, 3], f32[1, 3, 3], f32[1, 3, 1]))",
              "has 1 entries, expected 2");
  check_error("RNN(f32[1, 1, 1]{1}, f32[1, 1, 1]{1}, f32[1, 1, 1]{1}, _, i32[1]{2})",
              "the length 2, expected 0 to 1");
}

TEST_CASE("RNN") {
  const std::string layer =
      "f32[2, 2, 1]{0.6, -0.9, -0.5, -0.1}, f32[2, 1, 1]{-0.8, -0.8}, f32[2, 1, 1]{0.8, -0.3}, f32[2, 2]{0.8, "
      "0.4, -0.1, -0.9}";
  check_run(R"(RNN<hidden_size=1, direction="bidirectional">()" + layer +
                ", i32[2]{1, 2}, f32[2, 2, 1]{-0.2, -0.8, 0.3, -0.9})*2",
            "f32[2, 2, 2, 1]{0.507977, 0.856485, -0.917026, -0.108075, 0, 0.961484, 0, -0.57167}; f32[2, 2, "
            "1]{0.507977, 0.961484, -0.917026, -0.108075}");
  check_run(R"(RNN<hidden_size=1, direction="bidirectional", activations=["Relu", "Softsign"], clip=0.5>()" +
                layer + ")",
            "f32[2, 2, 2, 1]{0.5, 0.5, -0.333333, -0.152542, 0.5, 0.5, -0.333333, -0.333333}");
  // An empty sequence ends in zeros.
  check_run("RNN(f32[1, 1, 1]{1}, f32[1, 1, 1]{1}, f32[1, 1, 1]{1}, _, i32[1]{0}, f32[1, 1, 1]{1})*2",
            "f32[1, 1, 1, 1]{0}; f32[1, 1, 1]{0}");
}

TEST_CASE("GRU") {
  const std::string layer =
      "f32[2, 1, 1]{-0.6, -0.3}, f32[1, 6, 1]{0.5, 0.3, -0.8, -0.5, 0.4, -0.6}, f32[1, 6, 2]{-0.5, -0.6, 0.8, "
      "0.4, -0.9, 0.5, -0.4, 0.1, 0.7, -0.7, -0.7, 0.3}, f32[1, 12]{-0.5, 0.9, 0.5, 0, 0.7, 0.1, 0.4, 0.8, 0, "
      "-0.5, 0.5, 0.9}";
  check_run("GRU<hidden_size=2>(" + layer + ")*2",
            "f32[2, 1, 1, 2]{0.445589, 0.157279, 0.698321, 0.227937}; f32[1, 1, 2]{0.698321, 0.227937}");
  check_run(R"(GRU<hidden_size=2, linear_before_reset=1, direction="reverse">()" + layer +
                ", _, f32[1, 1, 2]{-0.1, -0.9})",
            "f32[2, 1, 1, 2]{0.57638, -0.359968, 0.289419, -0.566352}");
  check_run(
      "GRU<hidden_size=2, activations=[\"HardSigmoid\", \"Elu\"], activation_alpha=[0.3, 0.7], "
      "activation_beta=[0.4]>(" +
          layer + ")",
      "f32[2, 1, 1, 2]{0.6912, 0.19584, 1.16636, 0.19584}");
  check_run(
      "GRU<hidden_size=2, activations=[\"softplus\", \"ScaledTanh\"], activation_alpha=[2.0], "
      "activation_beta=[0.5]>(" +
          layer + ")",
      "f32[2, 1, 1, 2]{0.434628, -0.849179, 0.6796, -2.18176}");
  check_run(
      "GRU<hidden_size=1, layout=1>(f64[2, 2, 1]{0.3, 0.2, 0.9, -0.3}, f64[1, 3, 1]{0, 0.2, -0.2}, f64[1, 3, "
      "1]{-0.6, 0.6, -0.1})*2",
      "f64[2, 2, 1, 1]{-0.0299641, -0.034177, -0.0890404, -0.0145094}; f64[2, 1, 1]{-0.034177, -0.0145094}");
}

TEST_CASE("LSTM") {
  const std::string layer =
      "f32[2, 2, 1]{-0.1, -0.3, -0.8, -0.3}, f32[1, 4, 1]{-0.9, -0.6, 0.5, -0.9}, f32[1, 4, 1]{0, 0.1, -0.6, "
      "0.9}, f32[1, 8]{0.5, 0.8, 0.9, -0.4, 0.6, 0, -0.6, -0.9}";
  check_run("LSTM<hidden_size=1>(" + layer +
                ", _, f32[1, 2, 1]{-0.8, -0.2}, f32[1, 2, 1]{-0.1, -0.2}, f32[1, 3]{0.7, 0.6, 0.7})*3",
            "f32[2, 1, 2, 1]{-0.378907, -0.397954, -0.473911, -0.440362}; f32[1, 2, 1]{-0.473911, -0.440362}; "
            "f32[1, 2, 1]{-0.878709, -0.96781}");
  check_run(R"(LSTM<hidden_size=1, direction="reverse">()" + layer + ", i32[2]{2, 1})*3",
            "f32[2, 1, 2, 1]{-0.520711, -0.399259, -0.329979, 0}; f32[1, 2, 1]{-0.520711, -0.399259}; f32[1, "
            "2, 1]{-0.969419, -0.617099}");
  check_run("LSTM<hidden_size=1, input_forget=1, clip=0.3>(" + layer + ")",
            "f32[2, 1, 2, 1]{-0.0952412, -0.0952412, -0.134495, -0.134495}");
  check_run(
      "LSTM<hidden_size=1, activations=[\"Sigmoid\", \"LeakyRelu\", \"Affine\"], activation_alpha=[0.1, 2.0], "
      "activation_beta=[1.0]>(" +
          layer + ")",
      "f32[2, 1, 2, 1]{0.572281, 0.607673, 0.725727, 0.627858}");
  check_run(
      R"(LSTM<hidden_size=1, activations=["Sigmoid", "ThresholdedRelu", "Tanh"], activation_alpha=[0.1]>()" +
          layer + ")",
      "f32[2, 1, 2, 1]{0, 0, 0, 0}");
}

}  // namespace opkit::test
