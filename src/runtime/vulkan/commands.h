#pragma once

#include "runtime/vulkan/device.h"

namespace tvm::runtime::vulkan {

/// A command buffer. It has a pool of its own, so it needs no lock that others share.
class Commands {
 public:
  explicit Commands(const Device& device);

  VkCommandBuffer handle() const { return handle_; }

  /// Forgets earlier commands, which must have finished.
  void Begin(VkCommandBufferUsageFlags usage);
  void End();

  /// What follows waits for all that the queue was given before, and sees what it wrote.
  void Barrier();
  /// The same at less cost, where both sides are kernels and a `Barrier` came before the first.
  void BarrierBetweenKernels();
  /// The host sees what earlier copies wrote, once it has waited for them.
  void BarrierBeforeHost();

  /// Starts with a `Barrier`.
  void Copy(const Buffer& to, int64_t to_offset, const Buffer& from, int64_t from_offset,
            int64_t bytes);

 private:
  void Order(VkPipelineStageFlags before, VkAccessFlags written, VkPipelineStageFlags after,
             VkAccessFlags accessed);

  VkDevice device_;
  Owned<VkCommandPool> pool_;
  VkCommandBuffer handle_ = nullptr;
};

}  // namespace tvm::runtime::vulkan
