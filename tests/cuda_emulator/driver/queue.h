#pragma once

#include <cuda.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "cuda_emulator/failure.h"

// Work on a stream runs only when the host waits for it, or for something that depends on it. So a
// dependency that the caller forgot gives a wrong answer every time.

namespace cuda_emulator {

/// The work that a stream had been given at some moment.
struct Milestone {
  std::shared_ptr<CUstream_st> stream;
  int64_t given = 0;

  bool reached() const;
  /// Runs that work, and no more than it needs.
  void Reach() const;
};

}  // namespace cuda_emulator

struct CUstream_st : std::enable_shared_from_this<CUstream_st> {
  struct Work {
    std::function<void()> run;
    std::vector<cuda_emulator::Milestone> after;
  };

  CUctx_st* context = nullptr;
  bool blocking = true;  ///< Whether it takes turns with the default stream.
  std::deque<Work> queue;
  int64_t finished = 0;

  void Give(std::function<void()> run, std::vector<cuda_emulator::Milestone> after = {});
  cuda_emulator::Milestone Now();
};

/// A device's primary context.
struct CUctx_st {
  std::shared_ptr<CUstream_st> default_stream = NewStream(true);
  /// Those that may have work, even if destroyed. The last was given work most recently.
  std::vector<std::shared_ptr<CUstream_st>> busy_streams;
  /// The first fault of a kernel that no call has reported yet.
  std::optional<cuda_emulator::Failure> fault;

  std::shared_ptr<CUstream_st> NewStream(bool blocking);
  void Drain();

  /// Ends each call in which the host waits. Unlike the hardware, it forgets a fault once thrown.
  void FinishSynchronizing();
};

namespace cuda_emulator {

/// Each throws if the calling thread has no current context, or the stream is of another.
CUctx_st& CurrentContext();
CUstream_st& FindStream(CUstream handle);

}  // namespace cuda_emulator
