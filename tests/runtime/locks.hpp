// Counts the mutexes that this test program locks, on all threads.
#pragma once

#include <cstdint>

namespace opkit::test {

/// It takes glibc's dynamic linker, and no ThreadSanitizer. Otherwise the count stays 0.
bool can_count_locks();

std::int64_t lock_count();

}  // namespace opkit::test
