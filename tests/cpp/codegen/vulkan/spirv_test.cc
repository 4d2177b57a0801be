#include "codegen/device_kernels.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

lower::DeviceKernel SumKernel(DataType dtype, int count) {
  std::vector<Param> params;
  for (int index = 0; index < count; ++index) params.emplace_back(Buffer("x", dtype, {32}));
  return MakeKernel(params, [&](Builder& code, const Expr& thread) {
    Expr sum = Const(dtype, 1);
    for (const Param& param : params) sum = sum + std::get<Buffer>(param)({thread});
    code.Store(std::get<Buffer>(params[0]), {thread}, sum);
  });
}

TEST(Spirv, RecordsTheFeaturesOfItsTypes) {
  auto features = [](DataType dtype) {
    return CompileFor("vulkan", {StagingKernel(dtype)}).code.features;
  };
  EXPECT_THAT(features(kFloat32), IsEmpty());
  EXPECT_THAT(features(kIndexType), IsEmpty());
  EXPECT_THAT(features(DataType::Bool()), ElementsAre("int8"));
  EXPECT_THAT(features(DataType::Float(16)), ElementsAre("int16"));
  EXPECT_THAT(features(DataType::Float(64)), ElementsAre("float64"));
}

TEST(Spirv, KeepsFloatsExact) {
  EXPECT_THAT(ListingFor("vulkan", SumKernel(kFloat32, 1), "spvasm"),
              AllOf(HasSubstr("SignedZeroInfNanPreserve 32"), HasSubstr("NoContraction"),
                    Not(HasSubstr("SignedZeroInfNanPreserve 64"))));
  EXPECT_THAT(ListingFor("vulkan", SumKernel(DataType::Float(64), 1), "spvasm"),
              HasSubstr("SignedZeroInfNanPreserve 64"));
}

TEST(Spirv, PushesAtMost128BytesAndHasNoDescriptors) {
  EXPECT_THAT(ListingFor("vulkan", SumKernel(kFloat32, 16), "glsl"),
              ContainsRegex("push_constant.*values\\[16\\]"));
  EXPECT_THAT(ListingFor("vulkan", SumKernel(kFloat32, 17), "glsl"),
              ContainsRegex("buffer tvm_table . int64_t values\\[17\\]"));
  EXPECT_THAT(ListingFor("vulkan", SumKernel(kFloat32, 40), "spvasm"),
              Not(HasSubstr("DescriptorSet")));
}

TEST(Spirv, NumbersUnitsAcrossJobs) {
  const runtime::DeviceCode code =
      CompileFor("vulkan", std::vector(50, SumKernel(kFloat32, 60))).code;
  ASSERT_EQ(code.units.size(), 50);
  for (uint32_t number = 0; number < 50; ++number) EXPECT_EQ(code.kernels.at(number).unit, number);
}

}  // namespace
}  // namespace tvm::codegen
