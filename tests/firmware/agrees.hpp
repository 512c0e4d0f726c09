// How the programs that write_cases.cpp writes compare their results, on the host and on bare metal.
#pragma once

#include <array>
#include <cstddef>
#include <cstdio>

/// Prints `what` if an element is further off than `tolerance`.
template <class T, std::size_t Size>
bool agrees(const char* what, const std::array<T, Size>& got, const std::array<T, Size>& expected,
            float tolerance) {
  for (std::size_t k = 0; k < Size; ++k) {
    const float error = static_cast<float>(got[k]) - static_cast<float>(expected[k]);
    if (error <= tolerance && -error <= tolerance) continue;
    std::puts(what);
    return false;
  }
  return true;
}
