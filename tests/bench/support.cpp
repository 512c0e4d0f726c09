// Times checking and partitioning against the built-in profiles, on made-up graphs.
//
//   bench_support NODES...     prints the least times, in milliseconds, for about that many nodes
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "compiled/compiled.hpp"
#include "opkit/support/builtin_profiles.hpp"
#include "opkit/support/partition.hpp"

namespace {

using namespace opkit;
using Clock = std::chrono::steady_clock;

/// Residual blocks, each with a node that neither profile takes, so that there are many parts.
Graph made_up_graph(long node_count) {
  Graph graph;
  graph.add_input("x0", {DType::f32, {"batch", 4, 8, 8}});
  graph.add_initializer("weights", Tensor::of<float>({4, 4, 1, 1}, std::vector<float>(16)));
  long block = 0;
  for (; std::ssize(graph.nodes) < node_count; ++block) {
    const auto named = [&](const char* stem) { return stem + std::to_string(block); };
    graph.add_node("Conv", {named("x"), "weights"}, {named("conv")});
    graph.add_node("Relu", {named("conv")}, {named("relu")});
    graph.add_node("MaxPool", {named("relu")}, {named("pool")}, {{"kernel_shape", Ints{1, 1}}});
    graph.add_node("Softplus", {named("pool")}, {named("soft")});
    graph.add_node("Add", {named("x"), named("soft")}, {format("x{}", block + 1)});
  }
  graph.add_output(format("x{}", block));
  return graph;
}

double milliseconds(Clock::duration span) { return std::chrono::duration<double, std::milli>(span).count(); }

Status time_profile(const compiled::Model& model, std::string_view name) {
  OPKIT_TRY_ASSIGN(const Profile profile, builtin_profile(name));
  Clock::duration checking = Clock::duration::max();
  Clock::duration partitioning = checking;
  std::int64_t parts = 0;
  for (int run = 0; run < 3; ++run) {
    const Clock::time_point start = Clock::now();
    OPKIT_TRY_ASSIGN(const auto report, check(model, profile));
    const Clock::time_point checked = Clock::now();
    parts = partition(model, report).part_count();
    partitioning = std::min(partitioning, Clock::now() - checked);
    checking = std::min(checking, checked - start);
  }
  const std::string what = format("{} nodes, {}, {} parts", model.nodes().size(), name, parts);
  std::printf("%s: check %.1f, partition %.1f\n", what.c_str(), milliseconds(checking),
              milliseconds(partitioning));
  return {};
}

Status time_size(long node_count) {
  OPKIT_TRY_ASSIGN(const compiled::Model model,
                   compiled::analyze(std::make_shared<const Graph>(made_up_graph(node_count))));
  for (const ProfileText& builtin : builtin_profiles) OPKIT_TRY(time_profile(model, builtin.name));
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  for (int k = 1; k < argc; ++k) {
    if (const Status outcome = time_size(std::atol(argv[k])); !outcome) {
      std::fputs(format("{}: {}\n", argv[k], outcome.message()).c_str(), stderr);
      return 1;
    }
  }
}
