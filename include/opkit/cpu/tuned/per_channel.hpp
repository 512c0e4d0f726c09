// Constants with a number for each channel: scales, shifts and biases.
#pragma once

#include <optional>

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Views a float32 constant that has one element for each channel, or one for all.
class PerChannel {
 public:
  /// `absent` stands for a null tensor.
  PerChannel(const Tensor* tensor, float absent) : for_all_(absent) {
    if (tensor != nullptr && tensor->size() == 1) {
      for_all_ = tensor->at<float>(0);
    } else {
      tensor_ = tensor;
    }
  }

  /// If `value` broadcasts in that way against a result whose channels are last.
  static std::optional<PerChannel> of(const Value* value, const Type& result) {
    const Tensor* tensor = value != nullptr ? value->constant : nullptr;
    if (tensor == nullptr || tensor->dtype != f32 || tensor->rank() > result.rank() ||
        !result.dim(-1).is_known())
      return std::nullopt;
    const std::int64_t channels = result.dim(-1).value();
    if (tensor->size() != 1 && (tensor->size() != channels || tensor->shape.back() != channels))
      return std::nullopt;
    return PerChannel(tensor, 0);
  }

  bool is_uniform() const { return tensor_ == nullptr; }
  double operator[](std::int64_t channel) const {
    return is_uniform() ? for_all_ : tensor_->at<float>(channel);
  }

 private:
  const Tensor* tensor_ = nullptr;
  float for_all_;
};

/// A float32 constant, from a function of the position.
inline const Value* add_floats(Builder& b, Span<std::int64_t> shape,
                               FunctionRef<double(std::int64_t)> element) {
  Result<Tensor> tensor = Tensor::allocate(f32, shape, b.memory());
  const std::int64_t count = tensor ? tensor->size() : 0;
  for (std::int64_t k = 0; k < count; ++k) tensor->writable<float>()[k] = static_cast<float>(element(k));
  return b.add_constant(std::move(tensor));
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
