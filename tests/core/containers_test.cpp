#include <doctest/doctest.h>

#include <memory>
#include <random>
#include <vector>

#include "opkit/core/arena.hpp"
#include "opkit/core/hash_index.hpp"
#include "opkit/core/small_vector.hpp"

namespace opkit::test::containers {

TEST_CASE("SmallVector behaves as std::vector does, inside its inline room and beyond") {
  std::mt19937 random(1);
  SmallVector<int, 4> ours;
  std::vector<int> theirs;
  for (int step = 0; step < 2000; ++step) {
    const auto place = static_cast<std::int64_t>(random() % (theirs.size() + 1));
    switch (random() % 5) {
      case 0:
        ours.insert(place, step);
        theirs.insert(theirs.begin() + place, step);
        break;
      case 1:
        if (place == ours.size()) break;
        ours.erase(place);
        theirs.erase(theirs.begin() + place);
        break;
      case 2:
        ours.resize(step % 11, step);
        theirs.resize(to_size(step % 11), step);
        break;
      case 3: ours = SmallVector<int, 4>(ours); break;
      default: ours = SmallVector<int, 4>(std::move(ours));
    }
    REQUIRE(std::vector<int>(ours.begin(), ours.end()) == theirs);
  }
}

TEST_CASE("HashIndex finds every entry, even when hashes collide") {
  HashIndex index;
  for (std::size_t key = 0; key < 1000; ++key) index.insert(key % 100, key);
  for (std::size_t key = 0; key < 1000; ++key) {
    REQUIRE(index.find(key % 100, [&](std::size_t position) { return position == key; }) == key);
  }
  CHECK(!index.find(100, [](std::size_t) { return true; }));
}

TEST_CASE("an arena keeps its objects in place and destroys them") {
  const auto counted = std::make_shared<int>();
  Arena arena;
  const std::string_view first = arena.copy(std::string_view("first"));
  for (int k = 0; k < 10000; ++k) arena.make<std::shared_ptr<int>>(counted);
  CHECK(arena.copy<int>(std::vector<int>(100000, 7)).back() == 7);
  CHECK(first == "first");
  CHECK(counted.use_count() == 10001);
  arena.clear();
  CHECK(counted.use_count() == 1);
}

}  // namespace opkit::test::containers
