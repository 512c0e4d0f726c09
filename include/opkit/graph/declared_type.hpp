// A value's type as its graph states it, before any inference.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "opkit/core/dtype.hpp"
#include "opkit/core/small_vector.hpp"

namespace opkit {

/// What holds a value's tensors. These are the nestings that ONNX's ops accept.
enum class Container : std::uint8_t {
  tensor,
  sequence,
  optional_tensor,
  optional_sequence,
  map,
  sequence_of_maps,
};

/// real = scale * (stored - zero_point), with one pair for the tensor, or one for each index along `axis`.
struct Quantization {
  Floats scales;
  Ints zero_points;
  std::int64_t axis = 0;

  bool operator==(const Quantization&) const = default;
};

/// A size, a name such as "batch" or "past + seq", or neither.
struct DeclaredDim {
  std::int64_t size = -1;  ///< Negative if not given.
  std::string name;

  DeclaredDim() = default;
  DeclaredDim(std::integral auto fixed) : size(static_cast<std::int64_t>(fixed)) {}
  DeclaredDim(std::string symbol) : name(std::move(symbol)) {}
  DeclaredDim(const char* symbol) : name(symbol) {}

  bool operator==(const DeclaredDim&) const = default;
};

/// `DeclaredType(DType::f32, {"batch", 3, 224, 224})`. A default one states nothing.
struct DeclaredType {
  DType dtype = DType::undefined;
  std::optional<std::vector<DeclaredDim>> shape;  ///< Nothing if even the rank is not given.
  Container container = Container::tensor;
  DType key = DType::undefined;  ///< Of a map.
  std::shared_ptr<const Quantization> quantization;

  DeclaredType() = default;
  DeclaredType(DType element) : dtype(element) {}
  DeclaredType(DType element, std::vector<DeclaredDim> dims) : dtype(element), shape(std::move(dims)) {}

  /// Empty for an unknown rank, as for a scalar.
  Span<DeclaredDim> stated_dims() const { return shape ? Span<DeclaredDim>(*shape) : Span<DeclaredDim>(); }
};

}  // namespace opkit
