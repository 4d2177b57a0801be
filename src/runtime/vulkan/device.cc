#include "runtime/vulkan/device.h"

#include "support/error.h"

namespace tvm::runtime::vulkan {

Device::Device(const PhysicalDevice& physical) : physical_(physical) {
  Features features = physical.features;
  features.of_11.pNext = &features.of_12;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = physical.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo request{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &features.of_11,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .pEnabledFeatures = &features.core};
  VkDevice created = nullptr;
  Check(Vk().CreateDevice(physical.handle, &request, nullptr, &created),
        "open " + physical.info.name);
  handle_ = Own(created, [](VkDevice owned) { Vk().DestroyDevice(owned, nullptr); });
}

Buffer Device::NewBuffer(int64_t bytes, MemoryUse use) {
  const std::string action = Text("allocate ", bytes, " bytes on ", physical_.info.name);
  VkBufferCreateInfo request{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = static_cast<VkDeviceSize>(bytes),
      .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (use == MemoryUse::kTensors) {
    request.usage |= VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  }
  Buffer buffer{.handle = Create(Vk().CreateBuffer, Vk().DestroyBuffer, request, action),
                .bytes = bytes};
  VkMemoryRequirements needs;
  Vk().GetBufferMemoryRequirements(handle(), buffer.handle.get(), &needs);
  buffer.memory = NewMemory(needs, use, action);
  Check(Vk().BindBufferMemory(handle(), buffer.handle.get(), buffer.memory.get(), 0), action);

  if (use == MemoryUse::kTensors) {
    const VkBufferDeviceAddressInfo query{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                          .buffer = buffer.handle.get()};
    buffer.address = Vk().GetBufferDeviceAddress(handle(), &query);
    if (buffer.address % kAlignment != 0) {
      throw DeviceError("Vulkan could not ", action, " at a multiple of ", kAlignment, ".");
    }
  } else {
    void* mapped = nullptr;
    Check(Vk().MapMemory(handle(), buffer.memory.get(), 0, VK_WHOLE_SIZE, 0, &mapped), action);
    buffer.mapped = static_cast<char*>(mapped);
  }
  return buffer;
}

uint32_t Device::MemoryType(uint32_t allowed, MemoryUse use) const {
  const VkMemoryPropertyFlags required =
      use == MemoryUse::kTensors
          ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
          : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // The host reads memory that it does not cache very slowly.
  const VkMemoryPropertyFlags preferred =
      use == MemoryUse::kDownloads ? required | VK_MEMORY_PROPERTY_HOST_CACHED_BIT : required;
  // Vulkan orders the types so that the first with some flags is the plainest and fastest.
  for (VkMemoryPropertyFlags flags : {preferred, required}) {
    for (uint32_t type = 0; type < physical_.memory.memoryTypeCount; ++type) {
      const VkMemoryPropertyFlags has = physical_.memory.memoryTypes[type].propertyFlags;
      if ((allowed >> type & 1) != 0 && (has & flags) == flags) return type;
    }
  }
  throw DeviceError(physical_.info.name, " lacks a type of memory that Vulkan requires.");
}

Owned<VkDeviceMemory> Device::NewMemory(const VkMemoryRequirements& needs, MemoryUse use,
                                        const std::string& action) {
  const uint32_t type = MemoryType(needs.memoryTypeBits, use);
  const uint32_t heap = physical_.memory.memoryTypes[type].heapIndex;
  // A driver need not check either limit.
  if (allocations_ >= physical_.most_allocations) Check(VK_ERROR_TOO_MANY_OBJECTS, action);
  if (allocated_bytes_[heap] + needs.size > physical_.memory.memoryHeaps[heap].size) {
    Check(VK_ERROR_OUT_OF_DEVICE_MEMORY, action);
  }
  const VkMemoryAllocateFlagsInfo addressed{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                            .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo request{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                     .pNext = use == MemoryUse::kTensors ? &addressed : nullptr,
                                     .allocationSize = needs.size,
                                     .memoryTypeIndex = type};
  VkDeviceMemory memory = nullptr;
  Check(Vk().AllocateMemory(handle(), &request, nullptr, &memory), action);
  ++allocations_;
  allocated_bytes_[heap] += needs.size;
  return Own(memory, [this, heap, bytes = needs.size](VkDeviceMemory owned) {
    Vk().FreeMemory(handle(), owned, nullptr);
    --allocations_;
    allocated_bytes_[heap] -= bytes;
  });
}

}  // namespace tvm::runtime::vulkan
