#include "codegen/device_kernels.h"

namespace tvm::codegen {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST(OpenClSource, NeedsAnExtensionOnlyForFloat64) {
  const runtime::DeviceCode halves =
      CompileFor("opencl", {StagingKernel(DataType::Float(16))}).code;
  EXPECT_THAT(halves.features, IsEmpty());
  EXPECT_THAT(halves.units.at(0).code, Not(HasSubstr("EXTENSION")));
  const runtime::DeviceCode doubles =
      CompileFor("opencl", {StagingKernel(DataType::Float(64))}).code;
  EXPECT_THAT(doubles.features, ElementsAre("float64"));
  EXPECT_THAT(doubles.units.at(0).code, HasSubstr("cl_khr_fp64 : enable"));
}

TEST(OpenClSource, IsOneProgramOfDistinctKernels) {
  const runtime::DeviceCode code =
      CompileFor("opencl", std::vector(500, StagingKernel(kFloat32))).code;
  ASSERT_EQ(code.units.size(), 1);
  EXPECT_NE(code.kernels.at(0).symbol, code.kernels.at(499).symbol);
  EXPECT_THAT(code.units[0].code, AllOf(HasSubstr("void " + code.kernels[499].symbol + "("),
                                        HasSubstr("reqd_work_group_size(32, 1, 1)"),
                                        HasSubstr("*(__global const float4*)")));
}

}  // namespace
}  // namespace tvm::codegen
