#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/gpu/pool.h"

namespace tvm::runtime {

inline constexpr int64_t kFailureRecordBytes = failure_record::kWords * sizeof(int32_t);

/// What a launch's tag stands for.
struct FailureSite {
  std::string origin;  ///< What messages start with, if anything.
  std::vector<KernelFailure> failures;
};
using FailureSites = std::vector<std::shared_ptr<const FailureSite>>;

/// Finds out which of a GPU's calls have failed. Any thread may use it.
///
/// A call's kernels share one record, whose address stays the same so that they can be replayed.
/// After them it is copied to a log on the device, which is read when someone has to know.
class FailureLog {
 public:
  FailureLog(Gpu& gpu, GpuPool& pool) : gpu_(gpu), pool_(pool) {}

  /// Makes a record ready for a call's first kernel.
  void Clear(GpuAddress record);
  /// Follows a call's last kernel. A tag is a position in `sites`. It waits only if the log is
  /// full.
  std::shared_ptr<Outcome> Add(GpuAddress record, FailureSites sites);

  /// Throws the first failure among the calls, every time. It waits if any is pending.
  void Check(const Doubts& doubts);
  /// Throws the first failure among this thread's calls since it was last told of one. It waits if
  /// any is pending.
  void CheckThisThread();

 private:
  struct Call {
    std::shared_ptr<Outcome> outcome;
    uint64_t thread;
    FailureSites sites{};
  };

  GpuAddress Entry(size_t position);
  void ReadLog();
  [[noreturn]] void Report(Outcome& outcome);

  Gpu& gpu_;
  GpuPool& pool_;

  std::mutex mutex_;
  std::shared_ptr<void> memory_;  ///< An entry for each pending call, and a last one of zeros.
  std::vector<Call> pending_;
  std::deque<Call> unreported_;
  uint64_t call_count_ = 0;
};

}  // namespace tvm::runtime
