#include "runtime/library.h"

#include <cstring>
#include <thread>

#include "runtime/fixtures.h"

namespace tvm::runtime {
namespace {

using ::testing::ElementsAre;

/// The module of tests/cpp/sample_library.cc.
Module SampleModule(const CpuRequirements& cpu = HostCpu()) {
  const auto build = std::filesystem::canonical("/proc/self/exe").parent_path();
  const Manifest manifest{
      cpu,
      {{"reverse_add", "__tvm_ffi_reverse_add", {{"x"}, {"addend"}, {"y", true}}},
       {"two_outputs", "__tvm_ffi_reverse_add", {{"x", true}, {"addend"}, {"y", true}}},
       {"count_calls", "__tvm_ffi_count_calls", {}}}};
  return LibraryModule(
      ArtifactWriter(ReadFile(build / "lib/libsample_library.so"), manifest).Finish());
}

class Kernel : public ::testing::Test {
 protected:
  const PackedFunc reverse_add_ = SampleModule().GetFunction("reverse_add");
  float data_[6] = {0, 1, 2, 3, 4, 5};
};

TEST_F(Kernel, TakesStridedInputsAndOutputs) {
  float output[5] = {};
  reverse_add_(StridedView(data_ + 5, {3}, {-2}, true), 10, StridedView(output, {3}, {2}));
  EXPECT_THAT(output, ElementsAre(11, 0, 13, 0, 15));
}

TEST_F(Kernel, TakesUnalignedTensors) {
  alignas(float) char bytes[1 + sizeof data_];
  std::memcpy(bytes + 1, data_, sizeof data_);
  const NDArray output = StridedView(bytes + 1 + 3 * sizeof(float), {3}, {1});
  reverse_add_(StridedView(bytes + 1, {3}, {1}), 1, output);
  EXPECT_THAT(ValuesOf(output), ElementsAre(3, 2, 1));
}

TEST_F(Kernel, OutputMayBeAnInput) {
  reverse_add_(StridedView(data_, {6}, {1}), 0, StridedView(data_, {6}, {1}));
  EXPECT_THAT(data_, ElementsAre(5, 4, 3, 2, 1, 0));
}

TEST_F(Kernel, OutputsThatWouldLoseResultsAreRefused) {
  const NDArray x = Floats({1, 2});
  EXPECT_THAT([&] { reverse_add_(x, 0, StridedView(data_, {2}, {1}, true)); },
              FailsWith("reverse_add: argument 2 (\"y\") is an output, but is read-only"));
  EXPECT_THAT([&] { reverse_add_(x, 0, StridedView(data_, {2}, {0})); }, FailsWith("broadcast"));
  EXPECT_THAT([&] { SampleModule().GetFunction("two_outputs")(x, 0, x); }, FailsWith("shares"));
}

TEST_F(Kernel, BadArgumentsAreNamed) {
  const NDArray x = Floats({1, 2});
  DLTensor elsewhere = *x.operator->();
  elsewhere.device = {kDLCUDA, 1};
  EXPECT_THAT([&] { reverse_add_(x, 0); }, FailsWith("reverse_add takes 3 arguments, but got 2"));
  EXPECT_THAT([&] { reverse_add_("x", 0, x); }, FailsWith("(\"x\") is a string"));
  EXPECT_THAT([&] { reverse_add_(&elsewhere, 0, x); }, FailsWith("(\"x\") is on cuda:1"));
  EXPECT_THAT([&] { reverse_add_(x, 0, Floats({1})); }, FailsWith("y has shape [1], not [2]"));
}

TEST_F(Kernel, ManyThreadsCanCallIt) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      const NDArray y = Floats({0, 0, 0});
      for (int addend = thread; addend < 1000; addend += 4) {
        reverse_add_(StridedView(data_, {3}, {1}), addend, y);
        ASSERT_THAT(ValuesOf(y), ElementsAre(addend + 2, addend + 1, addend));
      }
    });
  }
}

TEST(Library, EveryLoadIsFresh) {
  const TemporaryFolder folder;
  std::vector<PackedFunc> loaded;
  for (int load = 0; load < 10; ++load) {
    SampleModule()->ExportLibrary(folder / "a.so");
    loaded.push_back(Module::LoadFromFile(folder / "a.so").GetFunction("count_calls"));
    EXPECT_EQ(loaded.back()().As<int64_t>(), 1);
  }
  for (const PackedFunc& count_calls : loaded) EXPECT_EQ(count_calls().As<int64_t>(), 2);
}

TEST(Library, UnknownFunctionIsNull) {
  EXPECT_EQ(SampleModule().GetFunction("other"), nullptr);
  EXPECT_EQ(SampleModule().GetFunction(kEntryFunction), nullptr);
}

TEST(Library, CodeForAnotherCpuIsExportedButNotLoaded) {
  const TemporaryFolder folder;
  CpuRequirements newer = HostCpu();
  newer.features.insert(newer.features.end(), {"future1", "future2"});
  SampleModule(newer)->ExportLibrary(folder / "a.so");
  EXPECT_THAT([&] { Module::LoadFromFile(folder / "a.so"); },
              FailsWith("lacks: future1, future2."));
  EXPECT_THAT([] { SampleModule({"wasm32-unknown-unknown"}).GetFunction("count_calls"); },
              FailsWith("compiled for wasm32"));
}

#ifdef __x86_64__
TEST(HostCpu, AgreesWithTheCompilersOwnDetection) {
  const auto has = [](const char* name) {
    return std::count(HostCpu().features.begin(), HostCpu().features.end(), name) == 1;
  };
  EXPECT_TRUE(has("sse2"));
  EXPECT_EQ(has("sse4.2"), __builtin_cpu_supports("sse4.2") != 0);
  EXPECT_EQ(has("avx2"), __builtin_cpu_supports("avx2") != 0);
  EXPECT_EQ(has("fma"), __builtin_cpu_supports("fma") != 0);
  EXPECT_EQ(has("fma4"), __builtin_cpu_supports("fma4") != 0);
  EXPECT_EQ(has("avx512f"), __builtin_cpu_supports("avx512f") != 0);
  EXPECT_EQ(has("avx512vnni"), __builtin_cpu_supports("avx512vnni") != 0);
}
#endif

}  // namespace
}  // namespace tvm::runtime
