#include "support/interrupt.h"

#include <ctime>
#include <utility>

namespace tvm {
namespace {

/// A poll may have to wait for Python's lock, which takes up to 5 ms beside a busy thread.
constexpr std::chrono::milliseconds kPollInterval{50};

thread_local InterruptScope* current_scope = nullptr;

std::chrono::nanoseconds CoarseNow() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

void CheckInterrupt() {
  InterruptScope* scope = current_scope;
  if (scope == nullptr || CoarseNow() < scope->next_poll_) return;
  if (scope->poll_()) throw Interrupted();
  scope->next_poll_ = CoarseNow() + kPollInterval;
}

InterruptScope::InterruptScope(std::function<bool()> poll)
    : poll_(std::move(poll)), outer_(std::exchange(current_scope, this)) {}

InterruptScope::~InterruptScope() { current_scope = outer_; }

}  // namespace tvm
