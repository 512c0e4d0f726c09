// Says how a result differs from the expected one.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

#include "opkit/core/data.hpp"
#include "opkit/core/elements.hpp"

namespace opkit::test {

/// For floats. Everything else must match exactly.
struct Tolerance {
  double relative = 0;
  double of_largest = 0;
  double absolute = 0;
};

inline double largest_finite(const TensorView& tensor) {
  double largest = 0;
  for (std::int64_t k = 0, size = tensor.size(); k < size; ++k) {
    const double magnitude = std::abs(read_real(tensor, k));
    if (magnitude < 1e30) largest = std::max(largest, magnitude);
  }
  return largest;
}

inline std::string float_difference(const TensorView& got, const TensorView& want, Tolerance tolerance) {
  const double step = want.dtype == DType::f16 ? 0x1p-10 : want.dtype == DType::bf16 ? 0x1p-7 : 0;
  const double floor = tolerance.of_largest * largest_finite(want) + tolerance.absolute;
  for (std::int64_t k = 0, size = want.size(); k < size; ++k) {
    const double a = read_real(got, k);
    const double b = read_real(want, k);
    if (a == b || (std::isnan(a) && std::isnan(b))) continue;
    if (std::isfinite(b) && std::abs(a - b) <= std::max(tolerance.relative, step) * std::abs(b) + floor)
      continue;
    return format("element {} is {}, expected {}", k, a, b);
  }
  return {};
}

inline std::string tensor_difference(const TensorView& got, const TensorView& want, Tolerance tolerance) {
  if (got.dtype != want.dtype || got.shape != want.shape) return format("it is {}, expected {}", got, want);
  if (is_float(want.dtype)) return float_difference(got, want, tolerance);
  for (std::int64_t k = 0, size = want.size(); k < size; ++k) {
    if (want.dtype == DType::string) {
      const auto [a, b] = std::pair(got.at<std::string_view>(k), want.at<std::string_view>(k));
      if (a != b) return format("element {} is \"{}\", expected \"{}\"", k, a, b);
    } else if (!is_integral(want.dtype)) {
      return std::memcmp(got.data, want.data, to_size(want.bytes())) == 0 ? "" : "the complex numbers differ";
    } else if (read_integer(got, k) != read_integer(want, k)) {
      return format("element {} is {}, expected {}", k, read_integer(got, k), read_integer(want, k));
    }
  }
  return {};
}

/// Empty if they agree.
inline std::string difference(Span<Data> got, Span<Data> want, Tolerance tolerance = {}) {
  if (got.size() != want.size()) return format("there are {} values, expected {}", got.size(), want.size());
  for (std::int64_t k = 0; k < want.size(); ++k) {
    const std::string fault = got[k].kind() != want[k].kind() ? "it is of another kind"
                              : want[k].is_tensor()
                                  ? tensor_difference(got[k].tensor(), want[k].tensor(), tolerance)
                                  : difference(got[k].items(), want[k].items(), tolerance);
    if (!fault.empty()) return format("value {}: {}", k, fault);
  }
  return {};
}

}  // namespace opkit::test
