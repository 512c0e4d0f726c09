// Reads protobuf's wire format (protobuf.dev/programming-guides/encoding) in place.
//
//   WireReader field(message);
//   while (field.next()) {
//     if (field.tag() == NodeProto::name) name = field.bytes();
//   }
//   return field.status();
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "opkit/core/result.hpp"
#include "opkit/core/small_vector.hpp"

namespace opkit::detail::io {

enum class WireType : std::uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

/// A field's number and wire type. A known number under another wire type is an unknown field, as in protobuf.
using WireTag = std::uint64_t;

constexpr WireTag make_tag(WireTag number, WireType type) { return number << 3 | static_cast<WireTag>(type); }
constexpr WireType wire_type(WireTag tag) { return static_cast<WireType>(tag & 7); }
constexpr WireTag field_number(WireTag tag) { return tag >> 3; }

/// A repeated number may come one to a field or many in one, whatever the schema says.
constexpr WireTag packed(WireTag tag) { return make_tag(field_number(tag), WireType::bytes); }

inline constexpr std::uint8_t varint_continues = 0x80;
inline constexpr int varint_bits = 7;

/// Removes one number from the front of `rest`. False if it is cut short or malformed.
inline bool take_number(std::string_view& rest, WireType type, std::uint64_t& number) {
  number = 0;
  if (type != WireType::varint) {
    const std::size_t width = type == WireType::fixed32 ? 4 : 8;
    if (rest.size() < width) return false;
    std::memcpy(&number, rest.data(), width);
    rest.remove_prefix(width);
    return true;
  }
  for (int shift = 0; shift < 64 && !rest.empty(); shift += varint_bits) {
    const auto byte = static_cast<std::uint8_t>(rest.front());
    rest.remove_prefix(1);
    number |= static_cast<std::uint64_t>(byte % varint_continues) << shift;
    if (byte < varint_continues) return true;
  }
  return false;
}

inline float float_from_bits(std::uint64_t bits) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

/// A cursor over the fields of one message.
class WireReader {
 public:
  explicit WireReader(std::string_view message) : rest_(message) {}

  /// Moves to the next field. False at the end, and at a fault, which `status` then tells.
  OPKIT_NOINLINE bool next() {
    if (rest_.empty()) return false;
    start_ = rest_.data();
    if (!take_number(rest_, WireType::varint, tag_)) return stop(Fault::truncated);
    if (field_number(tag_) == 0) return stop(Fault::malformed);
    switch (wire_type(tag_)) {
      case WireType::varint:
      case WireType::fixed32:
      case WireType::fixed64: return take_number(rest_, wire_type(tag_), number_) || stop(Fault::truncated);
      case WireType::bytes: return take_bytes() || stop(Fault::truncated);
    }
    return stop(Fault::malformed);
  }

  WireTag tag() const { return tag_; }
  std::int64_t integer() const { return static_cast<std::int64_t>(number_); }
  float real() const { return float_from_bits(number_); }
  std::string_view bytes() const { return bytes_; }

  /// The whole field as it is encoded, tag included.
  std::string_view encoded() const { return {start_, static_cast<std::size_t>(rest_.data() - start_)}; }

  /// Calls `consume(bits)` for each number of this field, which is `element` or `packed(element)`.
  template <class Consume>
  void for_each_number(WireTag element, const Consume& consume) {
    if (tag_ == element) {
      consume(number_);
      return;
    }
    std::uint64_t number = 0;
    for (std::string_view numbers = bytes_; !numbers.empty(); consume(number)) {
      if (!take_number(numbers, wire_type(element), number)) {
        stop(Fault::truncated);
        return;
      }
    }
  }

  void append_integers(WireTag element, Ints& list) {
    for_each_number(element, [&](std::uint64_t bits) { list.push_back(static_cast<std::int64_t>(bits)); });
  }

  Status status() const {
    if (fault_ == Fault::none) return {};
    return invalid(fault_ == Fault::truncated ? "the data is truncated: it ends in the middle of a field"
                                              : "the data is damaged, or is not in protobuf's format");
  }

 private:
  enum class Fault : std::uint8_t { none, truncated, malformed };

  bool take_bytes() {
    if (!take_number(rest_, WireType::varint, number_) || number_ > rest_.size()) return false;
    bytes_ = {rest_.data(), static_cast<std::size_t>(number_)};
    rest_.remove_prefix(bytes_.size());
    return true;
  }

  bool stop(Fault fault) {
    fault_ = fault;
    rest_.remove_prefix(rest_.size());
    return false;
  }

  std::string_view rest_;
  const char* start_ = nullptr;
  WireTag tag_ = 0;
  std::uint64_t number_ = 0;
  std::string_view bytes_;
  Fault fault_ = Fault::none;
};

inline std::size_t count_fields(std::string_view message, WireTag tag) {
  std::size_t count = 0;
  for (WireReader field(message); field.next();) count += field.tag() == tag ? 1U : 0U;
  return count;
}

}  // namespace opkit::detail::io
