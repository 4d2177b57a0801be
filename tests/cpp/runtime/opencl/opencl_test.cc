#include "testing/gpu_test.h"

namespace tvm::runtime {
namespace {

using testing::IsDeviceError;

class OpenCl : public testing::GpuTest {
 protected:
  std::unique_ptr<GpuKernel> Load(const std::string& source) {
    const KernelInfo kernel{.symbol = "k", .threads = {1, 1, 1}};
    return std::move(gpu->Load({.device = kDLOpenCL, .units = {{source}}, .kernels = {kernel}})[0]);
  }
};

INSTANTIATE_TEST_SUITE_P(, OpenCl, ::testing::Values(testing::GpuKind{"opencl", kDLOpenCL}),
                         ::testing::PrintToStringParamName());

TEST_P(OpenCl, AFailedBuildShowsTheLog) {
  EXPECT_THAT([&] { Load("kernel void k() { int x = never_declared; }"); },
              IsDeviceError("never_declared"));
}

TEST_P(OpenCl, AMissingKernelIsNamed) {
  EXPECT_THAT([&] { Load("kernel void other() {}"); }, IsDeviceError("load the kernel k"));
}

TEST(OpenClDeathTest, WithNoDriverSaysWhatToInstall) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto look = [] {
    unsetenv("OCL_ICD_FILENAMES");
    setenv("OCL_ICD_VENDORS", "/nonexistent", 1);
    std::cerr << OpenClGpus().why_absent;
    std::exit(OpenClGpus().devices.size());
  };
  EXPECT_EXIT(look(), ::testing::ExitedWithCode(0), "Install .*your GPU's driver");
}

}  // namespace
}  // namespace tvm::runtime
