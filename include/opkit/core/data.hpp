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
  Result<Data> owned(const MemoryBudget& memory = {}) const {
    if (is_none() || (items_ && items_->are_owned)) return *this;
    if (is_tensor()) {
      if (tensor_.owner() && tensor_.dtype != DType::string) return *this;
      OPKIT_TRY_ASSIGN(Tensor copy, Tensor::copy_of(tensor_, memory));
      return Data(std::move(copy));
    }
    OPKIT_TRY_ASSIGN(Data copy, with_room(count_, memory));
    for (std::int64_t k = 0; k < count_; ++k) {
      OPKIT_TRY_ASSIGN(copy.items_->room[to_size(k)], items()[k].owned(memory));
    }
    return copy;
  }

  /// This sequence and one more item, all owned. A chain of appends takes amortised constant time for each.
  Result<Data> appended(const Data& item, const MemoryBudget& memory = {}) const {
    OPKIT_TRY_ASSIGN(Data longer, owned(memory));
    OPKIT_TRY_ASSIGN(Data last, item.owned(memory));
    if (!longer.items_->claim(count_)) {
      OPKIT_TRY_ASSIGN(Data roomy, with_room(2 * count_ + 1, memory));
      std::copy_n(longer.items().begin(), count_, roomy.items_->room.begin());
      roomy.items_->taken = count_ + 1;
      longer = std::move(roomy);
    }
    longer.items_->room[to_size(longer.count_++)] = std::move(last);
    return longer;
  }

  /// The same data, with a copy of each tensor that is not aligned.
  Result<Data> aligned() const {
    if (is_none()) return *this;
    if (is_tensor()) {
      OPKIT_TRY_ASSIGN(Tensor copy, tensor_.aligned());
      return Data(std::move(copy));
    }
    std::vector<Data> copies;
    for (const Data& item : items()) {
      OPKIT_TRY_ASSIGN(copies.emplace_back(), item.aligned());
    }
    return Data(kind_, std::move(copies));
  }

 private:
  /// Shared by sequences of which one starts with another. A place that is taken never changes.
  struct Items {
    Items(std::vector<Data> places, std::int64_t used, MemoryBudget::Charge paid = {})
        : cost(std::move(paid)), room(std::move(places)), taken(used) {}

    /// Takes the place if it is the first free one.
    bool claim(std::int64_t place) {
      return place < std::ssize(room) && taken.compare_exchange_strong(place, place + 1);
    }

    MemoryBudget::Charge cost;
    std::vector<Data> room;
    std::atomic<std::int64_t> taken;
    bool are_owned = false;
  };

  Data(Kind kind, std::vector<Data> items)
      : kind_(kind), count_(std::ssize(items)), items_(std::make_shared<Items>(std::move(items), count_)) {}

  /// Of this kind and length, with empty places for owned items.
  Result<Data> with_room(std::int64_t places, const MemoryBudget& memory) const {
    OPKIT_TRY_ASSIGN(MemoryBudget::Charge cost, memory.charge(places * std::int64_t{sizeof(Data)}));
    Data roomy;
    roomy.kind_ = kind_;
    roomy.count_ = count_;
    roomy.items_ = std::make_shared<Items>(std::vector<Data>(to_size(places)), count_, std::move(cost));
    roomy.items_->are_owned = true;
    return roomy;
  }

  Kind kind_ = Kind::none;
  Tensor tensor_;
  std::int64_t count_ = 0;
  std::shared_ptr<Items> items_;
};

}  // namespace opkit
