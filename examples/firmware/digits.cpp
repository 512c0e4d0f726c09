// Reads handwritten digits on a microcontroller. docs/firmware.md has the commands that build and run it.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>

#include "../embedded/digits_data.hpp"
#include "digits.hpp"  // opkit embed digits.onnx --dim batch=1 -o digits.hpp

namespace {

digits_model::Arena arena;

int classify(const digits::Sample& sample) {
  std::array<float, 64> image{};
  std::transform(sample.pixels.begin(), sample.pixels.end(), image.begin(),
                 [](char ink) { return static_cast<float>(ink - 'a'); });

  std::array<float, 10> probabilities{};
  digits_model::run(arena, image, probabilities);
  return static_cast<int>(std::max_element(probabilities.begin(), probabilities.end()) - probabilities.begin());
}

}  // namespace

int main() {
  int right = 0;
  for (const digits::Sample& sample : digits::held_out) right += classify(sample) == sample.label ? 1 : 0;

  std::array<char, 16> count{};
  std::to_chars(count.data(), &count.back(), right);
  std::puts("Digits read correctly:");
  std::puts(count.data());
}
