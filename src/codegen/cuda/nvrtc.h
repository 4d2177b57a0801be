#pragma once

#include <string>

namespace tvm::codegen {

struct CudaBinary {
  std::string cubin;
  std::string ptx;
  std::string log;  ///< With each kernel's registers and spills.
};

/// Compiles for an architecture such as "sm_90". NVRTC is opened on first use: the one that the
/// process has or the loader finds, or else that of the toolkit that libtvm was built with.
CudaBinary CompileWithNvrtc(const std::string& source, const std::string& arch);

}  // namespace tvm::codegen
