#include "../fixtures.h"
#include "fake_gpu.h"

namespace tvm::runtime {
namespace {

using Pool = FakeGpuTest;

TEST_F(Pool, GivesTheSameBlocksInTheSameOrderHoweverTheyReturned) {
  std::shared_ptr<void> first = pool.Allocate(1000);
  std::shared_ptr<void> second = pool.Allocate(1000);
  const std::vector addresses{first.get(), second.get()};
  for (const bool in_order : {true, false}) {
    (in_order ? first : second).reset();
    (in_order ? second : first).reset();
    first = pool.Allocate(1001);
    second = pool.Allocate(999);
    EXPECT_EQ((std::vector{first.get(), second.get()}), addresses);
  }
  EXPECT_EQ(gpu.allocations, 2);
  EXPECT_EQ(gpu.waits, 0);
}

TEST_F(Pool, EveryBlockIsLargeEnoughAndWithinTheLimit) {
  gpu.facts.limits.buffer_bytes = 70'001;
  for (const int64_t bytes : {0, 1, 255, 256, 257, 4097, 65'537, 70'000, 70'001}) {
    const std::shared_ptr<void> block = pool.Allocate(bytes);
    const int64_t capacity = gpu.blocks.at(AsGpuAddress(block.get()));
    EXPECT_GE(capacity, std::max<int64_t>(bytes, 1));
    EXPECT_LE(capacity, std::min<int64_t>(bytes + bytes / 8 + 256, 70'001));
  }
  EXPECT_THAT([&] { pool.Allocate(70'002); }, FailsWith("one buffer holds at most 70001"));
}

TEST_F(Pool, GivesIdleMemoryBackWhenTheDeviceIsFull) {
  const std::shared_ptr<void> kept = pool.Allocate(512 << 10);
  pool.Allocate(256 << 10);
  gpu.is_working = true;
  const std::shared_ptr<void> larger = pool.Allocate(384 << 10);
  EXPECT_EQ(gpu.blocks.size(), 2);
  EXPECT_THAT([&] { pool.Allocate(256 << 10); }, FailsWith("on opencl:0, of whose 1048576"));
  EXPECT_NE(pool.Allocate(64 << 10), nullptr);
}

TEST_F(Pool, DoesNotGrowWhileMuchOfItIsIdle) {
  for (int64_t kilobytes = 16; kilobytes < 128; ++kilobytes) {
    pool.Allocate(kilobytes << 10);
    int64_t held = 0;
    for (const auto& block : gpu.blocks) held += block.second;
    ASSERT_LE(held, gpu.facts.memory_bytes / 4 + (128 << 10));
  }
}

TEST_F(Pool, ReusesASharedBlockOnlyAfterItsBorrowersStream) {
  const auto share_and_reuse = [&](const std::vector<GpuStream>& streams) {
    std::shared_ptr<void> block = pool.Allocate(64);
    for (const GpuStream stream : streams) pool.Share(AsGpuAddress(block.get()) + 8, stream);
    block.reset();
    pool.Allocate(64);
    return std::exchange(gpu.awaited_streams, {});
  };
  EXPECT_EQ(share_and_reuse({7, 7}), std::vector<GpuStream>{7});
  EXPECT_EQ(share_and_reuse({7, 9}), std::vector{GpuStreams::kAll});
  EXPECT_TRUE(share_and_reuse({}).empty());
}

TEST_F(Pool, KnowsWhichRangesItHolds) {
  std::shared_ptr<void> block = pool.Allocate(100);
  const GpuAddress address = AsGpuAddress(block.get());
  EXPECT_TRUE(pool.Holds(address + 40, 60));
  EXPECT_FALSE(pool.Holds(address + 40, 61));
  EXPECT_FALSE(pool.Holds(address - 1, 1));
  block.reset();
  EXPECT_FALSE(pool.Holds(address, 1));
}

}  // namespace
}  // namespace tvm::runtime
