#pragma once

#include <string>

// How a module's source gets from NVRTC's stand-in to the driver's: inside the cubin and the PTX.
// Both stay valid for other readers.

namespace cuda_emulator {

struct Program {
  int arch = 0;
  std::string source;
};

/// `cubin` and `ptx` are what the real NVRTC made, or empty.
std::string CubinWith(const Program& program, std::string cubin);
std::string PtxWith(const Program& program, const std::string& ptx);

/// Throws unless the image came from one of those and a device of architecture `arch` can run it.
Program ReadImage(const char* image, int arch);

}  // namespace cuda_emulator
