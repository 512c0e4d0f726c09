// The dot products of conv_dot.hpp.

/// The outputs past the strip's count repeat its last.
inline std::array<float, DotStrip::capacity> dot_strip(const RowPattern& pattern, const DotStrip& strip,
                                                       const float* weights) {
  std::array<const float*, DotStrip::capacity> windows;
#pragma GCC unroll 8
  for (int i = 0; i < DotStrip::capacity; ++i)
    windows[to_size(i)] = strip.input + std::min<std::int64_t>(i, strip.count - 1) * strip.step;
  Vectors<DotStrip::capacity> sums{};
  for (std::int64_t down = 0; down < pattern.runs_down; ++down) {
    for (std::int64_t across = 0; across < pattern.runs_across; ++across, weights += pattern.run) {
      const std::int64_t start = down * pattern.step_down + across * pattern.step_across;
      std::int64_t k = 0;
      for (; k + lanes <= pattern.run; k += lanes) {
        const Floats weight = in_register(load(weights + k));
#pragma GCC unroll 8
        for (std::size_t i = 0; i < sums.size(); ++i)
          sums[i] = fma(load(windows[i] + start + k), weight, sums[i]);
      }
      if (k == pattern.run) continue;
      const Floats weight = load_first(weights + k, pattern.run - k);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] = fma(load_first(windows[i] + start + k, pattern.run - k), weight, sums[i]);
    }
  }
  std::array<float, DotStrip::capacity> totals;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sums.size(); ++i) totals[i] = sum_of_lanes(sums[i]);
  return totals;
}
