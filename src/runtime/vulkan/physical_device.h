#pragma once

#include <string>
#include <vector>

#include "runtime/gpu/driver.h"
#include "runtime/vulkan/api.h"

namespace tvm::runtime::vulkan {

/// The features that libtvm turns on. Nothing links the parts.
struct Features {
  VkPhysicalDeviceFeatures core{};
  VkPhysicalDeviceVulkan11Features of_11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features of_12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
};

/// A device that has all that libtvm needs.
struct PhysicalDevice {
  VkPhysicalDevice handle;
  GpuInfo info;
  Features features;
  VkPhysicalDeviceMemoryProperties memory;
  uint32_t most_allocations;
  uint32_t queue_family;
  uint32_t timestamp_bits;  ///< 0 if the queue has no clock.
  double seconds_per_tick;
};

/// Discrete GPUs, then integrated ones, then the rest. If there are none, throws with the reasons.
std::vector<PhysicalDevice> FindPhysicalDevices();

}  // namespace tvm::runtime::vulkan
