#include "opkit/cpu/firmware.hpp"

#include "compiled.hpp"

opkit::Backend compiled::firmware_kernels() {
  return opkit::cpu::firmware::table().append(reference_kernels());
}
