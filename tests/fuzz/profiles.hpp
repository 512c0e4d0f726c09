// Profiles that take some of a graph's nodes.
#pragma once

#include <string>
#include <string_view>

#include "compiled/support.hpp"
#include "fuzz/dice.hpp"
#include "opkit/support/builtin_profiles.hpp"

namespace opkit::test {

/// A built-in one, or one that rejects some of the graph's ops and has limits that legalizing can meet. That
/// one's name is its text.
inline Profile random_profile(const Graph& graph, Dice& dice) {
  static const Profile builtin[] = {*builtin_profile("rknpu"), *builtin_profile("openvino")};
  static constexpr std::string_view settings[] = {"parts connected", "units quantized"};
  static constexpr std::string_view limits[] = {
      "require Conv, MaxPool, AveragePool: rank(in0) == 4",
      "reject MaxPool, AveragePool: has(auto_pad) or has(dilations) or has(ceil_mode)",
      "require Gemm: @transB == 1",
      "reject Concat, Softmax, Gather, Flatten, Split: @axis < 0",
      "reject Clip, Pad, Slice, Squeeze, Unsqueeze, ReduceMean, ReduceSum: present(in1)",
      "reject *: all(inputs, constant(it))",
      "require *: size(out0) <= 200",
      "decline *: part_size < 2",
  };
  if (dice.one_in(3)) return dice.pick(builtin);

  std::string text;
  const auto add_some = [&](const auto& lines) {
    for (const std::string_view line : lines) text += dice.one_in(3) ? format("{}\n", line) : "";
  };
  add_some(settings);
  text += "accept *\n";
  add_some(limits);
  for (const Graph::Node& node : graph.nodes) {
    if (dice.below(std::ssize(graph.nodes)) <= std::ssize(graph.nodes) / 8)
      text += format("reject {}{}{}\n", node.domain, node.domain.empty() ? "" : ".", node.op);
  }
  Profile profile = *parse_profile(text);
  profile.name = text;
  return profile;
}

}  // namespace opkit::test
