#pragma once

#include <vector>

#include "optimize/group.h"
#include "target/target.h"

namespace tvm::optimize {

/// Removes a step that only moves pixels, such as a nearest resize or a reflected padding, if its
/// one reader is Winograd's convolution. That gathers each patch from where the pixels were.
std::vector<Step> ReadThroughCopies(std::vector<Step> steps,
                                    const std::vector<graph::Value>& results,
                                    const target::Target& target);

}  // namespace tvm::optimize
