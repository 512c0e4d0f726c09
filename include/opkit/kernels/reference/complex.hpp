// Complex numbers, without the streams that <complex> includes.
#pragma once

namespace opkit::inline OPKIT_FLAGS::kernels {

template <class T>
struct Complex {
  T real = 0;
  T imaginary = 0;

  constexpr Complex conjugate() const { return {real, -imaginary}; }
  constexpr Complex operator+(Complex other) const { return {real + other.real, imaginary + other.imaginary}; }
  constexpr Complex operator-(Complex other) const { return {real - other.real, imaginary - other.imaginary}; }
  constexpr Complex operator*(T factor) const { return {real * factor, imaginary * factor}; }
  constexpr Complex operator*(Complex other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
