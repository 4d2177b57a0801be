#include <cstring>
#include <vector>

#include "runtime/device_api.h"
#include "runtime/model/processor.h"
#include "runtime/tensor_layout.h"

namespace tvm::runtime {
namespace {

/// A trip of a loop makes a few small tensors, and `malloc` would take as long as their kernels.
constexpr size_t kRecentBlocks = 16;
constexpr int64_t kLargestRecentBytes = 64 << 10;

/// An empty tensor may have a null address, which memcpy does not allow.
void CopyBytes(void* to, const void* from, int64_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

/// Does all work at once, on constants that are mapped from the library.
class OnCpu : public Processor {
 public:
  explicit OnCpu(const Model& model) : model_(model) {}

  Device device() const override { return kHost; }

  std::vector<std::byte*> Constants() override {
    auto* first = reinterpret_cast<std::byte*>(const_cast<char*>(model_.constants.data()));
    std::vector<std::byte*> addresses{first};
    for (const uint64_t cut : model_.program.constant_cuts) addresses.push_back(first + cut);
    return addresses;
  }

  Block Allocate(int64_t bytes) override {
    if (bytes >= kLargestRecentBytes) return AcquireBlock(bytes);
    for (const Block& block : recent_) {
      if (block.capacity == bytes && block.memory.use_count() == 1) return block;
    }
    if (recent_.size() == kRecentBlocks) recent_.erase(recent_.begin());
    return recent_.emplace_back(AcquireBlock(bytes));
  }

  NDArray Admit(const NDArray& input) override {
    if (IsKernelReady(input)) return input;
    const Block block = AcquireBlock(static_cast<int64_t>(input.ByteSize()));
    input.CopyToBytes(block.memory.get(), input.ByteSize());
    DLTensor copy = *input.operator->();
    copy.data = block.memory.get();
    copy.strides = nullptr;
    return NDArray::FromExternalDLTensor(copy, block.memory);
  }

  void Start(const Launch& launch) override {
    CallSlotFunction(launch.code, launch.arguments.data());
  }
  void Flush() override {}

  void Copy(std::byte* to, const std::byte* from, int64_t bytes) override {
    CopyBytes(to, from, bytes);
  }
  void CopyFromHost(std::byte* to, const void* from, int64_t bytes) override {
    CopyBytes(to, from, bytes);
  }
  void CopyToHost(void* to, const std::byte* from, int64_t bytes) override {
    CopyBytes(to, from, bytes);
  }

  void Deliver(const Array& /*outputs*/) override {}
  void Reset() override { recent_.clear(); }

 private:
  const Model& model_;
  /// Blocks of this call, which no other thread has seen. One that is held only here is free.
  std::vector<Block> recent_;
};

}  // namespace

std::unique_ptr<Processor> CpuProcessor(const Model& model) {
  return std::make_unique<OnCpu>(model);
}

}  // namespace tvm::runtime
