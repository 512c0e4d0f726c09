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
  Span<Data> items() const { return items_ ? Span<Data>(*items_) : Span<Data>(); }
  const Tensor& keys() const { return items()[0].tensor(); }
  const Tensor& values() const { return items()[1].tensor(); }

  /// The same data, in memory that it owns: borrowed tensors and all strings are copied, the rest is shared.
  Result<Data> owned() const {
    if (is_tensor()) {
      if (tensor_.owner() && tensor_.dtype != DType::string) return *this;
      OPKIT_TRY_ASSIGN(Tensor copy, Tensor::copy_of(tensor_));
      return Data(std::move(copy));
    }
    std::vector<Data> copies;
    for (const Data& item : items()) {
      OPKIT_TRY_ASSIGN(Data copy, item.owned());
      copies.push_back(std::move(copy));
    }
    return Data(kind_, std::move(copies));
  }

 private:
  Data(Kind kind, std::vector<Data> items)
      : kind_(kind), items_(std::make_shared<const std::vector<Data>>(std::move(items))) {}

  Kind kind_ = Kind::none;
  Tensor tensor_;
  std::shared_ptr<const std::vector<Data>> items_;
};

}  // namespace opkit
