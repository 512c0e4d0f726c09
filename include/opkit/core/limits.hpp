// What a small file could otherwise make a program spend. Past a limit, the error's code is `ErrorCode::limit`
// and its message names the member to raise.
//
//   auto program = opkit::load<Ops, Kernels>(path, {.limits = {.max_memory = 256 << 20}});
#pragma once

#include <cstdint>

namespace opkit {

struct Limits {
  /// Bytes of tensors, sequences and strings that are alive at once. Reading, compiling and each runner have
  /// this much each. Weights that lie in their file, and the caller's buffers, do not count.
  std::int64_t max_memory = std::int64_t{16} << 30;

  /// In one run, of all its loops together, so that nesting them gains nothing.
  std::int64_t max_loop_trips = 10'000'000;

  /// Of subgraphs, calls and containers. Each level takes some stack.
  std::int64_t max_nesting = 64;

  std::int64_t max_rank = 64;

  /// About how many nodes the calls of a model may expand to: a few functions could double it at every level.
  std::int64_t max_inlined_nodes = std::int64_t{1} << 21;
};

}  // namespace opkit
