#include "runtime/cuda/cuda_arch.h"

#include <charconv>
#include <string_view>

#include "support/error.h"

namespace tvm::runtime {
namespace {

struct Arch {
  int version = 0;  ///< Ten times the major version, plus the minor.
  std::string_view suffix;
};

Arch Parse(std::string_view name) {
  constexpr std::string_view kPrefix = "sm_";
  Arch arch;
  if (name.starts_with(kPrefix)) {
    const char* end = name.data() + name.size();
    arch.suffix = {std::from_chars(name.data() + kPrefix.size(), end, arch.version).ptr, end};
  }
  if (arch.version <= 0) throw InvalidInput("\"", name, "\" is not a CUDA architecture.");
  return arch;
}

}  // namespace

const std::string& ChooseCudaImage(const CodeUnit& unit, const std::string& code_arch,
                                   const std::string& gpu_arch) {
  const Arch code = Parse(code_arch);
  const int gpu = Parse(gpu_arch).version;
  const bool is_in_family = code.version / 10 == gpu / 10 && code.version <= gpu;
  if (!unit.code.empty() && (code.suffix == "a" ? code.version == gpu : is_in_family)) {
    return unit.code;
  }
  if (!unit.portable_code.empty() && code.suffix.empty() && code.version <= gpu) {
    return unit.portable_code;
  }
  throw DeviceError("it was compiled for ", code_arch, ", and this GPU is ", gpu_arch,
                    ". Compile it with the target \"cuda -arch=", gpu_arch, "\".");
}

}  // namespace tvm::runtime
