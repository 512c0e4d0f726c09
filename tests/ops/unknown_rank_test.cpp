// A rule is not called for an input of unknown rank, so a decomposition must not rely on what it checks.
#include <algorithm>

#include "compiled/compiled.hpp"
#include "opkit/registry/schema.hpp"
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
  check_types("Multinomial<dtype=i64>(f32[...])", "i64[...]");
}

TEST_CASE("an op whose rule chooses an element type handles unknown ranks") {
  for (const OpDef* op : compiled::all_ops().ops()) {
    const Schema& schema = op->schema();
    if (schema.handles_unknown_rank || schema.inputs.empty() || op->domain.name == any_domain.name) continue;
    for (const OperandRow& output : schema.outputs) {
      const auto gives_type = [&](const OperandRow& input) {
        return input.type.index == output.type.index && !input.is_mixed &&
               input.optional_from == OpsetRange::forever;
      };
      INFO(format("{} of {}", output.name, op->name));
      CHECK((schema.types[to_size(output.type.index)].at(OpsetRange::latest).only() ||
             std::ranges::any_of(schema.inputs, gives_type)));
    }
  }
}

}  // namespace opkit::test
