#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "runtime/gpu/driver.h"
#include "testing/vulkan_validation.h"

namespace tvm::testing {

struct GpuKind {
  std::string name;
  DLDeviceType type;
};

inline std::ostream& operator<<(std::ostream& stream, const GpuKind& kind) {
  return stream << kind.name;
}

inline auto EveryGpuKind() {
  return ::testing::Values(GpuKind{"cuda", kDLCUDA}, GpuKind{"opencl", kDLOpenCL},
                           GpuKind{"vulkan", kDLVulkan}, GpuKind{"rocm", kDLROCM});
}

inline auto OpenClAndVulkan() {
  return ::testing::Values(GpuKind{"opencl", kDLOpenCL}, GpuKind{"vulkan", kDLVulkan});
}

/// Matches a callable that throws a DeviceError whose message has that text in it.
inline auto IsDeviceError(const std::string& text) {
  using ::testing::Property;
  return ::testing::Throws<Error>(
      ::testing::AllOf(Property(&Error::kind, ErrorKind::kDevice),
                       Property(&Error::what, ::testing::HasSubstr(text))));
}

/// A test of the first device of a kind, which is skipped if there is none.
class GpuTest : public ::testing::TestWithParam<GpuKind> {
 protected:
  void SetUp() override {
    const runtime::GpuList& list = runtime::GpusOf(GetParam().type);
    if (list.devices.empty()) GTEST_SKIP() << list.why_absent;
    gpu = list.devices[0];
  }

  void TearDown() override {
    if (gpu == nullptr) return;
    gpu->Synchronize();
    for (runtime::GpuAddress address : allocated_) gpu->Free(address);
  }

  /// The memory is freed when the test ends.
  runtime::GpuAddress Allocate(int64_t bytes) {
    return allocated_.emplace_back(gpu->Allocate(bytes));
  }

  template <typename Value>
  runtime::GpuAddress Uploaded(const std::vector<Value>& values) {
    const runtime::GpuAddress address = Allocate(values.size() * sizeof(Value));
    gpu->Upload(address, values.data(), values.size() * sizeof(Value));
    return address;
  }

  template <typename Value>
  std::vector<Value> Downloaded(runtime::GpuAddress address, int64_t count) {
    std::vector<Value> values(count);
    gpu->Download(values.data(), address, count * sizeof(Value));
    return values;
  }

  runtime::Gpu* gpu = nullptr;

 private:
  std::vector<runtime::GpuAddress> allocated_;
};

}  // namespace tvm::testing
