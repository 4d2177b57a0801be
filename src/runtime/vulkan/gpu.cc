#include <algorithm>
#include <cstring>
#include <mutex>

#include "runtime/gpu/address_table.h"
#include "runtime/gpu/lazy_gpu.h"
#include "runtime/vulkan/dispatcher.h"
#include "runtime/vulkan/heap.h"
#include "runtime/vulkan/uploader.h"
#include "support/error.h"

namespace tvm::runtime {
namespace vulkan {
namespace {

class VulkanGpu final : public Gpu {
 public:
  explicit VulkanGpu(const PhysicalDevice& physical) : device_(physical) {}

  const GpuInfo& info() const override { return device_.physical().info; }

  GpuAddress Allocate(int64_t bytes) override {
    const std::lock_guard lock(mutex_);
    try {
      return addresses_.Add(heap_.Allocate(bytes), bytes);
    } catch (const Error&) {
      // Unfinished batches may be keeping blocks that were freed.
      queue_.Wait(queue_.Flush());
      queue_.Collect();
      return addresses_.Add(heap_.Allocate(bytes), bytes);
    }
  }

  void Free(GpuAddress address) override {
    const std::lock_guard lock(mutex_);
    if (auto block = heap_.Free(addresses_.Remove(address).memory)) queue_.Keep(std::move(block));
    ++frees_;
  }

  void Upload(GpuAddress to, const void* from, int64_t bytes) override {
    const std::lock_guard lock(mutex_);
    const auto [buffer, offset] = Find(to, bytes);
    uploader_.Write(buffer, offset, static_cast<const char*>(from), bytes);
  }

  void Download(void* to, GpuAddress from, int64_t bytes) override {
    const std::lock_guard download_lock(download_mutex_);
    std::unique_lock lock(mutex_);
    const auto [buffer, offset] = Find(from, bytes);
    for (int64_t done = 0; done < bytes; done += kDownloadBytes) {
      const int64_t size = std::min(kDownloadBytes, bytes - done);
      Commands& commands = queue_.OpenBatch();
      commands.Copy(downloaded_, 0, buffer, offset + done, size);
      commands.BarrierBeforeHost();
      Finish(lock);
      std::memcpy(static_cast<char*>(to) + done, downloaded_.mapped, size);
    }
  }

  void Copy(GpuAddress to, GpuAddress from, int64_t bytes) override {
    const std::lock_guard lock(mutex_);
    const auto [source, source_offset] = Find(from, bytes);
    const auto [target, target_offset] = Find(to, bytes);
    queue_.OpenBatch().Copy(target, target_offset, source, source_offset, bytes);
    queue_.Added(1);
  }

  std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode& code) override {
    return dispatcher_.Load(code);
  }

  void Launch(std::span<const GpuLaunch> launches) override {
    const std::lock_guard lock(mutex_);
    const std::vector<GpuLaunch> resolved = WithDeviceAddresses(launches);
    dispatcher_.Write(queue_.OpenBatch(), resolved);
    queue_.Added(launches.size());
  }

  std::function<void()> Record(std::vector<GpuLaunch> launches) override {
    const std::lock_guard lock(mutex_);
    auto commands = std::make_shared<Commands>(device_);
    commands->Begin(VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    dispatcher_.Write(*commands, WithDeviceAddresses(launches));
    commands->End();
    return [this, commands, launches = std::move(launches), checked_at = frees_]() mutable {
      const std::lock_guard replay_lock(mutex_);
      // The commands would reach freed memory without complaint.
      if (checked_at != frees_) WithDeviceAddresses(launches);
      checked_at = frees_;
      queue_.Replay(commands);
    };
  }

  void Synchronize() override {
    std::unique_lock lock(mutex_);
    Finish(lock);
  }

  double Time(const std::function<void()>& give_work) override {
    const PhysicalDevice& physical = device_.physical();
    if (physical.timestamp_bits == 0) throw DeviceError(info().name, " has no timer.");
    const VkQueryPoolCreateInfo request{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = 2};
    const Owned<VkQueryPool> stamps =
        device_.Create(Vk().CreateQueryPool, Vk().DestroyQueryPool, request, "make a timer");
    Stamp(stamps, 0);
    give_work();
    Stamp(stamps, 1);
    Synchronize();
    uint64_t ticks[2];
    Check(Vk().GetQueryPoolResults(device_.handle(), stamps.get(), 0, 2, sizeof ticks, ticks,
                                   sizeof ticks[0],
                                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
          "read a timer");
    const uint64_t valid = ~uint64_t{0} >> (64 - physical.timestamp_bits);
    return physical.seconds_per_tick * ((ticks[1] - ticks[0]) & valid);
  }

 private:
  static constexpr int64_t kDownloadBytes = 8 << 20;

  std::pair<Buffer, int64_t> Find(GpuAddress address, int64_t bytes) const {
    const auto [range, offset] = addresses_.Find(address, bytes);
    return {range.buffer(), range.offset + offset};
  }

  std::vector<GpuLaunch> WithDeviceAddresses(std::span<const GpuLaunch> launches) const {
    std::vector<GpuLaunch> resolved(launches.begin(), launches.end());
    for (GpuLaunch& launch : resolved) {
      const std::vector<bool>& is_address = static_cast<const Kernel*>(launch.kernel)->is_address;
      for (size_t i = 0; i < launch.arguments.size(); ++i) {
        if (!is_address[i] || launch.arguments[i] == 0) continue;
        const auto [range, offset] = addresses_.Find(launch.arguments[i], 0);
        launch.arguments[i] = static_cast<int64_t>(range.buffer().address + range.offset + offset);
      }
    }
    return resolved;
  }

  /// Waits for the work so far, and lets other threads give more meanwhile.
  void Finish(std::unique_lock<std::mutex>& lock) {
    const Ticket ticket = queue_.Flush();
    lock.unlock();
    queue_.Wait(ticket);
    lock.lock();
    queue_.Collect();
  }

  /// Notes the time at which the work so far ends.
  void Stamp(const Owned<VkQueryPool>& stamps, uint32_t index) {
    const std::lock_guard lock(mutex_);
    const VkCommandBuffer commands = queue_.OpenBatch().handle();
    Vk().CmdResetQueryPool(commands, stamps.get(), index, 1);
    Vk().CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, stamps.get(), index);
    queue_.Keep(stamps);
  }

  Device device_;
  const Dispatcher dispatcher_{device_};

  std::mutex download_mutex_;  ///< Guards the contents of `downloaded_`, and is locked first.
  const Buffer downloaded_ = device_.NewBuffer(kDownloadBytes, MemoryUse::kDownloads);

  std::mutex mutex_;  ///< Guards all that follows.
  Heap heap_{device_};
  AddressTable<Heap::Range> addresses_;
  uint64_t frees_ = 0;
  Queue queue_{device_};
  Uploader uploader_{device_, queue_};
};

GpuList FindGpus() {
  GpuList list;
  try {
    for (const PhysicalDevice& device : FindPhysicalDevices()) {
      list.devices.push_back(NewLazyGpu(kDLVulkan, device.info,
                                        [device] { return std::make_unique<VulkanGpu>(device); }));
    }
  } catch (const Error& error) {
    list.why_absent = error.what();
  }
  return list;
}

}  // namespace
}  // namespace vulkan

const GpuList& VulkanGpus() {
  static const GpuList* const list = new GpuList(vulkan::FindGpus());
  return *list;
}

}  // namespace tvm::runtime
