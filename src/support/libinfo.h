#pragma once

#include <span>

namespace tvm {

struct LibInfoEntry {
  const char* name;
  const char* value;
};

/// How this library was built: every CMake option, the commit, and the toolchain's versions.
std::span<const LibInfoEntry> LibInfo();

}  // namespace tvm
