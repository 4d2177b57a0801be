#pragma once

#include <dlpack/dlpack.h>
#include <tvm/runtime/error.h>

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// A library's GPU kernels, as an artifact stores them.
//
// Each argument of a kernel is 64 bits: an integer, or the address of a tensor.
//
//   CUDA, ROCm   One parameter for each.
//   OpenCL       A `long` for an integer. For an address, a buffer and then a `long` byte offset.
//   Vulkan       Push constants, in which an address is a buffer device address. With more than
//                kVulkanPushedArguments, the one push constant is the address of them all.

namespace tvm::runtime {

inline constexpr std::string_view kDeviceCodeSection = "device";

inline constexpr std::array kGpuKinds = {kDLCUDA, kDLOpenCL, kDLVulkan, kDLROCM};

/// As many as fit the 128 bytes of push constants that every device has.
inline constexpr size_t kVulkanPushedArguments = 16;

/// A way in which a kernel can fail. Each `{}` in the message shows one of the recorded values.
struct KernelFailure {
  ErrorKind kind;
  std::string message;
};

/// Where a kernel records a failure, as int32 words. The first thread to swap 1 into word 0 writes
/// the others, and each value takes two, low first.
namespace failure_record {
inline constexpr int kClaimed = 0;
inline constexpr int kTag = 1;      ///< The argument with which the runtime tells launches apart.
inline constexpr int kFailure = 2;  ///< A position in the kernel's `failures`.
inline constexpr int kValues = 4;
inline constexpr int kMostValues = 6;
inline constexpr int kWords = kValues + 2 * kMostValues;
}  // namespace failure_record

struct KernelInfo {
  std::string symbol;
  uint32_t unit = 0;  ///< The one that holds its code.
  std::array<int64_t, 3> threads{};
  int64_t shared_bytes = 0;
  /// The part of that which a CUDA launch must ask for.
  int64_t dynamic_shared_bytes = 0;
  std::vector<bool> is_address{};  ///< For each argument.
  /// If there are any, the last two arguments come from the runtime and not from the host's code:
  /// the address of a failure record, and a tag.
  std::vector<KernelFailure> failures{};
};

/// What a driver loads in one step.
struct CodeUnit {
  /// A cubin, OpenCL C, a SPIR-V module whose one entry point is "main", or an AMDGPU code object.
  std::string code;
  std::string portable_code{};  ///< PTX, for GPUs that are newer than the cubin's.
};

struct DeviceCode {
  DLDeviceType device;
  std::string arch{};
  /// What the code needs of the device that not all have: "float64", "int8" or "int16".
  std::vector<std::string> features{};
  std::vector<CodeUnit> units{};
  std::vector<KernelInfo> kernels{};
  /// The names of the manifest's functions that take tensors on the host, and launch nothing.
  std::vector<std::string> host_functions{};
};

std::string WriteDeviceCode(const DeviceCode& code);
/// Every index in the result is in range. `subject` names the file in errors.
DeviceCode ReadDeviceCode(std::string_view bytes, const std::string& subject);

}  // namespace tvm::runtime
