#include "runtime/vulkan/physical_device.h"

#include <algorithm>
#include <map>
#include <optional>

#include "runtime/gpu/address_table.h"
#include "runtime/vulkan/dispatcher.h"
#include "support/error.h"

namespace tvm::runtime::vulkan {
namespace {

/// What one of Vulkan's functions that take a count and an array lists.
template <typename Item, typename Function>
std::vector<Item> List(const Function& function) {
  uint32_t count = 0;
  function(&count, nullptr);
  std::vector<Item> items(count);
  function(&count, items.data());
  items.resize(count);
  return items;
}

bool HasExtension(VkPhysicalDevice device, std::string_view name) {
  const auto all = List<VkExtensionProperties>([&](uint32_t* count, VkExtensionProperties* items) {
    Check(Vk().EnumerateDeviceExtensionProperties(device, nullptr, count, items),
          "describe a device");
  });
  return std::any_of(all.begin(), all.end(), [&](auto& one) { return one.extensionName == name; });
}

template <typename Properties>
Properties PropertiesOf(VkPhysicalDevice device, VkStructureType type) {
  Properties properties{type};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &properties};
  Vk().GetPhysicalDeviceProperties2(device, &all);
  return properties;
}

/// Those that the device has, of the ones that libtvm uses. Others can cost speed when they are on.
Features UsefulFeatures(VkPhysicalDevice device) {
  Features has;
  has.of_11.pNext = &has.of_12;
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &has.of_11};
  Vk().GetPhysicalDeviceFeatures2(device, &all);
  Features useful;
  useful.core.shaderInt64 = all.features.shaderInt64;
  useful.core.shaderInt16 = all.features.shaderInt16;
  useful.core.shaderFloat64 = all.features.shaderFloat64;
  useful.of_11.storageBuffer16BitAccess = has.of_11.storageBuffer16BitAccess;
  useful.of_12.storageBuffer8BitAccess = has.of_12.storageBuffer8BitAccess;
  useful.of_12.shaderInt8 = has.of_12.shaderInt8;
  useful.of_12.shaderFloat16 = has.of_12.shaderFloat16;
  useful.of_12.bufferDeviceAddress = has.of_12.bufferDeviceAddress;
  useful.of_12.timelineSemaphore = has.of_12.timelineSemaphore;
  return useful;
}

std::vector<std::string> FeatureNames(const Features& has,
                                      const VkPhysicalDeviceFloatControlsProperties& floats) {
  std::vector<std::string> names;
  if (has.of_12.shaderInt8 && has.of_12.storageBuffer8BitAccess) names.push_back("int8");
  if (has.core.shaderInt16 && has.of_11.storageBuffer16BitAccess) names.push_back("int16");
  if (has.core.shaderFloat64 && floats.shaderSignedZeroInfNanPreserveFloat64)
    names.push_back("float64");
  return names;
}

/// The size of the heap that tensors go to. Every device has such a type of memory.
int64_t LocalBytes(const VkPhysicalDeviceMemoryProperties& memory) {
  const VkMemoryType* type = memory.memoryTypes;
  while ((type->propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) == 0) ++type;
  return memory.memoryHeaps[type->heapIndex].size;
}

int64_t MostBufferBytes(VkPhysicalDevice device) {
  VkDeviceSize most = PropertiesOf<VkPhysicalDeviceMaintenance3Properties>(
                          device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
                          .maxMemoryAllocationSize;
  if (HasExtension(device, VK_KHR_MAINTENANCE_4_EXTENSION_NAME)) {
    const auto properties = PropertiesOf<VkPhysicalDeviceMaintenance4PropertiesKHR>(
        device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES_KHR);
    most = std::min(most, properties.maxBufferSize);
  }
  return std::min<VkDeviceSize>(most, kMostAddressedBytes);
}

/// Only vendors' extensions tell.
std::optional<int64_t> ComputeUnits(VkPhysicalDevice device) {
  if (HasExtension(device, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
    return PropertiesOf<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
               device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
        .shaderSMCount;
  }
  if (HasExtension(device, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME)) {
    return PropertiesOf<VkPhysicalDeviceShaderCoreProperties2AMD>(
               device, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
        .activeComputeUnitCount;
  }
  return std::nullopt;
}

GpuLimits LimitsOf(VkPhysicalDevice device, const VkPhysicalDeviceLimits& stated,
                   int64_t memory_bytes) {
  GpuLimits limits;
  limits.threads_per_block = stated.maxComputeWorkGroupInvocations;
  for (int axis = 0; axis < 3; ++axis) {
    limits.threads[axis] = stated.maxComputeWorkGroupSize[axis];
    // A kernel reads its block's position as an int32.
    limits.blocks[axis] = std::min<int64_t>(stated.maxComputeWorkGroupCount[axis], INT32_MAX);
  }
  limits.shared_bytes = stated.maxComputeSharedMemorySize;
  limits.buffer_bytes = std::min(MostBufferBytes(device), memory_bytes);
  limits.arguments = Dispatcher::kMostArguments;
  limits.compute_units = ComputeUnits(device).value_or(limits.compute_units);
  return limits;
}

/// Throws if the device lacks something.
PhysicalDevice Describe(VkPhysicalDevice handle, const VkPhysicalDeviceProperties& properties) {
  auto require = [&](bool has, const char* what) {
    if (!has) throw DeviceError(properties.deviceName, " lacks ", what, ".");
  };
  require(properties.apiVersion >= VK_API_VERSION_1_2, "Vulkan 1.2");
  PhysicalDevice device{.handle = handle, .features = UsefulFeatures(handle)};
  require(device.features.of_12.bufferDeviceAddress, "bufferDeviceAddress");
  require(device.features.of_12.timelineSemaphore, "timelineSemaphore");
  require(device.features.core.shaderInt64, "shaderInt64");
  const auto floats = PropertiesOf<VkPhysicalDeviceFloatControlsProperties>(
      handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
  require(floats.shaderSignedZeroInfNanPreserveFloat32, "shaderSignedZeroInfNanPreserveFloat32");

  const auto families = List<VkQueueFamilyProperties>([&](uint32_t* count, auto items) {
    Vk().GetPhysicalDeviceQueueFamilyProperties(handle, count, items);
  });
  // A queue that computes can also copy.
  const auto family = std::find_if(families.begin(), families.end(),
                                   [](auto& one) { return one.queueFlags & VK_QUEUE_COMPUTE_BIT; });
  require(family != families.end(), "a compute queue");
  device.queue_family = family - families.begin();
  device.timestamp_bits = family->timestampValidBits;
  device.seconds_per_tick = 1e-9 * properties.limits.timestampPeriod;

  Vk().GetPhysicalDeviceMemoryProperties(handle, &device.memory);
  device.most_allocations = properties.limits.maxMemoryAllocationCount;
  const int64_t memory_bytes = LocalBytes(device.memory);
  const auto subgroups = PropertiesOf<VkPhysicalDeviceSubgroupProperties>(
      handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  device.info = {.name = properties.deviceName,
                 .features = FeatureNames(device.features, floats),
                 .limits = LimitsOf(handle, properties.limits, memory_bytes),
                 .memory_bytes = memory_bytes,
                 .version = Text(VK_API_VERSION_MAJOR(properties.apiVersion), ".",
                                 VK_API_VERSION_MINOR(properties.apiVersion)),
                 .warp_size = subgroups.subgroupSize};
  return device;
}

int Rank(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return 0;
  if (type == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU) return 1;
  return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? 3 : 2;
}

/// Their instance lasts as long as the process.
std::vector<VkPhysicalDevice> AllDevices() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "libtvm",
                                      .apiVersion = VK_API_VERSION_1_2};
  const VkInstanceCreateInfo request{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  static VkInstance instance;
  const VkResult result = Vk().CreateInstance(&request, nullptr, &instance);
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) return {};
  Check(result, "start");
  return List<VkPhysicalDevice>([](uint32_t* count, VkPhysicalDevice* items) {
    const VkResult listed = Vk().EnumeratePhysicalDevices(instance, count, items);
    // This is how the loader says that no installed driver has found its hardware.
    if (listed != VK_ERROR_INITIALIZATION_FAILED) return Check(listed, "list its devices");
    *count = 0;
  });
}

}  // namespace

std::vector<PhysicalDevice> FindPhysicalDevices() {
  std::multimap<int, PhysicalDevice> ranked;
  std::string reasons;
  for (VkPhysicalDevice handle : AllDevices()) {
    VkPhysicalDeviceProperties properties;
    Vk().GetPhysicalDeviceProperties(handle, &properties);
    try {
      ranked.emplace(Rank(properties.deviceType), Describe(handle, properties));
    } catch (const Error& error) {
      reasons += Text(error.what(), " ");
    }
  }
  if (ranked.empty()) {
    throw DeviceError("Vulkan has no device that libtvm can use. ", reasons,
                      "Install your GPU's driver, or the package mesa-vulkan-drivers, which can "
                      "also run on the CPU.");
  }
  std::vector<PhysicalDevice> devices;
  for (const auto& entry : ranked) devices.push_back(entry.second);
  return devices;
}

}  // namespace tvm::runtime::vulkan
