#pragma once

#include <atomic>
#include <cstdint>

namespace tvm::runtime {

/// A mutex that a forked child finds unlocked, since the thread that held it is not in the child.
class TurnLock {
 public:
  void lock();
  void unlock();

 private:
  /// 0, or the mark of the process in which it was locked.
  std::atomic<uint32_t> word_{0};
};

}  // namespace tvm::runtime
