#pragma once

#include <optional>
#include <string>

#include "target/option_reader.h"
#include "target/target.h"

namespace tvm::target {

/// The GPU that the options name, or else the first one of that kind in this machine, or else the
/// kind's baseline. Gives nothing if `kind` is no GPU's.
std::optional<GpuFacts> ReadGpuOptions(const std::string& kind, OptionReader& options);

}  // namespace tvm::target
