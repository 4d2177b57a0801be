#pragma once

#include <atomic>
#include <memory>

#include "runtime/gpu/owned.h"
#include "runtime/vulkan/physical_device.h"

namespace tvm::runtime::vulkan {

enum class MemoryUse { kTensors, kUploads, kDownloads };

/// One allocation of the driver's, with a buffer over all of it.
struct Buffer {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> handle;
  int64_t bytes = 0;
  VkDeviceAddress address = 0;  ///< For tensors. It is aligned to Device::kAlignment.
  char* mapped = nullptr;       ///< For the other uses. It is coherent.
};

/// A logical device with one queue. It outlives all that it makes, and any thread may use it.
class Device {
 public:
  static constexpr int64_t kAlignment = 64;

  explicit Device(const PhysicalDevice& physical);

  const PhysicalDevice& physical() const { return physical_; }
  VkDevice handle() const { return handle_.get(); }

  /// Calls one of Vulkan's vkCreate functions. `action` is for the error.
  template <typename Request, typename Handle>
  Owned<Handle> Create(VkResult (*create)(VkDevice, const Request*, const VkAllocationCallbacks*,
                                          Handle*),
                       void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                       const Request& request, std::string_view action) const {
    Handle created = nullptr;
    Check(create(handle(), &request, nullptr, &created), action);
    return Adopt(created, destroy);
  }

  template <typename Handle>
  Owned<Handle> Adopt(Handle created,
                      void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) const {
    return Own(created, [=, device = handle()](Handle owned) { destroy(device, owned, nullptr); });
  }

  Buffer NewBuffer(int64_t bytes, MemoryUse use);

 private:
  uint32_t MemoryType(uint32_t allowed, MemoryUse use) const;
  Owned<VkDeviceMemory> NewMemory(const VkMemoryRequirements& needs, MemoryUse use,
                                  const std::string& action);

  const PhysicalDevice physical_;
  Owned<VkDevice> handle_;
  std::atomic<uint32_t> allocations_ = 0;
  std::atomic<VkDeviceSize> allocated_bytes_[VK_MAX_MEMORY_HEAPS] = {};
};

}  // namespace tvm::runtime::vulkan
