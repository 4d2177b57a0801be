#include "runtime/gpu/launch_queue.h"
#include "runtime/model/processor.h"
#include "runtime/tensor_layout.h"

namespace tvm::runtime {
namespace {

/// Runs each kernel's host code at once, and queues what that launches. So a straight stretch
/// reaches the GPU as one batch, which is replayed when it comes again.
class OnGpu : public Processor {
 public:
  OnGpu(const Model& model, const LoadedCode& code)
      : model_(model), context_(code.context()), queue_(code) {}

  Device device() const override { return context_.device(); }

  std::vector<std::byte*> Constants() override {
    std::vector<std::byte*> addresses;
    for (const std::shared_ptr<void>& block : model_.library->gpu()->ConstantsOn(
             device(), model_.constants, model_.program.constant_cuts)) {
      addresses.push_back(static_cast<std::byte*>(block.get()));
    }
    return addresses;
  }

  Block Allocate(int64_t bytes) override {
    return {std::static_pointer_cast<std::byte>(context_.pool().Allocate(bytes)), bytes};
  }

  NDArray Admit(const NDArray& input) override {
    NDArray ready = KernelReady(input, device());
    queue_.DependOn(context_.DoubtsAbout(AsGpuAddress(ready->data), ByteCount(ready)));
    return ready;
  }

  void Start(const Launch& launch) override {
    const LaunchQueue::Scope scope(queue_, launch.subject());
    CallSlotFunction(launch.code, launch.arguments.data());
  }
  void Flush() override { queue_.Flush(); }

  void Copy(std::byte* to, const std::byte* from, int64_t bytes) override {
    if (bytes > 0) context_.gpu().Copy(AsGpuAddress(to), AsGpuAddress(from), bytes);
  }
  void CopyFromHost(std::byte* to, const void* from, int64_t bytes) override {
    if (bytes > 0) context_.gpu().Upload(AsGpuAddress(to), from, bytes);
  }
  void CopyToHost(void* to, const std::byte* from, int64_t bytes) override {
    context_.failures().Check(queue_.Commit());
    context_.gpu().Download(to, AsGpuAddress(from), bytes);
  }

  void Deliver(const Array& outputs) override {
    const Doubts& doubts = queue_.Commit();
    for (const Value& output : outputs) {
      const auto& tensor = output.As<NDArray>();
      context_.NoteWrite(AsGpuAddress(tensor->data), ByteCount(tensor), Write::kReplaces, doubts);
    }
  }
  void Reset() override { queue_.Reset(); }

 private:
  const Model& model_;
  GpuContext& context_;
  LaunchQueue queue_;
};

}  // namespace

std::unique_ptr<Processor> GpuProcessor(const Model& model, Device device) {
  return std::make_unique<OnGpu>(model, model.library->gpu()->CodeOn(device));
}

}  // namespace tvm::runtime
