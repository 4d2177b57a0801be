#include "codegen/backend.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <mutex>
#include <spirv-tools/libspirv.hpp>

#include "codegen/gpu/device_backend.h"
#include "codegen/vulkan/glsl_writer.h"
#include "codegen/vulkan/spirv.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace tvm::codegen {
namespace {

Spirv Translate(const std::string& source, const target::GpuFacts& gpu) {
  static std::once_flag initialized;
  std::call_once(initialized, glslang::InitializeProcess);

  TBuiltInResource resources = *GetDefaultResources();
  resources.maxComputeWorkGroupSizeX = static_cast<int>(gpu.limits.threads[0]);
  resources.maxComputeWorkGroupSizeY = static_cast<int>(gpu.limits.threads[1]);
  resources.maxComputeWorkGroupSizeZ = static_cast<int>(gpu.limits.threads[2]);

  constexpr int kDialectVersion = 100;
  constexpr auto kRules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  const char* text = source.c_str();
  glslang::TShader shader(EShLangCompute);
  shader.setStrings(&text, 1);
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan,
                     kDialectVersion);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_2);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_5);
  if (!shader.parse(&resources, kDialectVersion, /*forwardCompatible=*/false, kRules)) {
    throw InternalError("glslang rejected the generated code:\n", shader.getInfoLog());
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(kRules)) {
    throw InternalError("glslang cannot link the generated code:\n", program.getInfoLog());
  }
  Spirv module;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), module);
  return module;
}

/// A driver may do anything with a module that is invalid.
void Validate(const Spirv& module) {
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  std::string problem;
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&,
                               const char* message) { problem += message; });
  if (!tools.Validate(module)) throw InternalError("the generated SPIR-V is invalid: ", problem);
}

std::string Disassemble(const Spirv& module) {
  std::string text;
  if (!spvtools::SpirvTools(SPV_ENV_VULKAN_1_2).Disassemble(module, &text)) {
    throw InternalError("the generated SPIR-V cannot be disassembled");
  }
  return text;
}

}  // namespace

DeviceObject CompileForVulkan(std::span<const lower::DeviceKernel> kernels,
                              const target::GpuFacts& gpu,
                              const std::vector<std::string>& listing_formats) {
  DeviceObject object{{.device = kDLVulkan}};
  runtime::DeviceCode& code = object.code;
  for (const lower::DeviceKernel& kernel : kernels) {
    const std::string source = GlslSource(kernel);
    const Spirv module = WithExactFloats(Translate(source, gpu));
    CheckInterrupt();
    Validate(module);
    code.kernels.push_back(DescribeKernel(kernel, code.units.size()));
    code.units.push_back({std::string(reinterpret_cast<const char*>(module.data()),
                                      module.size() * sizeof(uint32_t))});
    for (std::string& feature : FeaturesOf(module)) code.features.push_back(std::move(feature));
    if (Asks(listing_formats, "glsl")) object.listings.push_back({"glsl", source});
    if (Asks(listing_formats, "spvasm")) {
      object.listings.push_back({"spvasm", Text("; ", kernel.name, "\n", Disassemble(module))});
    }
  }
  return object;
}

}  // namespace tvm::codegen
