#pragma once

#include <deque>

#include "runtime/vulkan/queue.h"

namespace tvm::runtime::vulkan {

/// Writes to the device's memory through a ring of staging buffers, without waiting for the queue.
/// Its user holds the queue's lock.
class Uploader {
 public:
  Uploader(Device& device, Queue& queue);

  /// Waits only while every staging buffer is yet to be read.
  void Write(const Buffer& to, int64_t offset, const char* from, int64_t bytes);

 private:
  static constexpr int64_t kStageBytes = 4 << 20;
  static constexpr size_t kMostStages = 16;

  struct Stage {
    Buffer buffer;
    int64_t used_bytes = 0;
    Ticket last_reader = 0;
  };

  Stage& StageWithRoom();

  Device& device_;
  Queue& queue_;
  std::deque<Stage> stages_;  ///< The last is being filled, and the first was filled longest ago.
};

}  // namespace tvm::runtime::vulkan
