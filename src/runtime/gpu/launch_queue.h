#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/gpu/replay_cache.h"

namespace tvm::runtime {

/// Collects what generated host code launches, for one call at a time, and gives it to the GPU in
/// batches. Memory that a launch uses must be held until the launch has been flushed.
class LaunchQueue {
 public:
  /// While one lives, the services of abi.h act on its queue for this thread. Failures of the
  /// kernels that are launched meanwhile name `origin`, which must outlive the queue.
  class Scope {
   public:
    Scope(LaunchQueue& queue, const std::string& origin);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    LaunchQueue* outer_;
  };

  /// Throws if this thread is in no scope.
  static LaunchQueue& Current();

  /// `code` must outlive the queue.
  explicit LaunchQueue(const LoadedCode& code) : code_(code), replays_(code) {}

  // As the services of abi.h, but they throw.
  void Launch(int64_t kernel, const int64_t* values);
  void* AllocateWorkspace(int64_t bytes);
  void FreeWorkspace(void* memory);

  /// The call reads data that is in doubt.
  void DependOn(const Doubts& doubts) { AddDoubts(doubts_, doubts); }
  /// Gives the launches so far to the GPU.
  void Flush();
  /// Flushes, and returns the doubts about all that the call has written so far.
  const Doubts& Commit();
  /// Commits, so that other code may use what the call has written. Throws if a kernel has failed.
  void HandOver() { code_.context().failures().Check(Commit()); }
  Device device() const { return code_.context().device(); }
  /// Ends the call, and drops what it has not flushed.
  void Reset();

 private:
  struct Workspace {
    std::shared_ptr<void> memory;
    int64_t bytes;
    bool in_use;
  };

  void AppendFailureArguments(int64_t kernel);

  const LoadedCode& code_;
  ReplayCache replays_;
  LaunchBatch batch_;
  /// Those that are freed wait here, out of other threads' reach, until their launches are flushed.
  std::vector<Workspace> workspaces_;

  const std::string* origin_ = nullptr;
  std::shared_ptr<void> record_;
  bool may_have_failed_ = false;  ///< Whether a kernel has had the record since the last commit.
  FailureSites sites_;
  std::map<std::pair<const std::string*, int64_t>, int64_t> tags_;  ///< By origin and kernel.
  Doubts doubts_;
};

}  // namespace tvm::runtime
