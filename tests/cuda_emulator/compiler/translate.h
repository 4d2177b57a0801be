#pragma once

#include <string>

#include "cuda_emulator/compiler/image.h"

namespace cuda_emulator {

/// Rewrites what kernel/builtins.h cannot define away: `asm` statements, `__shared__` variables and
/// the kernels' entries. Lines keep their numbers. Throws on PTX that the emulator does not model.
std::string TranslateForHost(const Program& program);

}  // namespace cuda_emulator
