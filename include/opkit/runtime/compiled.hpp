// What compiling makes of a model. It never changes afterwards, so any number of runners can share it.
#pragma once

#include <memory>
#include <vector>

#include "opkit/analysis/model.hpp"
#include "opkit/runtime/ports.hpp"
#include "opkit/runtime/step.hpp"

namespace opkit::detail {

struct Compiled {
  AnyModel model;
  Ports ports;
  KernelOptions options;
  Limits limits;
  std::unique_ptr<Module> module{};
  Block main{};  ///< Of `module`, with its inputs and outputs as `ports` arranges them.
  std::vector<Step> steps{};
  std::vector<Slot> slots{};  ///< What a runner starts from: the constants, by value id.
};

}  // namespace opkit::detail
