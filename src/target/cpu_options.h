#pragma once

#include "target/option_reader.h"
#include "target/target.h"

namespace tvm::target {

/// Sets the triple, the CPU, its features and its facts.
void ReadCpuOptions(OptionReader& options, Target& target);

}  // namespace tvm::target
