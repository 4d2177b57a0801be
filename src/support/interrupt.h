#pragma once

#include <chrono>
#include <exception>
#include <functional>

// How Ctrl-C stops long work: the caller installs a poll, and the work calls CheckInterrupt.

namespace tvm {

/// Not an Error, so that code which recovers from errors lets it pass.
class Interrupted : public std::exception {
 public:
  const char* what() const noexcept override { return "interrupted"; }
};

/// Throws Interrupted if this thread's poll says to stop. It costs a few nanoseconds, so call it in
/// any loop that may run for a second.
void CheckInterrupt();

/// Installs this thread's poll while it lives. The poll returns true to stop, and is asked at most
/// about twenty times a second.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<bool()> poll);
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  friend void CheckInterrupt();

  std::function<bool()> poll_;
  std::chrono::nanoseconds next_poll_{0};
  InterruptScope* outer_;
};

}  // namespace tvm
