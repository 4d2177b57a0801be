#include "../fixtures.h"
#include "fake_gpu.h"

namespace tvm::runtime {
namespace {

auto Reading(const std::string& bytes) {
  return [bytes] { ReadDeviceCode(bytes, "model.so"); };
}

TEST(DeviceCodeFormat, KeepsEveryField) {
  DeviceCode code = FakeGpu::Code();
  code.device = kDLCUDA;
  code.arch = "sm_90";
  code.features = {"int8"};
  code.units.push_back({std::string("\0cubin", 6), "ptx"});
  code.kernels[1] = {
      "k", 1, {2, 3, 4}, 100, 60, {false, true, false}, {{ErrorKind::kDevice, "no"}}};
  code.host_functions = {"helper"};

  const DeviceCode read = ReadDeviceCode(WriteDeviceCode(code), "model.so");
  const auto of_code = [](const DeviceCode& c) {
    return std::tie(c.device, c.arch, c.features, c.host_functions, c.units.at(1).code,
                    c.units.at(1).portable_code);
  };
  const auto of_kernel = [](const KernelInfo& k) {
    return std::tie(k.symbol, k.unit, k.threads, k.shared_bytes, k.dynamic_shared_bytes,
                    k.is_address, k.failures.at(0).kind, k.failures.at(0).message);
  };
  EXPECT_EQ(of_code(read), of_code(code));
  EXPECT_EQ(of_kernel(read.kernels.at(1)), of_kernel(code.kernels[1]));
}

TEST(DeviceCodeFormat, RefusesBytesThatAreCutShortOrGoOn) {
  const std::string bytes = WriteDeviceCode(FakeGpu::Code());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT(Reading(bytes.substr(0, size)), FailsWith("model.so is damaged"));
  }
  EXPECT_THAT(Reading(bytes + '\0'), FailsWith("model.so is damaged"));
}

TEST(DeviceCodeFormat, RefusesLaterVersionsAndUnknownDevices) {
  for (const size_t position : {0, 4}) {
    std::string bytes = WriteDeviceCode(FakeGpu::Code());
    bytes[position] = 99;
    EXPECT_THAT(Reading(bytes), FailsWith("Upgrade libtvm"));
  }
}

TEST(DeviceCodeFormat, RefusesKernelsThatAreOutOfRange) {
  const std::function<void(KernelInfo&)> changes[] = {
      [](KernelInfo& kernel) { kernel.unit = 1; },
      [](KernelInfo& kernel) { kernel.threads[2] = 0; },
      [](KernelInfo& kernel) { kernel.threads[0] = int64_t{1} << 40; },
      [](KernelInfo& kernel) { kernel.dynamic_shared_bytes = 1; },
      [](KernelInfo& kernel) { kernel.is_address = {true}; },
      [](KernelInfo& kernel) { kernel.failures[0].kind = static_cast<ErrorKind>(9); },
  };
  for (const auto& change : changes) {
    DeviceCode code = FakeGpu::Code();
    change(code.kernels[FakeGpu::kCheck]);
    EXPECT_THAT(Reading(WriteDeviceCode(code)), FailsWith("out of range"));
  }
}

}  // namespace
}  // namespace tvm::runtime
