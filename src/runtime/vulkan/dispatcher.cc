#include "runtime/vulkan/dispatcher.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace tvm::runtime::vulkan {
namespace {

using PushConstants = std::array<int64_t, kVulkanPushedArguments>;

std::vector<uint32_t> WordsOf(const std::string& symbol, const std::string& spirv) {
  constexpr uint32_t kMagic = 0x07230203;
  constexpr size_t kHeaderWords = 5;
  std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
  if (words.size() >= kHeaderWords && spirv.size() % sizeof(uint32_t) == 0) {
    std::memcpy(words.data(), spirv.data(), spirv.size());
    if (words[0] == kMagic) return words;
  }
  throw DeviceError("Vulkan could not load the kernel ", symbol, ": its code is not SPIR-V.");
}

}  // namespace

Dispatcher::Dispatcher(Device& device)
    : device_(device),
      spilled_(device.NewBuffer(kMostArguments * sizeof(int64_t), MemoryUse::kTensors)) {
  const VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(PushConstants)};
  const VkPipelineLayoutCreateInfo request{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .pushConstantRangeCount = 1,
                                           .pPushConstantRanges = &pushed};
  layout_ = device.Create(Vk().CreatePipelineLayout, Vk().DestroyPipelineLayout, request,
                          "lay out kernels' arguments");
}

std::vector<std::unique_ptr<GpuKernel>> Dispatcher::Load(const DeviceCode& code) const {
  std::vector<Owned<VkPipeline>> pipelines(code.units.size());
  std::vector<std::unique_ptr<GpuKernel>> kernels;
  for (const KernelInfo& info : code.kernels) {
    Owned<VkPipeline>& pipeline = pipelines[info.unit];
    if (!pipeline) pipeline = NewPipeline(info.symbol, code.units[info.unit].code);
    auto kernel = std::make_unique<Kernel>();
    kernel->is_address = info.is_address;
    kernel->pipeline = pipeline;
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

Owned<VkPipeline> Dispatcher::NewPipeline(const std::string& symbol,
                                          const std::string& spirv) const {
  const std::string action = "load the kernel " + symbol;
  const std::vector<uint32_t> words = WordsOf(symbol, spirv);
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = spirv.size(),
                                      .pCode = words.data()};
  const Owned<VkShaderModule> shader =
      device_.Create(Vk().CreateShaderModule, Vk().DestroyShaderModule, code, action);
  const VkComputePipelineCreateInfo request{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = shader.get(),
                .pName = "main"},
      .layout = layout_.get()};
  VkPipeline pipeline = nullptr;
  Check(Vk().CreateComputePipelines(device_.handle(), nullptr, 1, &request, nullptr, &pipeline),
        action);
  return device_.Adopt(pipeline, Vk().DestroyPipeline);
}

void Dispatcher::Write(Commands& commands, std::span<const GpuLaunch> launches) const {
  for (const GpuLaunch& launch : launches) {
    const std::vector<int64_t>& arguments = launch.arguments;
    PushConstants pushed{};
    if (arguments.size() > pushed.size()) {
      commands.Barrier();
      Vk().CmdUpdateBuffer(commands.handle(), spilled_.handle.get(), 0,
                           arguments.size() * sizeof(int64_t), arguments.data());
      commands.Barrier();
      pushed[0] = static_cast<int64_t>(spilled_.address);
    } else {
      if (&launch == launches.data()) {
        commands.Barrier();
      } else {
        commands.BarrierBetweenKernels();
      }
      std::copy(arguments.begin(), arguments.end(), pushed.begin());
    }
    Vk().CmdBindPipeline(commands.handle(), VK_PIPELINE_BIND_POINT_COMPUTE,
                         static_cast<const Kernel*>(launch.kernel)->pipeline.get());
    Vk().CmdPushConstants(commands.handle(), layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                          sizeof pushed, pushed.data());
    Vk().CmdDispatch(commands.handle(), launch.blocks[0], launch.blocks[1], launch.blocks[2]);
  }
}

}  // namespace tvm::runtime::vulkan
