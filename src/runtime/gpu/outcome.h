#pragma once

#include <tvm/runtime/error.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

// A call returns before its kernels have run, so whether one fails is known only later. Until then
// all that the call wrote is in doubt, and so is all that is computed or copied from that.

namespace tvm::runtime {

/// What becomes of a call whose kernels can fail.
struct Outcome {
  enum State { kPending, kSucceeded, kFailed, kReported };

  uint64_t serial = 0;  ///< Its position among the device's calls.
  std::atomic<State> state{kPending};
  std::optional<Error> error{};  ///< Set before the state says that it failed.
};

/// The calls that must have succeeded for some data to be right, the earliest first.
using Doubts = std::vector<std::shared_ptr<Outcome>>;

/// Adds `more` to `doubts`. Calls that are known to have succeeded drop out, and so do all that are
/// known to have failed but the first.
void AddDoubts(Doubts& doubts, const Doubts& more);

}  // namespace tvm::runtime
