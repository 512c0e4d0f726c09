// Anything that flows along an edge when a model runs: a tensor, a sequence, a map, or an empty optional.
#pragma once

#include <algorithm>
#include <atomic>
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
  Span<Data> items() const { return items_ ? Span<Data>(items_->room).first(count_) : Span<Data>(); }
  const Tensor& keys() const { return items()[0].tensor(); }
  const Tensor& values() const { return items()[1].tensor(); }

  /// The same data, in memory that it owns: borrowed tensors and all strings are copied, the rest is shared.
  Result<Data> owned() const {
    if (items_ && items_->are_owned) return *this;
    Result<Data> copy = with_tensors([](const Tensor& tensor) {
      return tensor.owner() && tensor.dtype != DType::string ? Result<Tensor>(tensor) : Tensor::copy_of(tensor);
    });
    if (copy && copy->items_) copy->items_->are_owned = true;
    return copy;
  }

  /// This sequence and one more item, all owned. A chain of appends takes amortised constant time for each.
  Result<Data> appended(const Data& item) const {
    OPKIT_TRY_ASSIGN(Data longer, owned());
    OPKIT_TRY_ASSIGN(Data last, item.owned());
    if (!longer.items_->claim(count_)) {
      std::vector<Data> room(to_size(2 * count_ + 1));
      std::copy_n(longer.items().begin(), count_, room.begin());
      longer.items_ = std::make_shared<Items>(std::move(room), count_ + 1);
      longer.items_->are_owned = true;
    }
    longer.items_->room[to_size(longer.count_++)] = std::move(last);
    return longer;
  }

  /// The same data, with a copy of each tensor that is not aligned.
  Result<Data> aligned() const {
    return with_tensors([](const Tensor& tensor) { return tensor.aligned(); });
  }

 private:
  /// Shared by sequences of which one starts with another. A place that is taken never changes.
  struct Items {
    Items(std::vector<Data> places, std::int64_t used) : room(std::move(places)), taken(used) {}

    /// Takes the place if it is the first free one.
    bool claim(std::int64_t place) {
      return place < std::ssize(room) && taken.compare_exchange_strong(place, place + 1);
    }

    std::vector<Data> room;
    std::atomic<std::int64_t> taken;
    bool are_owned = false;
  };

  Data(Kind kind, std::vector<Data> items)
      : kind_(kind), count_(std::ssize(items)), items_(std::make_shared<Items>(std::move(items), count_)) {}

  Result<Data> with_tensors(Result<Tensor> (*change)(const Tensor&)) const {
    if (is_none()) return *this;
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
  std::int64_t count_ = 0;
  std::shared_ptr<Items> items_;
};

}  // namespace opkit
