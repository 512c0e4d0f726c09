// expect: two ops of this registry have one name
#include "opkit/ops/reshape.hpp"

struct MyFlatten final {
  static constexpr std::string_view name = "Flatten";
  void describe(opkit::Schema&);
  opkit::Status infer(opkit::InferContext&) const;
};

static_assert(opkit::registry<MyFlatten, opkit::ops::Flatten>::contains<MyFlatten>);
