#include "runtime/gpu/gpu_device.h"

#include <algorithm>

#include "runtime/gpu/context.h"
#include "runtime/tensor_layout.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

/// The bytes that a tensor on a GPU spans.
struct GpuRange {
  explicit GpuRange(const DLTensor& tensor) : context(GpuContext::For(tensor.device)) {
    const AddressRange range = RangeOf(tensor);
    address = range.begin;
    bytes = static_cast<int64_t>(range.end - range.begin);
    doubts = context.DoubtsAbout(address, bytes);
  }

  GpuContext& context;
  GpuAddress address;
  int64_t bytes;
  Doubts doubts;
};

/// Host memory that is laid out as a tensor on a GPU is, gaps and all.
struct HostMirror {
  HostMirror(const DLTensor& original, const GpuRange& range)
      : memory(DeviceApi::For(kHost).Allocate(0, range.bytes)), tensor(original) {
    tensor.device = kHost;
    tensor.data = memory.get();
    tensor.byte_offset = AsGpuAddress(original.data) + original.byte_offset - range.address;
  }

  std::shared_ptr<void> memory;
  DLTensor tensor;
};

bool AreDense(const DLTensor& a, const DLTensor& b) {
  return a.strides == nullptr && b.strides == nullptr;
}

/// Copies from a host tensor.
void Upload(const DLTensor& source, const DLTensor& target, const GpuRange& to) {
  Gpu& gpu = to.context.gpu();
  if (AreDense(source, target)) return gpu.Upload(to.address, FirstElement(source), to.bytes);
  const HostMirror mirror(target, to);
  if (target.strides != nullptr) gpu.Download(mirror.memory.get(), to.address, to.bytes);
  CopyHostElements(source, mirror.tensor);
  gpu.Upload(to.address, mirror.memory.get(), to.bytes);
}

HostMirror Download(const DLTensor& source, const GpuRange& from) {
  HostMirror mirror(source, from);
  from.context.gpu().Download(mirror.memory.get(), from.address, from.bytes);
  return mirror;
}

void NoteCopy(const DLTensor& target, const GpuRange& to, const Doubts& doubts) {
  const Write write = target.strides == nullptr ? Write::kReplaces : Write::kUpdates;
  to.context.NoteWrite(to.address, to.bytes, write, doubts);
}

void CopyFromHost(const DLTensor& source, const DLTensor& target) {
  const GpuRange to(target);
  Upload(source, target, to);
  NoteCopy(target, to, {});
}

void CopyWithinGpu(const DLTensor& source, const DLTensor& target) {
  const GpuRange from(source);
  const GpuRange to(target);
  if (AreDense(source, target)) {
    to.context.gpu().Copy(to.address, from.address, to.bytes);
  } else {
    Upload(Download(source, from).tensor, target, to);
  }
  NoteCopy(target, to, from.doubts);
}

void CopyOutOfGpu(const DLTensor& source, const DLTensor& target) {
  const GpuRange from(source);
  from.context.failures().Check(from.doubts);
  from.context.failures().CheckThisThread();
  if (target.device.device_type != kDLCPU) {
    CopyFromHost(Download(source, from).tensor, target);
  } else if (AreDense(source, target)) {
    from.context.gpu().Download(FirstElement(target), from.address, from.bytes);
  } else {
    CopyHostElements(Download(source, from).tensor, target);
  }
}

class Gpus : public DeviceApi {
 public:
  explicit Gpus(DLDeviceType kind) : kind_(kind) {}

  int DeviceCount() override { return static_cast<int>(GpusOf(kind_).devices.size()); }
  std::string WhyAbsent() override { return GpusOf(kind_).why_absent; }

  std::string Describe(int device_index) override {
    const GpuInfo& info = GpusOf(kind_).devices.at(device_index)->info();
    std::vector<std::string> facts{info.name};
    if (!info.arch.empty()) facts.push_back(info.arch);
    facts.push_back(Text(info.limits.compute_units, " compute units"));
    facts.push_back(Text(info.memory_bytes >> 20, " MiB"));
    if (!info.features.empty()) facts.push_back(Join(info.features, " "));
    return Join(facts);
  }

  std::shared_ptr<void> Allocate(int device_index, size_t bytes) override {
    return GpuContext::For({kind_, device_index}).pool().Allocate(static_cast<int64_t>(bytes));
  }

  void Copy(const DLTensor& source, const DLTensor& target) override {
    if (source.device.device_type == kDLCPU) return CopyFromHost(source, target);
    if (IsSameDevice(source.device, target.device)) return CopyWithinGpu(source, target);
    CopyOutOfGpu(source, target);
  }

  void Synchronize(int device_index) override {
    GpuContext::For({kind_, device_index}).Synchronize();
  }

  double Time(int device_index, const std::function<void()>& give_work) override {
    GpuContext& context = GpuContext::For({kind_, device_index});
    const double seconds = context.gpu().Time(give_work);
    context.Synchronize();
    return seconds;
  }

 private:
  DLDeviceType kind_;
};

}  // namespace

DeviceApi& GpuDevice(DLDeviceType kind) {
  // Never destroyed, because other threads may still allocate while the process exits.
  static auto* const apis = new std::vector<Gpus>(kGpuKinds.begin(), kGpuKinds.end());
  return apis->at(std::find(kGpuKinds.begin(), kGpuKinds.end(), kind) - kGpuKinds.begin());
}

}  // namespace tvm::runtime
