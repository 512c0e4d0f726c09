#include "runtime/locks.hpp"

#include <atomic>

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define OPKIT_TEST_SANITIZER_WATCHES_LOCKS
#endif
#endif

namespace {

std::atomic<std::int64_t> locks = 0;

}  // namespace

std::int64_t opkit::test::lock_count() { return locks; }

#if defined(__GLIBC__) && defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && \
    !defined(OPKIT_TEST_SANITIZER_WATCHES_LOCKS)
#include <dlfcn.h>
#include <pthread.h>

bool opkit::test::can_count_locks() { return true; }

extern "C" int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  ++locks;
  return reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"))(mutex);
}
#else
bool opkit::test::can_count_locks() { return false; }
#endif
