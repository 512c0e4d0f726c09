#include "compiled.hpp"
#include "parts.hpp"

namespace compiled {
namespace {

opkit::Backend join(opkit::Span<opkit::Backend> parts) {
  opkit::Backend whole;
  for (const opkit::Backend& part : parts) whole.append(part);
  return whole;
}

}  // namespace

opkit::Backend reference_kernels() {
  return join({elementwise_kernels(), tensor_kernels(), reduction_kernels(), network_kernels(),
               vision_kernels(), control_kernels(), classical_kernels(), quantized_kernels(),
               transformer_kernels(), glow_kernels()});
}

opkit::Backend all_kernels() {
  return join({tuned_vector(), tuned_integer(), tuned_product(), tuned_chain(), reference_kernels()});
}

}  // namespace compiled
