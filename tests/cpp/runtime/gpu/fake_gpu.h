#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <cstring>
#include <map>

#include "runtime/gpu/launch_queue.h"
#include "support/error.h"

namespace tvm::runtime {

/// A GPU in host memory that does its work at once, and counts it. It has two kernels:
///
///   kAdd    (address, amount)         adds to an int64
///   kCheck  (value, record, tag)      fails if the value is negative
class FakeGpu : public Gpu, public GpuStreams {
 public:
  enum Kernel : int64_t { kAdd, kCheck };

  static DeviceCode Code() {
    return {.device = kDLOpenCL,
            .units = {{"code"}},
            .kernels = {{.symbol = "add", .threads = {1, 1, 1}, .is_address = {true, false}},
                        {.symbol = "check",
                         .threads = {1, 1, 1},
                         .is_address = {false, true, false},
                         .failures = {{ErrorKind::kInvalidInput, "{} is negative"}}}}};
  }

  ~FakeGpu() override {
    for (const auto& block : blocks) std::free(AsPointer(block.first));
  }

  const GpuInfo& info() const override { return facts; }

  GpuAddress Allocate(int64_t bytes) override {
    int64_t held = 0;
    for (const auto& block : blocks) held += block.second;
    if (held + bytes > facts.memory_bytes) throw DeviceError("out of memory.");
    ++allocations;
    return blocks.emplace(AsGpuAddress(std::calloc(bytes, 1)), bytes).first->first;
  }
  void Free(GpuAddress address) override {
    EXPECT_FALSE(is_working) << "memory was freed under work that may use it";
    blocks.erase(address);
    std::free(AsPointer(address));
  }

  void Upload(GpuAddress to, const void* from, int64_t bytes) override {
    std::memcpy(AsPointer(to), from, bytes);
  }
  void Download(void* to, GpuAddress from, int64_t bytes) override {
    Synchronize();
    std::memcpy(to, AsPointer(from), bytes);
  }
  void Copy(GpuAddress to, GpuAddress from, int64_t bytes) override {
    std::memcpy(AsPointer(to), AsPointer(from), bytes);
  }

  std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode& code) override {
    std::vector<std::unique_ptr<GpuKernel>> kernels;
    while (kernels.size() < code.kernels.size()) kernels.push_back(std::make_unique<GpuKernel>());
    return kernels;
  }
  void Launch(std::span<const GpuLaunch> batch) override {
    launches += std::ssize(batch);
    Run(batch);
  }
  std::function<void()> Record(std::vector<GpuLaunch> batch) override {
    ++recordings;
    const std::shared_ptr<void> watch(nullptr, [this](void*) {
      EXPECT_FALSE(is_working) << "a recording was destroyed under work that may use it";
      --recordings;
    });
    return [this, watch, batch] {
      ++replays;
      Run(batch);
    };
  }

  void Synchronize() override {
    ++waits;
    is_working = false;
  }
  double Time(const std::function<void()>& /*give_work*/) override { return 0; }

  GpuStreams* streams() override { return this; }
  GpuStream Create() override { return 0; }
  void Destroy(GpuStream /*stream*/) override {}
  GpuStream Current() override { return 0; }
  void Choose(GpuStream /*stream*/) override {}
  void WaitFor(GpuStream stream) override { awaited_streams.push_back(stream); }
  void HoldBack(GpuStream /*stream*/) override {}

  GpuInfo facts{.name = "fake", .memory_bytes = 1 << 20};
  std::map<GpuAddress, int64_t> blocks;
  std::vector<GpuStream> awaited_streams;
  int64_t allocations = 0;
  int64_t launches = 0;
  int64_t recordings = 0;  ///< That exist now.
  int64_t replays = 0;
  int64_t waits = 0;
  bool is_working = false;

 private:
  void Run(std::span<const GpuLaunch> batch) {
    is_working = true;
    for (const GpuLaunch& launch : batch) {
      const std::vector<int64_t>& arguments = launch.arguments;
      if (arguments.size() == 2) {
        *static_cast<int64_t*>(AsPointer(arguments[0])) += arguments[1];
        continue;
      }
      auto* record = static_cast<int32_t*>(AsPointer(arguments[1]));
      if (arguments[0] >= 0 || std::exchange(record[failure_record::kClaimed], 1) != 0) continue;
      record[failure_record::kTag] = static_cast<int32_t>(arguments[2]);
      std::memcpy(record + failure_record::kValues, arguments.data(), sizeof(int64_t));
    }
  }
};

class FakeGpuTest : public ::testing::Test {
 protected:
  ~FakeGpuTest() override { gpu.Synchronize(); }

  void Launch(LaunchQueue& queue, FakeGpu::Kernel kernel, int64_t first, int64_t second = 0,
              const std::string& origin = kNode) {
    const int64_t values[] = {1, 1, 1, first, second};
    const LaunchQueue::Scope scope(queue, origin);
    queue.Launch(kernel, values);
  }

  inline static const std::string kNode = "node";

  FakeGpu gpu;
  GpuContext context{{kDLOpenCL, 0}, gpu};
  GpuPool& pool = context.pool();
  const DeviceCode code = FakeGpu::Code();
  const LoadedCode loaded{context, code, "library"};
};

}  // namespace tvm::runtime
