#include <optional>

#include "../fixtures.h"
#include "fake_gpu.h"

namespace tvm::runtime {
namespace {

class Replay : public FakeGpuTest {
 protected:
  /// One call of two kernels, which add `amount` and 1.
  void Call(int64_t& sum, int64_t amount) {
    Launch(*queue, FakeGpu::kAdd, static_cast<int64_t>(AsGpuAddress(&sum)), amount);
    Launch(*queue, FakeGpu::kAdd, static_cast<int64_t>(AsGpuAddress(&sum)), 1);
    queue->Commit();
    queue->Reset();
  }

  std::optional<LaunchQueue> queue{loaded};
  int64_t a = 0;
  int64_t b = 0;
};

TEST_F(Replay, StartsWithTheSecondEqualCallAndNeverWaits) {
  for (int call = 0; call < 10; ++call) Call(call % 2 == 0 ? a : b, 10);
  EXPECT_EQ(a, 55);
  EXPECT_EQ(b, 55);
  EXPECT_EQ(gpu.launches, 4);
  EXPECT_EQ(gpu.recordings, 2);
  EXPECT_EQ(gpu.replays, 8);
  EXPECT_EQ(gpu.waits, 0);
}

TEST_F(Replay, IsNotUsedForOtherArguments) {
  for (const int64_t amount : {10, 10, 10, 200}) Call(a, amount);
  EXPECT_EQ(a, 234);
  EXPECT_EQ(gpu.replays, 2);
}

TEST_F(Replay, KeepsABoundedNumberOfRecordings) {
  for (int64_t amount = 0; amount < 1000; ++amount) {
    Call(a, amount);
    Call(a, amount);
    ASSERT_LE(gpu.recordings, 2 * ReplayCache::kCapacity);
  }
  EXPECT_EQ(a, 1000 * 1001);
  queue.reset();
  context.Synchronize();
  EXPECT_EQ(gpu.recordings, 0);
}

TEST_F(Replay, RecordsNothingInACycleThatIsTooLongToKeep) {
  for (size_t call = 0; call < 1000; ++call) {
    Call(a, static_cast<int64_t>(call % (ReplayCache::kCapacity + 1)));
  }
  EXPECT_EQ(gpu.recordings, 0);
}

TEST_F(Replay, StartsAgainAfterMemoryHasGoneBackToTheDriver) {
  Call(a, 10);
  Call(a, 10);
  pool.Allocate(64);
  pool.Trim();
  Call(a, 10);
  EXPECT_EQ(gpu.replays, 1);
  EXPECT_EQ(a, 33);
}

TEST_F(Replay, AFreedWorkspaceStaysWithTheQueueUntilItsLaunchesAreGiven) {
  void* workspace = queue->AllocateWorkspace(100);
  void* other = queue->AllocateWorkspace(100);
  EXPECT_NE(other, workspace);
  queue->FreeWorkspace(workspace);
  EXPECT_NE(pool.Allocate(100).get(), workspace);
  EXPECT_EQ(queue->AllocateWorkspace(50), workspace);
  queue->FreeWorkspace(workspace);
  queue->Flush();
  EXPECT_EQ(pool.Allocate(100).get(), workspace);
}

TEST_F(Replay, ACallThatIsAbandonedLaunchesNothingLater) {
  Launch(*queue, FakeGpu::kAdd, static_cast<int64_t>(AsGpuAddress(&a)), 1000);
  queue->Reset();
  Call(a, 10);
  EXPECT_EQ(a, 11);
}

TEST_F(Replay, GridsAreCheckedAgainstTheDevice) {
  const int64_t empty[] = {1, 0, 1, 0, 0};
  const int64_t tall[] = {1, 65536, 1, 0, 0};
  queue->Launch(FakeGpu::kAdd, empty);
  EXPECT_THAT([&] { queue->Launch(FakeGpu::kAdd, tall); }, FailsWith("needs [1, 65536, 1] blocks"));
  queue->Flush();
  EXPECT_EQ(gpu.launches, 0);
}

}  // namespace
}  // namespace tvm::runtime
