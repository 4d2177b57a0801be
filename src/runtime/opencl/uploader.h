#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "runtime/gpu/owned.h"
#include "runtime/opencl/api.h"

namespace tvm::runtime::opencl {

/// Writes to buffers without waiting for the queue. OpenCL reads the source only when the write's
/// turn comes, so this keeps a copy until then. Any thread may use it.
class Uploader {
 public:
  explicit Uploader(cl_command_queue queue) : queue_(queue) {}

  /// Waits only while the copies fill kMostBytes.
  void Write(cl_mem to, int64_t offset, const char* from, int64_t bytes);
  /// Frees the copies that have been read.
  void Collect();

 private:
  static constexpr int64_t kPieceBytes = 4 << 20;
  static constexpr int64_t kMostBytes = 64 << 20;

  struct Piece {
    std::vector<char> bytes;
    Owned<cl_event> written;
  };

  void DropFinished();

  cl_command_queue queue_;
  std::mutex mutex_;
  std::deque<Piece> pieces_;
  int64_t held_bytes_ = 0;
};

}  // namespace tvm::runtime::opencl
