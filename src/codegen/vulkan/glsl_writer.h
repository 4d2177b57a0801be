#pragma once

#include <string>

#include "lower/gpu/device_kernel.h"

namespace tvm::codegen {

/// A compute shader in Vulkan's GLSL. It has no descriptors: every tensor is reached by its buffer
/// device address. It calls none of GLSL's transcendental functions, which are imprecise.
std::string GlslSource(lower::DeviceKernel kernel);

}  // namespace tvm::codegen
