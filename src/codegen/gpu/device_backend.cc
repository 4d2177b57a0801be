#include "codegen/gpu/device_backend.h"

#include <algorithm>
#include <cctype>
#include <limits>
#include <set>

#include "codegen/jobs.h"
#include "codegen/program.h"
#include "runtime/device_api.h"
#include "support/error.h"
#include "tir/traverse.h"

namespace tvm::codegen {
namespace {

using lower::DeviceKernel;

/// A job is closed at this many expression nodes, which take NVRTC about a second.
constexpr int64_t kNodesPerJob = 4000;
/// Drivers name files after kernels.
constexpr size_t kLongestSymbol = 100;

struct DeviceBackend {
  std::string option;
  std::vector<std::string> listing_formats;
  decltype(&CompileForCuda) compile = nullptr;  ///< Null if this build lacks it.
  int64_t nodes_per_job = kNodesPerJob;
};

DeviceBackend BackendOf(DLDeviceType device) {
  DeviceBackend cuda{"USE_CUDA", {"cu", "ptx", "ptxas"}};
  // The driver does the work, and it takes least time over one program.
  DeviceBackend opencl{"USE_OPENCL", {"cl"}, nullptr, std::numeric_limits<int64_t>::max()};
  DeviceBackend vulkan{"USE_VULKAN", {"glsl", "spvasm"}};
  DeviceBackend rocm{"USE_ROCM", {"amdgpu_ll", "amdgcn"}};
#ifdef TVM_USE_CUDA
  cuda.compile = CompileForCuda;
#endif
#ifdef TVM_USE_OPENCL
  opencl.compile = CompileForOpenCl;
#endif
#ifdef TVM_USE_VULKAN
  vulkan.compile = CompileForVulkan;
#endif
#ifdef TVM_USE_ROCM
  rocm.compile = CompileForRocm;
#endif
  switch (device) {
    case kDLCUDA:
      return cuda;
    case kDLOpenCL:
      return opencl;
    case kDLVulkan:
      return vulkan;
    case kDLROCM:
      return rocm;
    default:
      throw InternalError("no GPU has the DLPack type ", static_cast<int>(device));
  }
}

/// This does not depend on the number of threads, so that the code does not either.
std::vector<std::span<const DeviceKernel>> Partition(std::span<const DeviceKernel> kernels,
                                                     int64_t nodes_per_job) {
  std::vector<std::span<const DeviceKernel>> parts;
  while (!kernels.empty()) {
    size_t count = 0;
    for (int64_t nodes = 0; count < kernels.size() && nodes < nodes_per_job; ++count) {
      tir::VisitExprs(kernels[count].body, [&](const tir::Expr&) { ++nodes; });
    }
    parts.push_back(kernels.first(count));
    kernels = kernels.subspan(count);
  }
  return parts;
}

/// A kernel may call the built-in functions of its language, whose names go into its source.
void CheckExternalCall(const tir::Expr& expr, DLDeviceType device) {
  const auto* call = expr.As<tir::Call>();
  if (call == nullptr || !tir::IsExternal(call->op) || call->op == tir::Intrinsic::kPackedTensor)
    return;
  const std::string& name = call->args[0].As<tir::StringImm>()->value;
  const auto refuse = [&](const char* reason) {
    throw Unsupported("a GPU kernel cannot call \"", name, "\": ", reason, ".");
  };
  if (call->op == tir::Intrinsic::kCallPacked) refuse("only the host calls packed functions");
  if (device == kDLROCM) refuse("ROCm kernels are linked with no library");
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 ||
      !std::all_of(name.begin(), name.end(), is_allowed))
    refuse("that is not an identifier");
  for (size_t i = 1; i < call->args.size(); ++i) {
    if (call->args[i].dtype().is_handle()) refuse("it can pass only numbers");
  }
}

DeviceObject Merge(std::vector<DeviceObject> objects, const target::GpuFacts& gpu) {
  DeviceObject whole{{.device = gpu.device, .arch = gpu.arch}};
  std::set<std::string> features;
  for (DeviceObject& object : objects) {
    for (runtime::KernelInfo& kernel : object.code.kernels) {
      kernel.unit += whole.code.units.size();
      whole.code.kernels.push_back(std::move(kernel));
    }
    for (runtime::CodeUnit& unit : object.code.units) whole.code.units.push_back(std::move(unit));
    for (Listing& listing : object.listings) whole.listings.push_back(std::move(listing));
    features.insert(object.code.features.begin(), object.code.features.end());
  }
  whole.code.features.assign(features.begin(), features.end());
  return whole;
}

}  // namespace

std::vector<std::string> DeviceListingFormats(DLDeviceType device) {
  return BackendOf(device).listing_formats;
}

void RequireDeviceBackend(DLDeviceType device) {
  const DeviceBackend backend = BackendOf(device);
  if (backend.compile) return;
  throw Unsupported("this build of libtvm cannot compile for ", runtime::DeviceKindName(device),
                    ". Build it with -D", backend.option, "=ON.");
}

DeviceObject CompileKernels(std::vector<DeviceKernel> kernels, const target::GpuFacts& gpu,
                            const std::vector<std::string>& listing_formats) {
  RequireDeviceBackend(gpu.device);
  const DeviceBackend backend = BackendOf(gpu.device);
  for (size_t number = 0; number < kernels.size(); ++number) {
    tir::VisitExprs(kernels[number].body,
                    [&](const tir::Expr& expr) { CheckExternalCall(expr, gpu.device); });
    std::string& name = kernels[number].name;
    name = ("k" + std::to_string(number) + "_" + name).substr(0, kLongestSymbol);
  }
  const auto parts = Partition(kernels, backend.nodes_per_job);
  std::vector<DeviceObject> objects(parts.size());
  RunJobs(parts.size(), [&](size_t index) {
    objects[index] = backend.compile(parts[index], gpu, listing_formats);
  });
  return Merge(std::move(objects), gpu);
}

int64_t SharedBytes(const tir::Buffer& buffer) {
  constexpr int64_t kAlignment = runtime::kGpuTensorAlignment;
  return (StackElements(buffer) * buffer->dtype.bytes() + kAlignment - 1) / kAlignment * kAlignment;
}

runtime::KernelInfo DescribeKernel(const DeviceKernel& kernel, uint32_t unit) {
  runtime::KernelInfo info{
      .symbol = kernel.name, .unit = unit, .threads = kernel.threads, .failures = kernel.failures};
  for (const tir::Buffer& buffer : kernel.shared) info.shared_bytes += SharedBytes(buffer);
  for (const tir::Param& param : kernel.params) {
    info.is_address.push_back(std::holds_alternative<tir::Buffer>(param));
  }
  return info;
}

}  // namespace tvm::codegen
