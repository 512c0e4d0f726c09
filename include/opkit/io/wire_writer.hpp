// Builds protobuf messages that refer to large payloads instead of copying them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/io/bytes.hpp"
#include "opkit/io/wire_reader.hpp"

namespace opkit::detail::io {

class WireWriter {
 public:
  void add_integer(WireTag tag, std::int64_t value) {
    put_varint(tag);
    put_varint(static_cast<std::uint64_t>(value));
  }

  void add_real(WireTag tag, float value) {
    put_varint(tag);
    own_.append(reinterpret_cast<const char*>(&value), sizeof(value));
  }

  void add_bytes(WireTag tag, std::string_view bytes) {
    add_integer(tag, std::ssize(bytes));
    own_ += bytes;
  }

  void add_unless_empty(WireTag tag, std::string_view bytes) {
    if (!bytes.empty()) add_bytes(tag, bytes);
  }

  void add_each(WireTag tag, Span<std::string> list) {
    for (const std::string& bytes : list) add_bytes(tag, bytes);
  }

  void add_each(WireTag tag, Span<std::int64_t> list) {
    for (const std::int64_t value : list) add_integer(tag, value);
  }

  /// `bytes` must outlive this message and those that it is added to.
  void add_borrowed(WireTag tag, std::string_view bytes) {
    add_integer(tag, std::ssize(bytes));
    borrowed_.push_back({own_.size(), bytes});
    borrowed_size_ += std::ssize(bytes);
  }

  OPKIT_NOINLINE void add_message(WireTag tag, const WireWriter& message) {
    add_integer(tag, message.size());
    for (const Splice& splice : message.borrowed_)
      borrowed_.push_back({own_.size() + splice.offset, splice.bytes});
    borrowed_size_ += message.borrowed_size_;
    own_ += message.own_;
  }

  /// Whole fields, tags included.
  void add_encoded(std::string_view fields) { own_ += fields; }

  std::int64_t size() const { return std::ssize(own_) + borrowed_size_; }

  /// The encoding, in pieces that last as long as this message.
  std::vector<std::string_view> pieces() const {
    const std::string_view own = own_;
    std::vector<std::string_view> list;
    std::size_t done = 0;
    for (const Splice& splice : borrowed_) {
      list.push_back(own.substr(done, splice.offset - done));
      list.push_back(splice.bytes);
      done = splice.offset;
    }
    list.push_back(own.substr(done));
    return list;
  }

  std::vector<std::byte> joined() const {
    std::vector<std::byte> bytes;
    bytes.reserve(to_size(size()));
    for (const std::string_view piece : pieces()) {
      bytes.insert(bytes.end(), as_bytes(piece).begin(), as_bytes(piece).end());
    }
    return bytes;
  }

  /// The encoding of a message that has borrowed nothing.
  const std::string& encoded() const { return own_; }

 private:
  struct Splice {
    std::size_t offset;  ///< Where in `own_` the bytes belong.
    std::string_view bytes;
  };

  OPKIT_NOINLINE void put_varint(std::uint64_t value) {
    for (; value >= varint_continues; value >>= varint_bits)
      own_ += static_cast<char>(value | varint_continues);
    own_ += static_cast<char>(value);
  }

  std::string own_;
  std::vector<Splice> borrowed_;
  std::int64_t borrowed_size_ = 0;
};

}  // namespace opkit::detail::io
