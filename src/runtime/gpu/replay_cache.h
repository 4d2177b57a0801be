#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "runtime/gpu/loaded_code.h"

namespace tvm::runtime {

/// Launches in a row. Each is its kernel's index, its blocks along x, y and z, and its arguments.
using LaunchBatch = std::vector<int64_t>;

/// Gives a batch to the GPU, one launch at a time.
void LaunchEach(const LoadedCode& code, const LaunchBatch& batch);

/// Gives batches to the GPU, and records those that come a second time. The key is the whole batch,
/// with every size and address in it, so a replay does exactly what the launches would.
class ReplayCache {
 public:
  /// Enough for a few stretches, each with a few sets of inputs and outputs in turn.
  static constexpr size_t kCapacity = 64;

  /// `code` must outlive the cache.
  explicit ReplayCache(const LoadedCode& code) : code_(code) {}
  ~ReplayCache() { Shrink(0); }
  ReplayCache(const ReplayCache&) = delete;
  ReplayCache& operator=(const ReplayCache&) = delete;

  void Launch(const LaunchBatch& batch);

 private:
  struct Entry {
    LaunchBatch batch;
    std::shared_ptr<const std::function<void()>> replay{};  ///< Null until it is seen again.
  };

  void Shrink(size_t size);

  const LoadedCode& code_;
  std::list<Entry> entries_;  ///< The most recently used comes first.
  uint64_t epoch_ = 0;        ///< The pool's, when they were recorded.
};

}  // namespace tvm::runtime
