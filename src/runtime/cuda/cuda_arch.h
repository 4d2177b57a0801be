#pragma once

#include <string>

#include "runtime/gpu/device_code.h"

namespace tvm::runtime {

/// The form of a unit that runs on a GPU. Both architectures are named as "sm_90". A cubin runs on
/// its own major version from its minor one on, and PTX on any later GPU, unless a suffix such as
/// that of "sm_90a" ties it down. Throws if neither runs.
const std::string& ChooseCudaImage(const CodeUnit& unit, const std::string& code_arch,
                                   const std::string& gpu_arch);

}  // namespace tvm::runtime
