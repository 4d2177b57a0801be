#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/cpu_features.h"

namespace tvm::runtime {

struct ParameterInfo {
  std::string name;
  /// Whether this is a tensor that the function stores to.
  bool written = false;
};

/// A function that users call, with the convention of abi.h.
struct FunctionInfo {
  std::string name;
  std::string symbol;
  std::vector<ParameterInfo> parameters;
};

/// What the loader must know about an artifact's code.
struct Manifest {
  CpuRequirements cpu;
  std::vector<FunctionInfo> functions;
};

std::string WriteManifest(const Manifest& manifest);
/// `subject` names the file in errors.
Manifest ReadManifest(std::string_view bytes, const std::string& subject);

}  // namespace tvm::runtime
