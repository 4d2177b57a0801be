#include "codegen/cuda/cuda_writer.h"
#include "codegen/device_kernels.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr auto kAmpere = "cuda -arch=sm_80";

lower::DeviceKernel TensorCoreKernel(DataType dtype) {
  const int lanes = 16 / dtype.bytes();
  Buffer x("x", dtype, {32 * lanes});
  Buffer y("y", kFloat32, {128});
  Buffer stage("stage", dtype, {32 * lanes}, Scope::kShared);
  auto body = [&](Builder& code, const Expr& thread) {
    Buffer left = code.Allocate("left", dtype, {lanes});
    Buffer right = code.Allocate("right", dtype, {lanes});
    Buffer sums = code.Allocate("sums", kFloat32, {4});
    auto start = [](const Buffer& buffer) { return AddressOf(buffer({0})); };
    Expr row = AddressOf(stage({thread * lanes}));
    code.Instruction(InstructionOp::kCopyAsync,
                     {row, AddressOf(x({thread * lanes})), 16, thread < 20});
    code.Instruction(InstructionOp::kCommitCopies);
    code.Instruction(InstructionOp::kAwaitCopies, {0});
    code.Instruction(InstructionOp::kBarrier);
    code.Instruction(InstructionOp::kLoadMatrices, {start(left), row, BoolConst(false)});
    code.Instruction(InstructionOp::kLoadMatrices, {start(right), row, BoolConst(true)});
    code.Serial("i", 4, [&](const Expr& i) { code.Store(sums, {i}, Const(kFloat32, 0)); });
    code.Instruction(InstructionOp::kMultiplyMatrices, {start(sums), start(left), start(right)});
    code.Instruction(InstructionOp::kShuffleXor, {start(sums), sums({1}), 1});
    code.Serial("i", 4, [&](const Expr& i) {
      code.Store(y, {CastTo(kIndexType, thread) * 4 + i}, sums({i}));
    });
  };
  return MakeKernel({x, y}, body, {stage});
}

TEST(CudaSource, BecomesACubinAndPtx) {
  const runtime::DeviceCode code = CompileFor(kAmpere, {StagingKernel(kFloat32)}).code;
  EXPECT_EQ(code.arch, "sm_80");
  EXPECT_THAT(code.units.at(0).code, StartsWith("\177ELF"));
  EXPECT_THAT(
      code.units[0].portable_code,
      AllOf(HasSubstr(".target sm_80"), HasSubstr(".entry " + code.kernels.at(0).symbol),
            HasSubstr(".maxntid 32"), HasSubstr("ld.global.nc.v4"), HasSubstr("st.shared.v4"),
            HasSubstr("ld.shared.v4"), HasSubstr("st.global.v4")));
}

TEST(CudaSource, RestrictsOnlyWhatNoOtherThreadCanChange) {
  lower::DeviceKernel kernel = StagingKernel(kFloat32);
  const target::GpuFacts gpu = *target::Parse(kAmpere).gpu;
  EXPECT_THAT(CudaSource({&kernel, 1}, gpu),
              HasSubstr("(const float* __restrict__ x_0, float* y_1)"));
  kernel.unaliased = false;
  EXPECT_THAT(CudaSource({&kernel, 1}, gpu), Not(HasSubstr("__restrict__")));
}

TEST(CudaSource, KeepsFragmentsInRegisters) {
  const DeviceObject object =
      CompileFor(kAmpere,
                 {TensorCoreKernel(DataType::Float(16)), TensorCoreKernel(DataType::BFloat(16)),
                  TensorCoreKernel(kFloat32)},
                 {"ptxas"});
  EXPECT_THAT(
      object.code.units.at(0).portable_code,
      AllOf(HasSubstr("f32.f16.f16.f32"), HasSubstr("f32.bf16.bf16.f32"),
            HasSubstr("f32.tf32.tf32.f32"), HasSubstr("shfl.sync.bfly"), Not(HasSubstr(".local"))));
  EXPECT_THAT(object.listings.at(0).text, HasSubstr(" 0 bytes spill stores"));
}

TEST(CudaSource, AsksForSharedMemoryPast48KiB) {
  constexpr int64_t kMostStatic = 48 << 10;
  const runtime::DeviceCode code = CompileFor(kAmpere, {StagingKernel(kFloat32, kMostStatic),
                                                        StagingKernel(kFloat32, kMostStatic + 4)})
                                       .code;
  EXPECT_EQ(code.kernels.at(0).dynamic_shared_bytes, 0);
  EXPECT_EQ(code.kernels.at(1).dynamic_shared_bytes, kMostStatic + 16);
}

TEST(CudaSource, RoundsToBfloat16OnAGpuWithoutTheInstruction) {
  Buffer x("x", kFloat32, {32});
  Buffer y("y", DataType::BFloat(16), {32});
  auto kernel = MakeKernel({x, y}, [&](Builder& code, const Expr& thread) {
    code.Store(y, {thread}, CastTo(y->dtype, x({thread})));
  });
  EXPECT_THAT(ListingFor(kAmpere, kernel, "ptx"), HasSubstr("cvt.rn.bf16.f32"));
  EXPECT_THAT(ListingFor("cuda -arch=sm_75", kernel, "ptx"), Not(HasSubstr("cvt.rn.bf16.f32")));
}

TEST(CudaSource, NamesAnArchitectureThatNvrtcLacks) {
  target::GpuFacts gpu = *target::Parse(kAmpere).gpu;
  gpu.arch = "sm_20";
  EXPECT_THAT(ErrorOf([&] { CompileKernels({StagingKernel(kFloat32)}, gpu, {}); }),
              HasSubstr("cannot compile for sm_20"));
}

}  // namespace
}  // namespace tvm::codegen
