#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/vulkan/commands.h"

namespace tvm::runtime::vulkan {

struct Kernel final : GpuKernel {
  std::vector<bool> is_address;
  Owned<VkPipeline> pipeline;
};

/// Makes kernels, and the commands that launch them. A kernel reaches every tensor by its address,
/// so there are no descriptors, and no tensor is limited to the range of a binding. Any thread may
/// use it.
class Dispatcher {
 public:
  /// One vkCmdUpdateBuffer writes them all, and could write eight times as many.
  static constexpr int64_t kMostArguments = 1024;

  explicit Dispatcher(Device& device);

  std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode& code) const;
  /// Each launch waits for all before it. Its addresses are the device's own.
  void Write(Commands& commands, std::span<const GpuLaunch> launches) const;

 private:
  Owned<VkPipeline> NewPipeline(const std::string& symbol, const std::string& spirv) const;

  const Device& device_;
  Owned<VkPipelineLayout> layout_;
  /// For arguments that are too many to push. Kernels run one at a time, so all of them share it.
  Buffer spilled_;
};

}  // namespace tvm::runtime::vulkan
