#include "runtime/vulkan/commands.h"

namespace tvm::runtime::vulkan {
namespace {

constexpr std::string_view kAction = "record commands";

}  // namespace

Commands::Commands(const Device& device) : device_(device.handle()) {
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = device.physical().queue_family};
  pool_ = device.Create(Vk().CreateCommandPool, Vk().DestroyCommandPool, pool, kAction);
  const VkCommandBufferAllocateInfo request{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                            .commandPool = pool_.get(),
                                            .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                            .commandBufferCount = 1};
  Check(Vk().AllocateCommandBuffers(device_, &request, &handle_), kAction);
}

void Commands::Begin(VkCommandBufferUsageFlags usage) {
  Check(Vk().ResetCommandPool(device_, pool_.get(), 0), kAction);
  const VkCommandBufferBeginInfo request{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = usage};
  Check(Vk().BeginCommandBuffer(handle_, &request), kAction);
}

void Commands::End() { Check(Vk().EndCommandBuffer(handle_), kAction); }

void Commands::Barrier() {
  constexpr VkPipelineStageFlags kStages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  Order(kStages, kWrites, kStages,
        kWrites | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT);
}

void Commands::BarrierBetweenKernels() {
  Order(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT,
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
        VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
}

void Commands::BarrierBeforeHost() {
  Order(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
        VK_ACCESS_HOST_READ_BIT);
}

void Commands::Copy(const Buffer& to, int64_t to_offset, const Buffer& from, int64_t from_offset,
                    int64_t bytes) {
  Barrier();
  const VkBufferCopy region{.srcOffset = static_cast<VkDeviceSize>(from_offset),
                            .dstOffset = static_cast<VkDeviceSize>(to_offset),
                            .size = static_cast<VkDeviceSize>(bytes)};
  Vk().CmdCopyBuffer(handle_, from.handle.get(), to.handle.get(), 1, &region);
}

void Commands::Order(VkPipelineStageFlags before, VkAccessFlags written, VkPipelineStageFlags after,
                     VkAccessFlags accessed) {
  const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                .srcAccessMask = written,
                                .dstAccessMask = accessed};
  Vk().CmdPipelineBarrier(handle_, before, after, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

}  // namespace tvm::runtime::vulkan
