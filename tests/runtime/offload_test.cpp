#include "opkit/runtime/offload.hpp"

#include "compiled/support.hpp"
#include "runtime/programs.hpp"
#include "support/difference.hpp"

namespace opkit::test::offloading {

/// A back end that runs a part by compiling it as a model of its own, with the reference kernels.
struct NestedProgram {
  Program program;

  static Result<NestedProgram> of(const AnyModel& whole, const Block& part) {
    auto module = std::make_shared<Module>();
    module->main = &part;
    module->values = whole.module()->values;
    OPKIT_TRY_ASSIGN(Program made, compiled::compile(AnyModel(module), {}, compiled::reference_kernels()));
    return NestedProgram{std::move(made)};
  }

  Status run(RunContext& ctx) const {
    std::vector<TensorView> inputs;
    std::vector<MutableTensorView> outputs;
    for (std::int64_t k = 0; k < ctx.input_count(); ++k) inputs.push_back(ctx.input(k));
    for (std::int64_t k = 0; k < ctx.output_count(); ++k)
      outputs.emplace_back(ctx.output(k).dtype, ctx.output(k).shape, ctx.out<void>(k));
    return program.runner().run(inputs, outputs);
  }
};

Result<std::vector<Data>> run_mixed(std::string_view graph, std::string_view accepted, std::string_view inputs,
                                    std::int64_t part_count) {
  OPKIT_TRY_ASSIGN(const auto model, compiled::analyze(std::make_shared<Graph>(parse_graph(graph))));
  OPKIT_TRY_ASSIGN(const Profile profile, compiled::parse_profile(format("accept {}", accepted)));
  OPKIT_TRY_ASSIGN(const auto report, compiled::check(model, profile));
  const auto parts = compiled::partition(model, {&report});
  CHECK(parts.part_count() == part_count);
  OPKIT_TRY_ASSIGN(const auto mixed, offload(model, parts, [&](const Block& part, int) {
                     return NestedProgram::of(model, part);
                   }));
  OPKIT_TRY_ASSIGN(
      const Program program,
      compiled::compile(mixed, {}, backend<OffloadKernel>::table().append(compiled::all_kernels())));
  return program.runner().run(parse_data(inputs));
}

std::string difference_of(const Result<std::vector<Data>>& found, std::string_view expected) {
  return found ? difference(*found, parse_data(expected)) : std::string(found.status().message());
}

TEST_CASE("an offloaded part is sized by its nodes, from constants and from shapes on either side") {
  const char* graph = "(x: f32[n, 2], like: f32[a, b]) { return Neg(Reshape(Mul(x, f32[]{2}), Shape(like))) }";
  const char* inputs = "f32[2, 2]{1, 2, 3, 4}; f32[1, 4]{0, 0, 0, 0}";
  const char* expected = "f32[1, 4]{-2, -4, -6, -8}";
  CHECK(difference_of(run_mixed(graph, "Mul, Reshape", inputs, 1), expected) == "");
  CHECK(difference_of(run_mixed(graph, "Mul, Shape, Reshape, Neg", inputs, 1), expected) == "");
  CHECK(difference_of(run_mixed(graph, "Mul, Neg", inputs, 2), expected) == "");
  CHECK(difference_of(run_mixed(graph, "Shape", inputs, 1), expected) == "");
}

TEST_CASE("an offloaded part may follow a size that depends on data, but not make one") {
  const char* graph = "(x: f32[n]) { return Neg(NonZero(x)) }";
  CHECK(difference_of(run_mixed(graph, "Neg", "f32[3]{0, 5, 6}", 1), "i64[1, 2]{-1, -2}") == "");
  const auto refused = run_mixed(graph, "NonZero", "f32[3]{0, 5, 6}", 1);
  CHECK(refused.status().message() ==
        "node 0 (NonZero), in its Offloaded: its inputs give its outputs no valid size");
}

}  // namespace opkit::test::offloading
