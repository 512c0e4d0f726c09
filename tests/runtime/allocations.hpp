// Counts the calls of `operator new` in this test program, on all threads.
#pragma once

#include <cstdint>

namespace opkit::test {

std::int64_t allocation_count();

}  // namespace opkit::test
