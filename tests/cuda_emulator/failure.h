#pragma once

#include <cuda.h>

#include <sstream>
#include <string>

namespace cuda_emulator {

/// What a driver call returns, and what `cuGetErrorString` then says about it.
struct Failure {
  CUresult code;
  std::string message;
};

std::string Join(const auto&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

/// Fails the driver call that is under way. A kernel's thread has `Fault` for this.
void Require(bool condition, CUresult code, const auto&... message) {
  if (!condition) throw Failure{code, Join(message...)};
}

}  // namespace cuda_emulator
