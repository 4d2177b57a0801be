#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "../fixtures.h"
#include "fake_gpu.h"

namespace tvm::runtime {
namespace {

constexpr int64_t kBytes = 64;

class Failure : public FakeGpuTest {
 protected:
  using Tensor = std::shared_ptr<void>;

  /// A call that checks `value`, and writes `output` from `input`.
  Tensor Call(int64_t value, const Tensor& input = {}, Tensor output = {}) {
    if (!output) output = pool.Allocate(kBytes);
    if (input) queue.DependOn(DoubtsAbout(input));
    Launch(queue, FakeGpu::kCheck, 0);
    Launch(queue, FakeGpu::kCheck, value, 0, origin);
    const Doubts doubts = queue.Commit();
    queue.Reset();
    context.NoteWrite(AsGpuAddress(output.get()), kBytes, Write::kUpdates, doubts);
    return output;
  }

  Doubts DoubtsAbout(const Tensor& tensor) {
    return context.DoubtsAbout(AsGpuAddress(tensor.get()), kBytes);
  }
  auto Reading(const Tensor& tensor) {
    return [this, tensor] { context.failures().Check(DoubtsAbout(tensor)); };
  }
  auto Waiting() {
    return [this] { context.Synchronize(); };
  }

  const std::string origin = "embed";
  LaunchQueue queue{loaded};
};

TEST_F(Failure, ComesOnceAtTheNextSynchronizationAndNamesTheNode) {
  Call(-(int64_t{1} << 40));
  Call(-2);
  EXPECT_EQ(gpu.waits, 0);
  EXPECT_THAT(Waiting(), FailsWith("embed: -1099511627776 is negative"));
  Call(1);
  EXPECT_NO_THROW(Waiting()());
}

TEST_F(Failure, SpoilsTheOutputsOfEachFailedCallForGoodAndNoOthers) {
  const std::vector outputs{Call(1), Call(-1), Call(1), Call(-1), Call(-3)};
  EXPECT_GT(gpu.replays, 0);
  for (int round = 0; round < 2; ++round) {
    EXPECT_THAT(Reading(outputs[4]), FailsWith("-3 is"));
    EXPECT_THAT(Reading(outputs[3]), FailsWith("-1 is"));
    EXPECT_THAT(Reading(outputs[1]), FailsWith("-1 is"));
    EXPECT_NO_THROW(Reading(outputs[0])());
    EXPECT_NO_THROW(Reading(outputs[2])());
  }
}

TEST_F(Failure, SpoilsWhatIsComputedFromItEvenAfterTheLogHasFilled) {
  Tensor tensor = Call(-5);
  for (int call = 0; call < 1000; ++call) tensor = Call(1, tensor);
  EXPECT_LT(gpu.waits, 10);
  EXPECT_THAT(Reading(tensor), FailsWith("-5 is"));
}

TEST_F(Failure, ReachesItsOwnThreadAndAnyThatReadsItsOutput) {
  const Tensor output = Call(-1);
  std::thread([&] {
    EXPECT_NO_THROW(Waiting()());
    EXPECT_THAT(Reading(output), FailsWith("-1 is"));
  }).join();
  EXPECT_THAT(Waiting(), FailsWith("-1 is"));
}

TEST_F(Failure, AnOutputCanBeUsedAgainOnceTheFailureIsKnown) {
  const Tensor output = Call(-1);
  Call(1, {}, output);
  EXPECT_THAT(Reading(output), FailsWith("-1 is"));
  context.NoteWrite(AsGpuAddress(output.get()), kBytes / 2, Write::kReplaces, {});
  EXPECT_THAT(Reading(output), FailsWith("-1 is"));
  Call(1, {}, output);
  EXPECT_NO_THROW(Reading(output)());
}

TEST_F(Failure, DoesNotPassToTheNextUserOfTheMemory) {
  const void* address = Call(-1).get();
  const Tensor next = pool.Allocate(kBytes);
  ASSERT_EQ(next.get(), address);
  EXPECT_NO_THROW(Reading(next)());
}

TEST_F(Failure, ComesAtOnceWhereAnotherLibraryCanReadTheOutput) {
  const Tensor foreign = std::make_shared<std::array<char, kBytes>>();
  EXPECT_THAT([&] { Call(-1, {}, foreign); }, FailsWith("-1 is"));
  const Tensor shared = pool.Allocate(kBytes);
  pool.Share(AsGpuAddress(shared.get()), 0);
  EXPECT_THAT([&] { Call(-2, {}, shared); }, FailsWith("-2 is"));
  EXPECT_NO_THROW(Call(1, {}, shared));
}

TEST_F(Failure, CodeThatNeedsMoreThanTheDeviceHasIsRefused) {
  const auto loading = [&](const DeviceCode& changed) {
    return [this, changed] { LoadedCode(context, changed, "model.so"); };
  };
  DeviceCode changed = code;
  changed.features = {"float64"};
  EXPECT_THAT(loading(changed),
              FailsWith("model.so cannot run on opencl:0 (fake): it needs float64"));
  changed = code;
  changed.kernels[1].threads = {32, 16, 1};
  EXPECT_THAT(loading(changed), FailsWith("check needs 512 threads in a block"));
  changed = code;
  changed.kernels[0].shared_bytes = 1 << 20;
  EXPECT_THAT(loading(changed), FailsWith("add needs 1048576 bytes of shared memory"));
}

TEST_F(Failure, AForkedChildCanReleaseTensorsButNotUseTheDevice) {
  Tensor output = Call(1);
  const pid_t child = fork();
  if (child == 0) {
    output.reset();
    _exit(::testing::Value(Waiting(), FailsWith("was forked")) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_NO_THROW(Reading(output)());
}

}  // namespace
}  // namespace tvm::runtime
