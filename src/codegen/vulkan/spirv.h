#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tvm::codegen {

/// The words of a SPIR-V module.
using Spirv = std::vector<uint32_t>;

/// Forbids the driver to reassociate floats, or to assume that none is NaN, infinite or -0. GLSL
/// can ask for the first only one variable at a time, and for the second not at all.
Spirv WithExactFloats(const Spirv& module);

/// What the module needs of a device, by the names of runtime::DeviceCode::features.
std::vector<std::string> FeaturesOf(const Spirv& module);

}  // namespace tvm::codegen
