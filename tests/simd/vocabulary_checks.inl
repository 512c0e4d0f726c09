// Checks of one target's vocabulary against scalar code.

inline void check_partial_access() {
  std::array<float, lanes + 1> source{};
  std::iota(source.begin(), source.end(), 1.0F);
  for (int count = 0; count <= lanes; ++count) {
    const Floats padded = load_first(source.data() + 1, count);
    const Floats filled = load_first_or(source.data() + 1, count, broadcast(-1));
    std::array<float, lanes + 1> stored{};
    store_first(stored.data() + 1, load(source.data() + 1), count);
    for (int lane = 0; lane < lanes; ++lane) {
      const float expected = lane < count ? static_cast<float>(lane + 2) : 0;
      CHECK(float{padded[lane]} == expected);
      CHECK(float{filled[lane]} == (lane < count ? expected : -1));
      CHECK(stored[to_size(lane + 1)] == expected);
    }
  }
}

inline void check_across_lanes() {
  const Floats indices = to_floats(lane_indices());
  CHECK(sum_of_lanes(indices) * 2 == lanes * (lanes - 1));
  Tile tile{};
  for (int lane = 0; lane < lanes; ++lane) {
    const Floats spike = select(equal(indices, broadcast(static_cast<float>(lane))), broadcast(5), Floats{});
    CHECK(max_of_lanes(spike) == 5);
    CHECK(min_of_lanes(-spike) == -5);
    tile[to_size(lane)] = indices + static_cast<float>(100 * lane);
  }
  transpose(tile);
  for (int row = 0; row < lanes; ++row) {
    for (int lane = 0; lane < lanes; ++lane)
      CHECK(float{tile[to_size(row)][lane]} == static_cast<float>(100 * lane + row));
  }
}

inline void check_special_values() {
  const Floats nan = broadcast(std::numeric_limits<float>::quiet_NaN());
  const Floats one = broadcast(1);
  CHECK(std::isnan(clamp(nan, -one, one)[0]));
  CHECK(std::isnan(max_or_nan(nan, one)[0]));
  CHECK(std::isnan(min_or_nan(one, nan)[0]));
  CHECK(std::signbit(broadcast(-0.0F)[lanes - 1]));
  CHECK(int{nearest_ints(broadcast(2.5F))[0]} == 2);
  CHECK(int{nearest_ints(broadcast(-3.5F))[0]} == -4);
  CHECK(float{scale_by_power_of_two(broadcast(3), broadcast(-2))[0]} == 0.75F);
}

inline void check_activated_rows() {
  std::array<float, 6> data{-1, 2, -3, -4, 5, -6};
  activate_rows(simd::Activation::relu(), data.data(), 2, 2, 3);
  CHECK(data == std::array<float, 6>{0, 2, -3, 0, 5, -6});
}

inline void check_vocabulary() {
  check_partial_access();
  check_across_lanes();
  check_special_values();
  check_activated_rows();
}
