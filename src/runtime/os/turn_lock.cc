#include "runtime/os/turn_lock.h"

#include "runtime/os/fork.h"
#include "runtime/os/futex.h"

namespace tvm::runtime {
namespace {

constexpr uint32_t kHasWaiters = 1;

}  // namespace

void TurnLock::lock() {
  const uint32_t mark = ForkGeneration() << 1;
  if (uint32_t unlocked = 0; word_.compare_exchange_strong(unlocked, mark)) return;
  while ((word_.exchange(mark | kHasWaiters) & ~kHasWaiters) == mark) {
    FutexWait(word_, mark | kHasWaiters);
  }
}

void TurnLock::unlock() {
  if ((word_.exchange(0) & kHasWaiters) != 0) FutexWakeOne(word_);
}

}  // namespace tvm::runtime
