// The kernels that `embed` can write calls of. They also run on the host, and give the firmware's results
// there.
//
//   using Kernels = opkit::backend<opkit::cpu::firmware, opkit::cpu::reference>;  // the latter folds constants
#pragma once

#include "opkit/cpu/firmware/elementwise.hpp"
#include "opkit/cpu/firmware/movement.hpp"
#include "opkit/cpu/firmware/network.hpp"
#include "opkit/cpu/firmware/reduction.hpp"
#include "opkit/cpu/firmware/stay_quantized.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using firmware =
    backend<embedded::StayQuantized, embedded::byte_kernels, embedded::network_kernels,
            embedded::elementwise_kernels, embedded::movement_kernels, embedded::reduction_kernels>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
