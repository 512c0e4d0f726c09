// The adapters of the built-in ops. Those of one op are asked in the order that its family lists them.
#pragma once

#include <initializer_list>
#include <vector>

#include "opkit/rewrite/adapters/before_11.hpp"
#include "opkit/rewrite/adapters/before_9.hpp"
#include "opkit/rewrite/adapters/bits.hpp"
#include "opkit/rewrite/adapters/control.hpp"
#include "opkit/rewrite/adapters/cumulative.hpp"
#include "opkit/rewrite/adapters/elementwise.hpp"
#include "opkit/rewrite/adapters/indexing.hpp"
#include "opkit/rewrite/adapters/layouts.hpp"
#include "opkit/rewrite/adapters/narrow_floats.hpp"
#include "opkit/rewrite/adapters/network.hpp"
#include "opkit/rewrite/adapters/padding.hpp"
#include "opkit/rewrite/adapters/pooling.hpp"
#include "opkit/rewrite/adapters/quantization.hpp"
#include "opkit/rewrite/adapters/reductions.hpp"
#include "opkit/rewrite/adapters/regions.hpp"
#include "opkit/rewrite/adapters/resizing.hpp"
#include "opkit/rewrite/adapters/sampling.hpp"
#include "opkit/rewrite/adapters/scans.hpp"
#include "opkit/rewrite/adapters/scattering.hpp"
#include "opkit/rewrite/adapters/sequence_items.hpp"
#include "opkit/rewrite/adapters/sequences.hpp"
#include "opkit/rewrite/adapters/shapes.hpp"
#include "opkit/rewrite/adapters/signal.hpp"

namespace opkit::adapters {

inline void append_all(std::vector<Adapter>& list) {
  list.insert(list.end(), layouts.begin(), layouts.end());  // the others take the channels to be first
  const std::initializer_list<Span<Adapter>> families{
      elementwise,  narrow_types,  sequence_items, bitwise, shapes,    along_axes, cumulative, indexing,
      paddings,     scattering,    pooling,        network, resizing,  sampling,   regions,    signals,
      quantization, sequence_flow, scans,          control, before_11, before_9};
  for (const Span<Adapter> family : families) list.insert(list.end(), family.begin(), family.end());
}

}  // namespace opkit::adapters
