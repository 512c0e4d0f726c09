// Anything that flows along an edge when a model runs: a tensor, a sequence, a map, or an empty optional.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "opkit/core/tensor.hpp"

namespace opkit {

/// An optional that has a value is just that value.
class Data {
 public:
  enum class Kind : std::uint8_t { none, tensor, sequence, map };

  Data() = default;
  Data(Tensor tensor) : kind_(Kind::tensor), tensor_(std::move(tensor)) {}

  static Data sequence(std::vector<Data> items) { return {Kind::sequence, std::move(items)}; }

  /// `keys` and `values` are vectors of one length.
  static Data map(Tensor keys, Tensor values) { return {Kind::map, {std::move(keys), std::move(values)}}; }

  Kind kind() const { return kind_; }
  bool is_none() const { return kind_ == Kind::none; }
  bool is_tensor() const { return kind_ == Kind::tensor; }

  const Tensor& tensor() const { return tensor_; }
  Tensor& tensor() { return tensor_; }
  Span<Data> items() const { return items_ ? Span<Data>(*items_) : Span<Data>(); }
  const Tensor& keys() const { return items()[0].tensor(); }
  const Tensor& values() const { return items()[1].tensor(); }

  /// The same data, in memory that it owns: borrowed tensors and all strings are copied, the rest is shared.
  Result<Data> owned() const {
    return with_tensors([](const Tensor& tensor) {
      return tensor.owner() && tensor.dtype != DType::string ? Result<Tensor>(tensor) : Tensor::copy_of(tensor);
    });
  }

  /// The same data, with a copy of each tensor that is not aligned.
  Result<Data> aligned() const {
    return with_tensors([](const Tensor& tensor) { return tensor.aligned(); });
  }

 private:
  Data(Kind kind, std::vector<Data> items)
      : kind_(kind), items_(std::make_shared<const std::vector<Data>>(std::move(items))) {}

  Result<Data> with_tensors(Result<Tensor> (*change)(const Tensor&)) const {
    if (is_tensor()) {
      OPKIT_TRY_ASSIGN(Tensor changed, change(tensor_));
      return Data(std::move(changed));
    }
    std::vector<Data> changed_items;
    for (const Data& item : items()) {
      OPKIT_TRY_ASSIGN(Data changed, item.with_tensors(change));
      changed_items.push_back(std::move(changed));
    }
    return Data(kind_, std::move(changed_items));
  }

  Kind kind_ = Kind::none;
  Tensor tensor_;
  std::shared_ptr<const std::vector<Data>> items_;
};

}  // namespace opkit
