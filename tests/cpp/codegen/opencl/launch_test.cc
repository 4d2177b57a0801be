// The host's side of a GPU function is the same for every kind of GPU, and needs no device here.

#include "codegen/backend_test.h"
#include "runtime/services.h"
#include "support/text.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
namespace abi = runtime::abi;

// Touching either would crash.
constexpr int64_t kTensorAddress = 0x1000;
constexpr int64_t kWorkspaceAddress = 0x2000;

/// What the recording services have seen.
struct Record {
  std::vector<std::string> events;
  std::vector<int64_t> values;  ///< The first five of the first launch.
  std::string error;
  int launch_status = 0;
} record;

const abi::Services kRecordingServices = {
    .raise_error =
        [](int32_t, const char* message, const int64_t*, int32_t) {
          record.error = message;
          return -1;
        },
    .launch_kernel =
        [](int64_t kernel, const int64_t* values) {
          record.events.push_back(Text("launch ", kernel));
          if (record.values.empty()) record.values.assign(values, values + 5);
          return record.launch_status;
        },
    .allocate_device_workspace =
        [](int64_t bytes) {
          record.events.push_back(Text("allocate ", bytes));
          return reinterpret_cast<void*>(kWorkspaceAddress);
        },
    .free_device_workspace =
        [](void* memory) {
          record.events.push_back(Text("free ", reinterpret_cast<int64_t>(memory)));
        }};

/// Reverses three elements through a buffer, in two kernels.
PrimFunc Reversal() {
  Buffer x("x", kFloat32, {3});
  Builder code;
  Buffer copy = code.Allocate("copy", kFloat32, {3}, Scope::kGlobal);
  code.Loop(ForKind::kBlockX, "i", 3, [&](const Expr& i) { code.Store(copy, {i}, x({i})); });
  code.Loop(ForKind::kBlockX, "i", 3, [&](const Expr& i) { code.Store(x, {i}, copy({2 - i})); });
  return PrimFuncNode{{x}, code.Finish()};
}

PrimFunc HostFill() {
  Buffer x("x", kFloat32, {3});
  Builder code;
  code.Serial("i", 3, [&](const Expr& i) { code.Store(x, {i}, CastTo(kFloat32, i)); });
  return PrimFuncNode{{x}, code.Finish(), {{kIsHostFunction, int64_t{1}}}};
}

class HostSide : public BackendTest {
 protected:
  void SetUp() override {
    record = {};
    target::Target target = Target();
    target.gpu = target::Parse("opencl").gpu;
    image_ = BuildImage({{"first", Reversal(), Convention::kPacked},
                         {"fill", HostFill(), Convention::kPacked},
                         {"second", Reversal(), Convention::kPacked}},
                        target);
    library_ = testing::Load(image_, target);
    *static_cast<const abi::Services**>(library_->Symbol(std::string(abi::kServicesSymbol))) =
        &kRecordingServices;
  }

  int Call(const std::string& name, DLDeviceType device, int64_t address) {
    int64_t count = 3;
    DLTensor tensor{reinterpret_cast<void*>(address), {device, 0}, 1, kFloat32, &count};
    abi::Any argument{.type_index = abi::kTensorPointer, .pointer = &tensor};
    abi::Any result;
    return library_->Function(Text(abi::kFunctionPrefix, name))(nullptr, &argument, 1, &result);
  }

  Image image_;
  std::unique_ptr<runtime::Library> library_;
};

TEST_P(HostSide, NumbersKernelsAcrossTheLibrary) {
  EXPECT_EQ(Call("second", kDLOpenCL, kTensorAddress), 0);
  EXPECT_THAT(record.events, ElementsAre("allocate 12", "launch 2", "launch 3", "free 8192"));
  EXPECT_THAT(std::span(record.values).first(3), ElementsAre(3, 1, 1));
  EXPECT_THAT(record.values, Contains(kTensorAddress));
  EXPECT_THAT(record.values, Contains(kWorkspaceAddress));
  EXPECT_THAT(image_.device_code.value().kernels.at(2).symbol, HasSubstr("second"));
}

TEST_P(HostSide, StopsAtALaunchThatFails) {
  record.launch_status = -1;
  EXPECT_EQ(Call("first", kDLOpenCL, kTensorAddress), -1);
  EXPECT_THAT(record.events, ElementsAre("allocate 12", "launch 0", "free 8192"));
}

TEST_P(HostSide, RefusesTensorsThatAKernelCannotUse) {
  EXPECT_EQ(Call("first", kDLCPU, kTensorAddress), -1);
  EXPECT_THAT(record.error, HasSubstr("must be on a device of the kind opencl"));
  EXPECT_EQ(Call("first", kDLOpenCL, kTensorAddress + 4), -1);
  EXPECT_THAT(record.error, HasSubstr("aligned to 16 bytes"));
  EXPECT_THAT(record.events, IsEmpty());
}

TEST_P(HostSide, RunsAHostFunctionItself) {
  std::vector<float> x(3);
  EXPECT_EQ(Call("fill", kDLCPU, reinterpret_cast<int64_t>(x.data())), 0);
  EXPECT_THAT(x, ElementsAre(0, 1, 2));
  EXPECT_THAT(image_.device_code.value().host_functions, ElementsAre("fill"));
}

INSTANTIATE_TEST_SUITE_P(, HostSide, ::testing::Values("llvm", "c"));

}  // namespace
}  // namespace tvm::codegen
