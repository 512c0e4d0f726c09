// A model that is ready to run, as `compile` returns it.
//
//   auto outputs = program.runner().run({tensor});
#pragma once

#include <memory>
#include <utility>

#include "opkit/runtime/compiled.hpp"
#include "opkit/runtime/runner.hpp"

namespace opkit {

/// Immutable: threads share one program, and each has its own runner. Copies share everything.
class Program {
 public:
  explicit Program(std::shared_ptr<const detail::Compiled> compiled) : compiled_(std::move(compiled)) {}

  /// Their names and types, in the order that a run takes and gives them. Fixed inputs and state are left out.
  Span<const Value*> inputs() const { return compiled_->ports.inputs; }
  Span<const Value*> outputs() const { return compiled_->ports.outputs; }

  simd::Target target() const { return compiled_->options.target; }

  /// The runner keeps the program alive.
  Runner runner(const RunnerOptions& options = {}) const { return {compiled_, options}; }

  /// For `embed`.
  const detail::Compiled& compiled() const { return *compiled_; }

 private:
  std::shared_ptr<const detail::Compiled> compiled_;
};

}  // namespace opkit
