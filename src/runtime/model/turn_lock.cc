#include "runtime/model/turn_lock.h"

#include <pthread.h>

#include "runtime/os/futex.h"

namespace tvm::runtime {
namespace {

constexpr uint32_t kHasWaiters = 1;

/// An even number that is not 0, and differs from that of every ancestor of this process.
uint32_t ProcessMark() {
  static uint32_t mark = 2;
  [[maybe_unused]] static const int hooked = pthread_atfork(nullptr, nullptr, [] { mark += 2; });
  return mark;
}

}  // namespace

void TurnLock::lock() {
  const uint32_t mark = ProcessMark();
  if (uint32_t unlocked = 0; word_.compare_exchange_strong(unlocked, mark)) return;
  while ((word_.exchange(mark | kHasWaiters) & ~kHasWaiters) == mark) {
    FutexWait(word_, mark | kHasWaiters);
  }
}

void TurnLock::unlock() {
  if ((word_.exchange(0) & kHasWaiters) != 0) FutexWakeOne(word_);
}

}  // namespace tvm::runtime
