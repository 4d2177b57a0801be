// What every driver must do with kernels. tests/cpp/runtime/driver_memory_test.cc has the rest.

#include <numeric>
#include <thread>

#include "codegen/gpu/device_backend.h"
#include "runtime/gpu/loaded_code.h"
#include "support/text.h"
#include "target/options.h"
#include "testing/gpu_test.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using runtime::DeviceCode;
using runtime::GpuAddress;
using runtime::GpuLaunch;
using testing::IsDeviceError;
using Values = std::vector<int64_t>;

lower::DeviceKernel NewKernel(std::string name, std::array<int64_t, 3> threads) {
  lower::DeviceKernel kernel{.name = std::move(name), .threads = threads};
  for (int axis = 0; axis < 3; ++axis) {
    kernel.block_index[axis] = Var("block", DataType::Int(32));
    kernel.thread_index[axis] = Var("thread", DataType::Int(32));
  }
  return kernel;
}

Buffer NewTensor(const std::string& name) { return {name, kIndexType, {int64_t{1} << 32}}; }

/// Among all the threads along that axis.
Expr Position(const lower::DeviceKernel& kernel, int axis) {
  return CastTo(kIndexType, kernel.block_index[axis]) * kernel.threads[axis] +
         CastTo(kIndexType, kernel.thread_index[axis]);
}

/// Each element comes from another block's, and steps do not commute, so any overlap of two
/// launches or change in their order shows.
constexpr int64_t kStepThreads = 8;
constexpr int64_t kStepSize = 32;

lower::DeviceKernel StepKernel() {
  lower::DeviceKernel kernel = NewKernel("step", {kStepThreads, 1, 1});
  const Buffer to = NewTensor("to");
  const Buffer from = NewTensor("from");
  const Var addend("addend");
  const Expr i = Position(kernel, 0);
  kernel.params = {to, from, addend};
  kernel.body = MakeStore(to, {i}, from({Expr(kStepSize - 1) - i}) * 3 + addend);
  return kernel;
}

Values Stepped(const Values& from, int64_t addend) {
  Values to(from.rbegin(), from.rend());
  for (int64_t& value : to) value = static_cast<uint64_t>(value) * 3 + addend;
  return to;
}

/// Each thread writes its row-major position there.
lower::DeviceKernel NumberKernel(std::string name, std::array<int64_t, 3> threads) {
  lower::DeviceKernel kernel = NewKernel(std::move(name), threads);
  const Buffer to = NewTensor("to");
  const Var height("height");
  const Var width("width");
  const Expr i = (Position(kernel, 2) * height + Position(kernel, 1)) * width + Position(kernel, 0);
  kernel.params = {to, height, width};
  kernel.body = MakeStore(to, {i}, i);
  return kernel;
}

/// Lists its later arguments in the first. They are integers and tensors in turn.
lower::DeviceKernel ListKernel(int arguments) {
  lower::DeviceKernel kernel = NewKernel(Text("list", arguments), {1, 1, 1});
  const Buffer to = NewTensor("to");
  kernel.params = {to};
  Builder code;
  for (int i = 0; i + 1 < arguments; ++i) {
    const Var integer("integer");
    const Buffer tensor = NewTensor("tensor");
    kernel.params.push_back(i % 2 == 0 ? Param(integer) : Param(tensor));
    code.Store(to, {i}, i % 2 == 0 ? Expr(integer) : tensor({0}));
  }
  kernel.body = code.Finish();
  return kernel;
}

/// Either side of what Vulkan can push, and the most that any target assumes.
constexpr int kArgumentCounts[] = {16, 17, 63};

enum Which { kStep, kNumberAlone, kNumberInBlocks, kFirstList };

DeviceCode CodeFor(const std::string& kind) {
  std::vector<lower::DeviceKernel> kernels = {StepKernel(), NumberKernel("number_alone", {1, 1, 1}),
                                              NumberKernel("number_in_blocks", {4, 3, 2})};
  for (int count : kArgumentCounts) kernels.push_back(ListKernel(count));
  return CompileKernels(kernels, *target::Parse(kind).gpu, {}).code;
}

class DriverLaunch : public testing::GpuTest {
 protected:
  struct Loaded {
    DeviceCode code;
    std::vector<std::unique_ptr<runtime::GpuKernel>> kernels;
  };

  /// The tests share it. It is never destroyed, because the drivers would be gone by then.
  const Loaded& loaded() {
    static auto& by_kind = *new std::map<std::string, Loaded>;
    Loaded& entry = by_kind[GetParam().name];
    if (entry.kernels.empty()) {
      entry.code = CodeFor(GetParam().name);
      entry.kernels = gpu->Load(entry.code);
    }
    return entry;
  }

  const runtime::GpuKernel* Kernel(int which) { return loaded().kernels[which].get(); }
  void Launch(const GpuLaunch& launch) { gpu->Launch({&launch, 1}); }

  GpuLaunch Step(GpuAddress to, GpuAddress from, int64_t addend) {
    return {Kernel(kStep), {kStepSize / kStepThreads, 1, 1}, {int64_t(to), int64_t(from), addend}};
  }

  /// A launch of the kernel with that many arguments, and what it must write to the first.
  std::pair<GpuLaunch, Values> List(int count_position, int64_t first) {
    const int count = kArgumentCounts[count_position];
    const Values values = Counting(count - 1, first);
    GpuLaunch launch{
        Kernel(kFirstList + count_position), {1, 1, 1}, {int64_t(Allocate(8 * count))}};
    for (size_t i = 0; i < values.size(); ++i) {
      launch.arguments.push_back(i % 2 == 0 ? values[i] : Uploaded<int64_t>({values[i]}));
    }
    return {launch, values};
  }

  static Values Counting(int64_t count, int64_t first = 0) {
    Values values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
  }
};

INSTANTIATE_TEST_SUITE_P(, DriverLaunch, testing::EveryGpuKind(),
                         ::testing::PrintToStringParamName());

TEST_P(DriverLaunch, KernelsAndCopiesRunInOrder) {
  Values expected = Counting(kStepSize);
  const GpuAddress a = Uploaded(expected);
  const GpuAddress b = Uploaded(expected);
  for (int64_t round = 0; round < 100; ++round) {
    gpu->Launch(std::vector{Step(b, a, round), Step(a, b, -7), Step(b, a, 1)});
    gpu->Copy(a, b, kStepSize * 8);
    gpu->Upload(a + 8 * (round % kStepSize), &round, 8);
    expected = Stepped(Stepped(Stepped(expected, round), -7), 1);
    expected[round % kStepSize] = round;
  }
  gpu->Launch({});
  EXPECT_EQ(Downloaded<int64_t>(a, kStepSize), expected);
}

TEST_P(DriverLaunch, AddressesMayHaveOffsetsBeyondABinding) {
  // A Vulkan device may bind no more than this.
  constexpr int64_t kFar = (128 << 20) + 16;
  const Values guarded(kStepSize + 4, -1);
  const GpuAddress memory = Allocate(kFar + 4096);
  gpu->Upload(memory + 16, Counting(kStepSize).data(), kStepSize * 8);
  gpu->Upload(memory + kFar - 16, guarded.data(), guarded.size() * 8);
  Launch(Step(memory + kFar, memory + 16, 5));
  Values expected = Stepped(Counting(kStepSize), 5);
  expected.insert(expected.begin(), 2, -1);
  expected.insert(expected.end(), 2, -1);
  EXPECT_EQ(Downloaded<int64_t>(memory + kFar - 16, expected.size()), expected);
}

TEST_P(DriverLaunch, EveryThreadOfAGridRuns) {
  auto expect_numbered = [&](Which which, std::array<int64_t, 3> blocks) {
    const std::array<int64_t, 3> threads = loaded().code.kernels[which].threads;
    const int64_t width = blocks[0] * threads[0];
    const int64_t height = blocks[1] * threads[1];
    const int64_t count = width * height * blocks[2] * threads[2];
    const GpuAddress to = Uploaded(Values(count, -1));
    Launch({Kernel(which), blocks, {int64_t(to), height, width}});
    EXPECT_TRUE(Downloaded<int64_t>(to, count) == Counting(count)) << ListText(blocks);
  };
  expect_numbered(kNumberInBlocks, {5, 2, 3});
  expect_numbered(kNumberAlone, {std::min<int64_t>(gpu->info().limits.blocks[0], 70001), 1, 1});
  expect_numbered(kNumberAlone, {1, 65535, 1});
  expect_numbered(kNumberAlone, {1, 1, 65535});
}

TEST_P(DriverLaunch, ManyArgumentsArriveWholeWhetherLaunchedOrReplayed) {
  for (bool replayed : {false, true}) {
    std::vector<GpuLaunch> launches;
    std::vector<Values> expected;
    for (int position : {2, 1, 0, 2, 2}) {
      auto [launch, values] = List(position, -std::ssize(launches) * 0x123456789abc - replayed);
      launches.push_back(std::move(launch));
      expected.push_back(std::move(values));
    }
    const std::function<void()> replay = gpu->Record(launches);
    replayed ? replay() : gpu->Launch(launches);
    for (size_t i = 0; i < launches.size(); ++i) {
      EXPECT_EQ(Downloaded<int64_t>(launches[i].arguments[0], expected[i].size()), expected[i]);
    }
  }
}

TEST_P(DriverLaunch, ARecordingRunsOnlyWhenCalledAndKeepsItsPlace) {
  Values expected = Counting(kStepSize);
  const GpuAddress a = Uploaded(expected);
  const GpuAddress b = Uploaded(expected);
  const std::function<void()> replay = gpu->Record({Step(b, a, 1), Step(a, b, 2)});
  const std::function<void()> nothing = gpu->Record({});
  EXPECT_EQ(Downloaded<int64_t>(a, kStepSize), expected);
  // More rounds than the batches that the Vulkan driver lets wait.
  for (int64_t round = 0; round < 300; ++round) {
    replay();
    expected = Stepped(Stepped(expected, 1), 2);
    if (round % 10 != 0) continue;
    nothing();
    Launch(Step(b, a, round));
    gpu->Copy(a, b, kStepSize * 8);
    expected = Stepped(expected, round);
  }
  EXPECT_EQ(Downloaded<int64_t>(a, kStepSize), expected);
}

TEST_P(DriverLaunch, ThreadsLaunchOneKernelWithTheirOwnArguments) {
  std::vector<std::thread> threads;
  for (int64_t addend = 0; addend < 4; ++addend) {
    const GpuAddress a = Uploaded(Counting(kStepSize));
    const GpuAddress b = Allocate(kStepSize * 8);
    threads.emplace_back([=, this, there = Step(b, a, addend), back = Step(a, b, addend)] {
      const std::function<void()> replay = gpu->Record({back});
      Values expected = Counting(kStepSize);
      for (int round = 0; round < 40; ++round) {
        Launch(there);
        replay();
        expected = Stepped(Stepped(expected, addend), addend);
      }
      EXPECT_EQ(Downloaded<int64_t>(a, kStepSize), expected);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_P(DriverLaunch, ATimerWaitsForItsKernels) {
  const GpuAddress a = Uploaded(Counting(kStepSize));
  const GpuAddress b = Allocate(kStepSize * 8);
  const std::function<void()> replay = gpu->Record({Step(b, a, 1)});
  EXPECT_GT(gpu->Time(replay), 0);
  EXPECT_EQ(Downloaded<int64_t>(b, kStepSize), Stepped(Counting(kStepSize), 1));
}

TEST_P(DriverLaunch, CodeThatNeedsMoreThanTheDeviceHasIsRefused) {
  const runtime::GpuLimits& limits = gpu->info().limits;
  runtime::GpuContext& context = runtime::GpuContext::For({GetParam().type, 0});
  auto expect_refused = [&](const std::string& text, const auto& change) {
    DeviceCode code = loaded().code;
    change(code, code.kernels[kStep]);
    EXPECT_THAT([&] { runtime::LoadedCode(context, code, "the library"); }, IsDeviceError(text));
  };
  expect_refused("needs float128", [](auto& code, auto&) { code.features = {"float128"}; });
  expect_refused("threads",
                 [&](auto&, auto& kernel) { kernel.threads[2] = limits.threads[2] + 1; });
  expect_refused("threads in a block",
                 [&](auto&, auto& kernel) { kernel.threads = limits.threads; });
  expect_refused("shared memory",
                 [&](auto&, auto& kernel) { kernel.shared_bytes = limits.shared_bytes + 1; });
  expect_refused("arguments",
                 [&](auto&, auto& kernel) { kernel.is_address.resize(limits.arguments + 1); });
}

/// Where the driver, and not the vendor's library, must find the fault.
class DriverChecks : public DriverLaunch {};

INSTANTIATE_TEST_SUITE_P(, DriverChecks, testing::OpenClAndVulkan(),
                         ::testing::PrintToStringParamName());

TEST_P(DriverChecks, AFreedArgumentIsAnError) {
  const GpuAddress from = Uploaded(Counting(kStepSize));
  const GpuAddress freed = gpu->Allocate(kStepSize * 8);
  const std::function<void()> replay = gpu->Record({Step(freed, from, 0)});
  replay();
  gpu->Synchronize();
  gpu->Free(freed);
  const GpuAddress to = Allocate(kStepSize * 8);
  EXPECT_THAT([&] { Launch(Step(freed, from, 0)); }, IsDeviceError("it was freed"));
  EXPECT_THAT(replay, IsDeviceError("it was freed"));
  Launch(Step(to, from, 4));
  EXPECT_EQ(Downloaded<int64_t>(to, kStepSize), Stepped(Counting(kStepSize), 4));
}

TEST_P(DriverChecks, CodeForAnotherKindOfGpuIsRefused) {
  EXPECT_THAT([&] { gpu->Load({.device = kDLCUDA}); }, IsDeviceError("another kind of GPU"));
}

}  // namespace
}  // namespace tvm::codegen
