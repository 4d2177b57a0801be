#include "runtime/vulkan/commands.h"
#include "runtime/vulkan/heap.h"
#include "testing/gpu_test.h"

namespace tvm::runtime::vulkan {
namespace {

using ::testing::HasSubstr;
using testing::IsDeviceError;

class Vulkan : public testing::GpuTest {
 protected:
  /// A second logical device, for tests of the driver's parts.
  static Device& OwnDevice() {
    static Device* const device = new Device(FindPhysicalDevices()[0]);
    return *device;
  }
};

INSTANTIATE_TEST_SUITE_P(, Vulkan, ::testing::Values(testing::GpuKind{"vulkan", kDLVulkan}),
                         ::testing::PrintToStringParamName());

TEST_P(Vulkan, ValidationCatchesMisuseAndAMissingBarrier) {
  const Buffer buffer = OwnDevice().NewBuffer(256, MemoryUse::kTensors);
  Commands commands(OwnDevice());
  commands.Begin(0);
  commands.Copy(buffer, 128, buffer, 0, 64);
  commands.Copy(buffer, 0, buffer, 128, 64);
  EXPECT_EQ(testing::vulkan_validation->TakeMessages(), "");

  const VkBufferCopy region{.srcOffset = 0, .dstOffset = 192, .size = 64};
  Vk().CmdCopyBuffer(commands.handle(), buffer.handle.get(), buffer.handle.get(), 1, &region);
  EXPECT_THAT(testing::vulkan_validation->TakeMessages(), HasSubstr("SYNC-HAZARD-READ"))
      << "Install the package vulkan-validationlayers.";

  commands.Copy(buffer, 0, buffer, 250, 64);
  EXPECT_THAT(testing::vulkan_validation->TakeMessages(), HasSubstr("VUID-vkCmdCopyBuffer"));
}

TEST_P(Vulkan, TheHeapSharesABlockAndJoinsItsGaps) {
  Heap heap(OwnDevice());
  const Heap::Range ranges[] = {heap.Allocate(1), heap.Allocate(65), heap.Allocate(64),
                                heap.Allocate(1)};
  for (const Heap::Range& range : ranges) EXPECT_EQ(&range.buffer(), &ranges[0].buffer());
  for (int position : {0, 2, 1}) EXPECT_EQ(heap.Free(ranges[position]), nullptr);
  const Heap::Range joined = heap.Allocate(256);
  EXPECT_EQ(joined.offset, 0);
  EXPECT_EQ(heap.Free(ranges[3]), nullptr);
  EXPECT_NE(heap.Free(joined), nullptr);
}

TEST_P(Vulkan, KeepsToTheLimitOnAllocations) {
  PhysicalDevice physical = OwnDevice().physical();
  physical.most_allocations = 1;
  Device device(physical);
  auto allocate = [&] { return device.NewBuffer(64, MemoryUse::kTensors); };
  allocate();
  const Buffer only = allocate();
  EXPECT_THAT(allocate, IsDeviceError("allows no more"));
}

TEST_P(Vulkan, RefusesCodeThatIsNotSpirV) {
  for (const std::string& bytes : {std::string(), std::string(21, 'x'), std::string(24, 'x')}) {
    const DeviceCode code{.device = kDLVulkan,
                          .units = {{bytes}},
                          .kernels = {{.symbol = "k", .threads = {1, 1, 1}}}};
    EXPECT_THAT([&] { gpu->Load(code); }, IsDeviceError("the kernel k: its code is not SPIR-V"));
  }
}

TEST(VulkanDeathTest, WithNoDriverSaysWhatToInstall) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto look = [] {
    unsetenv("VK_DRIVER_FILES");
    setenv("VK_ICD_FILENAMES", "/nonexistent.json", 1);
    std::cerr << VulkanGpus().why_absent;
    std::exit(VulkanGpus().devices.size());
  };
  EXPECT_EXIT(look(), ::testing::ExitedWithCode(0), "Install .*your GPU's driver");
}

}  // namespace
}  // namespace tvm::runtime::vulkan
