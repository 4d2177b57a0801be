#include "runtime/vulkan/uploader.h"

#include <algorithm>
#include <cstring>

namespace tvm::runtime::vulkan {

Uploader::Uploader(Device& device, Queue& queue) : device_(device), queue_(queue) {
  stages_.push_back({device.NewBuffer(kStageBytes, MemoryUse::kUploads)});
}

void Uploader::Write(const Buffer& to, int64_t offset, const char* from, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    Stage& stage = StageWithRoom();
    const int64_t size = std::min(kStageBytes - stage.used_bytes, bytes - done);
    // A submission makes the host's earlier writes visible to the device.
    std::memcpy(stage.buffer.mapped + stage.used_bytes, from + done, size);
    queue_.OpenBatch().Copy(to, offset + done, stage.buffer, stage.used_bytes, size);
    stage.last_reader = queue_.open_ticket();
    // Aligned copies are faster.
    stage.used_bytes += (size + Device::kAlignment - 1) / Device::kAlignment * Device::kAlignment;
    done += size;
    queue_.Added(1);
  }
}

Uploader::Stage& Uploader::StageWithRoom() {
  if (stages_.back().used_bytes < kStageBytes) return stages_.back();
  // If a submission failed, the ticket that it would have had is not to be waited for.
  const Ticket oldest_reader = std::min(stages_.front().last_reader, queue_.Flush());
  if (queue_.Collect() < oldest_reader && stages_.size() < kMostStages) {
    try {
      return stages_.emplace_back(Stage{device_.NewBuffer(kStageBytes, MemoryUse::kUploads)});
    } catch (const Error&) {
      // Memory is short, and waiting needs none.
    }
  }
  queue_.Wait(oldest_reader);
  stages_.push_back({stages_.front().buffer});
  stages_.pop_front();
  return stages_.back();
}

}  // namespace tvm::runtime::vulkan
