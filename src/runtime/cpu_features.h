#pragma once

#include <string>
#include <vector>

namespace tvm::runtime {

/// What a library's code needs of the machine.
struct CpuRequirements {
  std::string triple;                 ///< As LLVM writes it: "x86_64-unknown-linux-gnu".
  std::vector<std::string> features;  ///< LLVM's names, with no sign: "avx2".
};

/// This machine's triple, and the instruction set extensions that both its CPU and its kernel
/// support. Only extensions that a compiler uses for arithmetic and memory access are looked for.
const CpuRequirements& HostCpu();

/// Throws unless this machine can run such code. A feature that HostCpu does not look for counts as
/// missing. `subject` names the code in the message.
void CheckHostCanRun(const CpuRequirements& requirements, const std::string& subject);

}  // namespace tvm::runtime
