#include "opkit/runtime/compile.hpp"

#include "compiled.hpp"

opkit::Result<opkit::Program> compiled::compile(const opkit::AnyModel& model,
                                                const opkit::CompileOptions& options,
                                                const opkit::Backend& backend) {
  return opkit::compile(model, backend, options);
}
