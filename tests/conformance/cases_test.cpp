// Runs every case under OPKIT_TEST_DATA, and compares the results and the inferred types with its outputs.
#include "support/cases.hpp"

#include <fstream>
#include <string>

#include "support/difference.hpp"

namespace opkit::test::conformance {

namespace fs = std::filesystem;

/// opkit ships no image codec and no autodiff.
bool is_out_of_scope(const std::string& name) {
  return name.starts_with("test_image_decoder") || name.starts_with("test_gradient_of");
}

/// These expect `align_corners` to divide by the fractional length that the scale gives. The specification says
/// "the length of the resized tensor", and ONNX Runtime and ONNX's own reference code do as it says.
bool contradicts_specification(const std::string& name) {
  return name.starts_with("test_resize_downsample_scales_") && name.ends_with("_align_corners");
}

/// The specification does not fix the generator, so only types and shapes can be compared.
bool is_random(const std::string& name) {
  const bool drops =
      name.starts_with("test_training_dropout") && !name.starts_with("test_training_dropout_zero");
  return drops || name.starts_with("test_bernoulli");
}

/// ONNX's own relative tolerance, wider for 16-bit floats, unless the case states another in `tolerance.json`.
Tolerance tolerance_of(const fs::path& folder, DType dtype) {
  Tolerance tolerance{1e-3, folder.filename().string().starts_with("test_") ? 1e-5 : 1e-4, 1e-7};
  if (dtype == DType::f16) tolerance = {4e-3, 1e-3, 1e-7};
  if (dtype == DType::bf16) tolerance = {2e-2, 8e-3, 1e-7};

  std::string stated;
  std::getline(std::ifstream(folder / "tolerance.json"), stated, '}');
  const auto read = [&](std::string_view key, double& limit) {
    if (const std::size_t at = stated.find(key); at != std::string::npos)
      limit = std::stod(stated.substr(at + key.size()));
  };
  read("\"rtol\":", tolerance.relative);
  read("\"scale_atol\":", tolerance.of_largest);
  read("\"atol\":", tolerance.absolute);
  return tolerance;
}

Status compare(const fs::path& folder, const Value& output, const Data& got, const Data& want) {
  if (want.is_tensor() && !admits(output.type, want.tensor().shape)) {
    return invalid("analysis gives {}, expected {}", output.type, want.tensor());
  }
  if (is_random(folder.filename().string())) {
    const bool fits = got.tensor().dtype == want.tensor().dtype && got.tensor().shape == want.tensor().shape;
    return fits ? Status() : invalid("it is {}, expected {}", got.tensor(), want.tensor());
  }
  const std::string fault = difference({got}, {want}, tolerance_of(folder, output.type.dtype));
  return fault.empty() ? Status() : invalid("{}", fault);
}

/// One runner takes all the data sets, whose sizes may differ.
Status run_case(const fs::path& folder) {
  OPKIT_TRY_ASSIGN(const Program program, load_case(folder));
  Runner runner = program.runner();
  for (const auto& data_set : fs::directory_iterator(folder)) {
    if (!data_set.path().filename().string().starts_with("test_data_set_")) continue;
    OPKIT_TRY_ASSIGN(const auto inputs, read_case_data(data_set, "input", program.inputs()));
    OPKIT_TRY_ASSIGN(const auto want, read_case_data(data_set, "output", program.outputs()));
    OPKIT_TRY_ASSIGN(const auto got, runner.run(inputs));
    for (std::int64_t k = 0; k < program.outputs().size(); ++k) {
      const Value& output = *program.outputs()[k];
      OPKIT_TRY(compare(folder, output, got[to_size(k)], want[to_size(k)]).within(output.name));
    }
  }
  return {};
}

TEST_CASE("every case gives its expected outputs") {
  for (const fs::path& folder : find_cases()) {
    const std::string name = folder.filename().string();
    if (is_out_of_scope(name) || contradicts_specification(name)) continue;
    CHECK(std::string(run_case(folder).within(name).message()) == "");
  }
}

}  // namespace opkit::test::conformance
