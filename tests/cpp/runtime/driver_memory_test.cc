// What every driver must do with no kernel. tests/cpp/codegen/driver_launch_test.cc has the rest.

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <thread>

#include "testing/gpu_test.h"

#ifdef TVM_CUDA_EMULATOR
#include "cuda_emulator/control.h"
#endif

namespace tvm::runtime {
namespace {

using testing::IsDeviceError;
using Bytes = std::vector<uint8_t>;

#ifdef TVM_CUDA_EMULATOR
/// The emulator writes poison over all that it allocates, and one test here takes all that it has.
[[maybe_unused]] const bool kEmulatorIsSmall = cuda_emulator_set("memory_bytes", 256 << 20);
#endif

Bytes RandomBytes(int64_t count, std::mt19937& random) {
  Bytes bytes(count);
  for (uint8_t& byte : bytes) byte = random();
  return bytes;
}

class DriverMemory : public testing::GpuTest {};

INSTANTIATE_TEST_SUITE_P(, DriverMemory, testing::EveryGpuKind(),
                         ::testing::PrintToStringParamName());

TEST_P(DriverMemory, DescribesItsDevice) {
  const GpuInfo& info = gpu->info();
  EXPECT_NE(info.name, "");
  EXPECT_EQ(info.name.find('\0'), std::string::npos);
  EXPECT_THAT(info.version, ::testing::MatchesRegex("[0-9]+\\.[0-9]+"));
  EXPECT_GE(info.limits.threads_per_block, 64);
  EXPECT_THAT(info.limits.threads, ::testing::Each(::testing::Gt(0)));
  EXPECT_THAT(info.limits.blocks, ::testing::Each(::testing::Ge(65535)));
  EXPECT_GE(info.limits.shared_bytes, 16 << 10);
  EXPECT_GE(info.limits.arguments, GpuLimits().arguments);
  EXPECT_GT(info.limits.compute_units, 0);
  EXPECT_GT(info.memory_bytes, 0);
}

TEST_P(DriverMemory, AllocationsAreAlignedAndApart) {
  // More than the 4096 that a Vulkan driver may allow.
  constexpr int kCount = 5000;
  std::vector<GpuAddress> addresses;
  for (int i = 0; i < kCount; ++i) {
    addresses.push_back(Uploaded(std::vector<int32_t>(1 + i % 40, i)));
    ASSERT_NE(addresses.back(), 0u);
    ASSERT_EQ(addresses.back() % 64, 0u);
  }
  for (int i = 0; i < kCount; i += 7) {
    ASSERT_THAT(Downloaded<int32_t>(addresses[i], 1 + i % 40), ::testing::Each(i));
  }
}

TEST_P(DriverMemory, FreedMemoryIsReusedWithoutHarmToTheRest) {
  std::mt19937 random(1);
  std::vector<std::pair<GpuAddress, Bytes>> live;
  auto check_and_free = [&](size_t position) {
    const auto& [address, bytes] = live[position];
    EXPECT_EQ(Downloaded<uint8_t>(address, bytes.size()), bytes);
    gpu->Free(address);
    live.erase(live.begin() + position);
  };
  for (int step = 0; step < 500; ++step) {
    if (!live.empty() && random() % 5 < 2) {
      check_and_free(random() % live.size());
      continue;
    }
    const Bytes bytes = RandomBytes(1 + random() % 2000, random);
    live.emplace_back(gpu->Allocate(bytes.size()), bytes);
    gpu->Upload(live.back().first, bytes.data(), bytes.size());
  }
  while (!live.empty()) check_and_free(0);
}

TEST_P(DriverMemory, CopiesOfAnyRangeRunInOrder) {
  constexpr int64_t kBytes = 1021;
  std::mt19937 random(2);
  Bytes expected[2] = {RandomBytes(kBytes, random), RandomBytes(kBytes, random)};
  const GpuAddress addresses[2] = {Uploaded(expected[0]), Uploaded(expected[1])};
  int copies_within = 0;
  for (int step = 0; step < 1000; ++step) {
    const int64_t size = 1 + random() % 300;
    const int target = random() % 2;
    const int source = random() % 2;
    const int64_t to = random() % (kBytes - size + 1);
    const int64_t from = random() % (kBytes - size + 1);
    if (step % 50 == 49) {
      const auto start = expected[source].begin() + from;
      ASSERT_EQ(Downloaded<uint8_t>(addresses[source] + from, size), Bytes(start, start + size));
    } else if (step % 3 == 0) {
      const Bytes bytes = RandomBytes(size, random);
      gpu->Upload(addresses[target] + to, bytes.data(), size);
      std::memcpy(&expected[target][to], bytes.data(), size);
    } else if (target != source || std::abs(to - from) >= size) {
      gpu->Copy(addresses[target] + to, addresses[source] + from, size);
      std::memcpy(&expected[target][to], &expected[source][from], size);
      copies_within += target == source;
    }
  }
  EXPECT_GT(copies_within, 100);
  EXPECT_EQ(Downloaded<uint8_t>(addresses[0], kBytes), expected[0]);
  EXPECT_EQ(Downloaded<uint8_t>(addresses[1], kBytes), expected[1]);
}

TEST_P(DriverMemory, TheSourceOfAnUploadMayChangeAtOnce) {
  constexpr int64_t kBusyBytes = 16 << 20;
  const GpuAddress busy = Allocate(2 * kBusyBytes);
  const GpuAddress slots = Allocate(200 * sizeof(int32_t));
  for (int i = 0; i < 4; ++i) gpu->Copy(busy, busy + kBusyBytes, kBusyBytes);
  std::vector<int32_t> expected;
  for (int32_t value = 0; value < 200; ++value) {
    gpu->Upload(slots + value * sizeof value, &value, sizeof value);
    expected.push_back(value);
  }
  EXPECT_EQ(Downloaded<int32_t>(slots, 200), expected);
}

TEST_P(DriverMemory, CopiesMoreThanItCanStage) {
  std::vector<int64_t> values((9 << 20) + 3);
  std::iota(values.begin(), values.end(), 1);
  const int64_t bytes = values.size() * sizeof(int64_t);
  const GpuAddress copy = Allocate(bytes + 1) + 1;
  gpu->Copy(copy, Uploaded(values), bytes);
  EXPECT_TRUE(Downloaded<int64_t>(copy, values.size()) == values);
}

TEST_P(DriverMemory, ThreadsShareIt) {
  std::vector<std::thread> threads;
  for (int seed = 0; seed < 4; ++seed) {
    threads.emplace_back([this, seed] {
      std::mt19937 random(seed);
      for (int round = 0; round < 50; ++round) {
        const Bytes bytes = RandomBytes(1 + random() % 999, random);
        const int64_t size = bytes.size();
        const GpuAddress address = gpu->Allocate(2 * size);
        gpu->Upload(address, bytes.data(), size);
        gpu->Copy(address + size, address, size);
        if (round % 4 == 0) gpu->Synchronize();
        EXPECT_EQ(Downloaded<uint8_t>(address + size, size), bytes);
        gpu->Free(address);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_P(DriverMemory, RunningOutIsAnErrorAndThenItWorks) {
  const GpuAddress kept = Uploaded<int32_t>({1, 2, 3});
  const GpuInfo& info = gpu->info();
  const int64_t bytes = std::min(info.limits.buffer_bytes, info.memory_bytes / 3);
  std::vector<GpuAddress> hoard;
  auto take_more_than_all = [&] {
    while (std::ssize(hoard) * bytes <= info.memory_bytes) hoard.push_back(gpu->Allocate(bytes));
  };
  EXPECT_THAT(take_more_than_all, IsDeviceError("out of memory"));
  EXPECT_THAT(Downloaded<int32_t>(kept, 3), ::testing::ElementsAre(1, 2, 3));

  ASSERT_FALSE(hoard.empty());
  for (GpuAddress address : hoard) gpu->Free(address);
  const GpuAddress last_byte = Allocate(bytes) + bytes - 1;
  gpu->Upload(last_byte, "x", 1);
  EXPECT_THAT(Downloaded<char>(last_byte, 1), ::testing::ElementsAre('x'));
}

TEST_P(DriverMemory, ATimerRunsItsWorkOnceAndSurvivesAnError) {
  const GpuAddress address = Uploaded(Bytes(2 << 20));
  int calls = 0;
  const double seconds = gpu->Time([&] {
    ++calls;
    gpu->Copy(address, address + (1 << 20), 1 << 20);
  });
  EXPECT_EQ(calls, 1);
  EXPECT_GT(seconds, 0);
  EXPECT_THROW(gpu->Time([] { throw std::logic_error("from the work"); }), std::logic_error);
  EXPECT_GE(gpu->Time([] {}), 0);
}

/// The drivers whose addresses come from a table.
class DriverAddresses : public testing::GpuTest {};

INSTANTIATE_TEST_SUITE_P(, DriverAddresses, testing::OpenClAndVulkan(),
                         ::testing::PrintToStringParamName());

TEST_P(DriverAddresses, OneThatIsStaleOrForeignIsAnError) {
  char bytes[16] = {};
  const GpuAddress freed = gpu->Allocate(16);
  gpu->Synchronize();
  gpu->Free(freed);
  const GpuAddress live = Allocate(16);
  std::vector<GpuAddress> wrong = {freed, 0, reinterpret_cast<GpuAddress>(bytes), live - 1};
  const GpuList& others = GpusOf(GetParam().type == kDLOpenCL ? kDLVulkan : kDLOpenCL);
  if (!others.devices.empty()) wrong.push_back(others.devices[0]->Allocate(16));

  const auto is_refused = IsDeviceError("is not that of memory on this GPU");
  for (GpuAddress address : wrong) {
    EXPECT_THAT([&] { gpu->Upload(address, bytes, 1); }, is_refused);
    EXPECT_THAT([&] { gpu->Download(bytes, address, 1); }, is_refused);
    EXPECT_THAT([&] { gpu->Copy(address, live, 1); }, is_refused);
    EXPECT_THAT([&] { gpu->Copy(live, address, 1); }, is_refused);
    EXPECT_THAT([&] { gpu->Free(address); }, is_refused);
  }
  EXPECT_THAT([&] { gpu->Free(live + 1); }, is_refused);
  if (!others.devices.empty()) others.devices[0]->Free(wrong.back());
}

TEST_P(DriverAddresses, ARangePastTheEndIsAnError) {
  char bytes[16] = {};
  const GpuAddress address = Allocate(15);
  const auto is_refused = IsDeviceError("outside an allocation of 15 bytes");
  EXPECT_THAT([&] { gpu->Upload(address, bytes, 16); }, is_refused);
  EXPECT_THAT([&] { gpu->Download(bytes, address + 15, 1); }, is_refused);
  EXPECT_THAT([&] { gpu->Copy(address + 100, address, 1); }, is_refused);
}

}  // namespace
}  // namespace tvm::runtime
