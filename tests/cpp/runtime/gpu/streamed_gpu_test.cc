#include "runtime/gpu/streamed_gpu.h"

#include <map>
#include <set>
#include <thread>

#include "../fixtures.h"

namespace tvm::runtime {
namespace {

/// Runs nothing, but follows what the vendors' rules for streams and events put before each step.
class OrderModel : public StreamedGpu {
 public:
  using Steps = std::set<GpuAddress>;

  OrderModel() : StreamedGpu({"model"}) {}

  /// A step of ours, which is named by the address that it writes.
  void Step(GpuAddress name) { Copy(name, 0, 1); }
  /// Another library's.
  void ForeignStep(GpuAddress name, GpuStream stream) { StartCopy(name, 0, 1, stream); }

  std::map<GpuAddress, Steps> before;
  std::map<GpuAddress, GpuStream> stream_of;
  Steps known_to_be_done;
  size_t event_count() const { return events_.size(); }

 private:
  void StartCopy(GpuAddress to, GpuAddress, int64_t, GpuStream stream) override {
    before[to] = streams_[stream];
    stream_of[to] = stream;
    streams_[stream].insert(to);
  }
  GpuStream NewStream() override { return 100 + stream_count_++; }
  Event NewEvent(bool) override { return &events_[events_.size()]; }
  void RecordEvent(Event event, GpuStream stream) override { Of(event) = streams_[stream]; }
  void MakeStreamWait(GpuStream stream, Event event) override {
    streams_[stream].merge(Steps(Of(event)));
  }
  void WaitForEvent(Event event) override { known_to_be_done.merge(Steps(Of(event))); }
  void WaitForStream(GpuStream stream) override { known_to_be_done.merge(Steps(streams_[stream])); }
  void WaitForDevice() override {
    for (const auto& stream : streams_) WaitForStream(stream.first);
  }
  static Steps& Of(Event event) { return *static_cast<Steps*>(event); }

  GpuAddress Allocate(int64_t) override { return 0; }
  void Free(GpuAddress) override {}
  std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode&) override { return {}; }
  int Activate() override { return 0; }
  void Deactivate(int) noexcept override {}
  void StartUpload(GpuAddress, const void*, int64_t, GpuStream) override {}
  void StartDownload(void*, GpuAddress, int64_t, GpuStream) override {}
  void StartKernel(const GpuLaunch&, GpuStream) override {}
  void DeleteEvent(Event) noexcept override {}
  float Milliseconds(Event, Event) override { return 0; }

  std::map<GpuStream, Steps> streams_;
  std::map<size_t, Steps> events_;
  GpuStream stream_count_ = 0;
};

using Steps = OrderModel::Steps;

TEST(Streams, TheDefaultOneNeedsNoEvents) {
  OrderModel gpu;
  gpu.Step(1);
  gpu.streams()->HoldBack(0);
  gpu.streams()->WaitFor(0);
  gpu.Step(2);
  gpu.Synchronize();
  EXPECT_EQ(gpu.known_to_be_done, (Steps{1, 2}));
  EXPECT_EQ(gpu.event_count(), 0);
}

TEST(Streams, OurWorkStaysInOrderAcrossThem) {
  OrderModel gpu;
  Steps earlier;
  for (const GpuStream stream : {0, 7, 7, 8, 0, 0, 7, 0, 8}) {
    gpu.streams()->Choose(stream);
    const GpuAddress step = earlier.size() + 1;
    gpu.Step(step);
    EXPECT_EQ(gpu.stream_of[step], stream);
    EXPECT_EQ(gpu.before[step], earlier);
    earlier.insert(step);
  }
  gpu.streams()->Choose(0);
  gpu.Synchronize();
  EXPECT_EQ(gpu.known_to_be_done, earlier);
}

TEST(Streams, AnotherLibrarysAreOrderedWithOursOnlyOnRequest) {
  for (const GpuStream ours : {0, 7}) {
    OrderModel gpu;
    gpu.streams()->Choose(ours);
    gpu.ForeignStep(1, 9);
    gpu.Step(2);
    gpu.streams()->WaitFor(9);
    gpu.Step(3);
    gpu.streams()->HoldBack(9);
    gpu.ForeignStep(4, 9);
    EXPECT_EQ(gpu.before[2], Steps{});
    EXPECT_EQ(gpu.before[3], (Steps{1, 2}));
    EXPECT_EQ(gpu.before[4], (Steps{1, 2, 3}));
  }
}

TEST(Streams, EachThreadChoosesItsOwn) {
  OrderModel gpu;
  GpuStreams& streams = *gpu.streams();
  const GpuStream stream = streams.Create();
  EXPECT_NE(streams.Create(), stream);
  streams.Choose(stream);
  std::thread([&] { EXPECT_EQ(streams.Current(), 0); }).join();
  EXPECT_EQ(streams.Current(), stream);
  streams.Destroy(stream);
  EXPECT_EQ(streams.Current(), 0);
  EXPECT_THAT([&] { streams.Destroy(stream); }, FailsWith("already freed"));
}

}  // namespace
}  // namespace tvm::runtime
