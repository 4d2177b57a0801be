#include "codegen/device_kernels.h"
#include "codegen/rocm/code_object.h"
#include "support/text.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using lower::DeviceKernel;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

const std::vector<DataType> kTypes = {
    DataType::Bool(),   DataType::Int(8),    DataType::UInt(8),    DataType::Int(16),
    DataType::UInt(16), DataType::Int(32),   DataType::UInt(32),   DataType::Int(64),
    DataType::UInt(64), DataType::Float(16), DataType::BFloat(16), DataType::Float(32),
    DataType::Float(64)};

/// Every operation that lowering leaves on the type.
std::vector<Expr> Operations(const Expr& a, const Expr& b) {
  const DataType dtype = a.dtype();
  std::vector<Expr> results;
  for (DataType other : kTypes) results.push_back(CastTo(other, a));
  if (dtype.is_floating() && dtype.bits() == 16) return results;
  const BinaryOp first = dtype.is_bool() ? BinaryOp::kMin : BinaryOp::kAdd;
  const BinaryOp last = dtype.is_bool()       ? BinaryOp::kXor
                        : dtype.is_floating() ? BinaryOp::kLessEqual
                                              : BinaryOp::kShiftRight;
  for (int op = static_cast<int>(first); op <= static_cast<int>(last); ++op) {
    results.push_back(MakeBinary(static_cast<BinaryOp>(op), a, b));
  }
  if (!dtype.is_floating()) return results;
  for (int number = 0; number < static_cast<int>(Intrinsic::kMulAdd); ++number) {
    const auto op = static_cast<Intrinsic>(number);
    results.push_back(op == Intrinsic::kPow ? MakeCall(op, {a, b}) : MakeCall(op, {a}));
  }
  results.push_back(MulAdd(a, b, a));
  return results;
}

DeviceKernel OperationsKernel(DataType dtype) {
  const Buffer x("x", dtype, {64});
  const Var offset("offset");
  std::vector<Param> params{x, offset};
  DeviceKernel kernel = MakeKernel({}, [&](Builder& code, const Expr& thread) {
    const Buffer other = code.Allocate("other", dtype, {1});
    const Expr a = code.Bind("a", x({CastTo(kIndexType, thread) + offset}));
    code.Instruction(InstructionOp::kShuffleXor, {AddressOf(other({0})), a, 16});
    for (const Expr& result : Operations(a, code.Bind("b", other({0})))) {
      const Buffer y("y", result.dtype(), {32});
      params.push_back(y);
      code.Store(y, {thread}, result);
    }
  });
  kernel.params = params;
  return kernel;
}

class Rocm : public ::testing::TestWithParam<std::pair<const char*, uint64_t>> {
 protected:
  static std::string Target() { return Text("rocm -mcpu=", GetParam().first); }
  static uint64_t WaveSize() { return GetParam().second; }

  /// The driver passes 8 bytes for each argument and nothing more, and asks for no shared memory.
  static void ExpectAgreement(const runtime::KernelInfo& info, const CodeObject& object) {
    SCOPED_TRACE(info.symbol);
    const std::vector<Metadata>& kernels = object.metadata["amdhsa.kernels"].items;
    const Metadata& kernel = kernels.at(
        std::find_if(kernels.begin(), kernels.end(),
                     [&](const Metadata& other) { return other[".name"].text == info.symbol; }) -
        kernels.begin());
    EXPECT_TRUE(object.symbols.at(kernel[".symbol"].text));
    const std::vector<Metadata>& arguments = kernel[".args"].items;
    ASSERT_EQ(arguments.size(), info.is_address.size());
    for (size_t index = 0; index < arguments.size(); ++index) {
      EXPECT_EQ(arguments[index][".offset"].number, 8 * index);
      EXPECT_EQ(arguments[index][".size"].number, 8u);
      EXPECT_EQ(arguments[index][".value_kind"].text,
                info.is_address[index] ? "global_buffer" : "by_value");
    }
    EXPECT_EQ(kernel[".kernarg_segment_size"].number, 8 * arguments.size());
    EXPECT_EQ(std::ssize(kernel[".reqd_workgroup_size"].items), 3);
    uint64_t threads = 1;
    for (size_t axis = 0; axis < 3; ++axis) {
      EXPECT_EQ(kernel[".reqd_workgroup_size"].items.at(axis).number, uint64_t(info.threads[axis]));
      threads *= info.threads[axis];
    }
    EXPECT_EQ(kernel[".max_flat_workgroup_size"].number, threads);
    EXPECT_EQ(kernel[".group_segment_fixed_size"].number, uint64_t(info.shared_bytes));
    EXPECT_EQ(info.dynamic_shared_bytes, 0);
    EXPECT_EQ(kernel[".wavefront_size"].number, WaveSize());
    EXPECT_EQ(kernel[".private_segment_fixed_size"].number, 0u);
    EXPECT_EQ(kernel[".vgpr_spill_count"].number, 0u);
  }

  static void ExpectLoadable(const std::vector<DeviceKernel>& kernels) {
    const runtime::DeviceCode code = CompileFor(Target(), kernels).code;
    EXPECT_EQ(code.arch, GetParam().first);
    ASSERT_EQ(code.kernels.size(), kernels.size());
    for (const runtime::KernelInfo& info : code.kernels) {
      const CodeObject object(code.units.at(info.unit).code);
      EXPECT_EQ(object.version, 5);
      EXPECT_EQ(object.metadata["amdhsa.target"].text, "amdgcn-amd-amdhsa--" + code.arch);
      for (const auto& [symbol, is_defined] : object.symbols) EXPECT_TRUE(is_defined) << symbol;
      ExpectAgreement(info, object);
    }
  }
};

TEST_P(Rocm, EveryOperationOnEveryTypeNeedsNoLibrary) {
  std::vector<DeviceKernel> kernels;
  for (DataType dtype : kTypes) kernels.push_back(OperationsKernel(dtype));
  ExpectLoadable(kernels);
}

TEST_P(Rocm, EachKernelHasItsOwnSharedMemoryAndThreads) {
  std::vector<DeviceKernel> kernels{StagingKernel(kFloat32),
                                    StagingKernel(DataType::Int(8), 64 << 10)};
  kernels[1].threads = {32, 8, 4};
  ExpectLoadable(kernels);
}

TEST_P(Rocm, TooMuchSharedMemoryIsAnError) {
  EXPECT_THAT(ErrorOf([] { CompileFor(Target(), {StagingKernel(kFloat32, 1 << 20)}); }),
              HasSubstr("local memory"));
}

TEST_P(Rocm, ABarrierWaitsForTheWideStoreBeforeIt) {
  DeviceKernel kernel = StagingKernel(kFloat32);
  kernel.threads = {32, 8, 1};
  EXPECT_THAT(ListingFor(Target(), kernel, "amdgcn"),
              ContainsRegex("global_load_(dwordx4|b128).*ds_(write|store)_b128.*lgkmcnt\\(0\\).*"
                            "s_barrier.*ds_(read|load)_b128.*global_store_(dwordx4|b128)"));
}

TEST_P(Rocm, AShuffleFindsItsLaneInTheWholeWave) {
  DeviceKernel kernel = OperationsKernel(kFloat32);
  // With rows that do not line up with waves, LLVM cannot take the lane from threadIdx.x.
  kernel.threads = {24, 8, 1};
  const std::string code = ListingFor(Target(), kernel, "amdgcn");
  EXPECT_THAT(code, AllOf(HasSubstr("v_mbcnt_lo"), HasSubstr("ds_bpermute_b32"),
                          HasSubstr("v_cvt_f16_f32")));
  EXPECT_EQ(code.find("v_mbcnt_hi") != std::string::npos, WaveSize() == 64);
}

TEST_P(Rocm, OnlyWhatNoOtherThreadCanChangeIsUnaliased) {
  DeviceKernel kernel = StagingKernel(kFloat32);
  EXPECT_THAT(ListingFor(Target(), kernel, "amdgpu_ll"),
              AllOf(HasSubstr("noalias"), Not(ContainsRegex("noalias[^\n]*noalias"))));
  kernel.unaliased = false;
  EXPECT_THAT(ListingFor(Target(), kernel, "amdgpu_ll"), Not(HasSubstr("noalias")));
}

INSTANTIATE_TEST_SUITE_P(, Rocm,
                         ::testing::Values(std::pair("gfx90a", 64), std::pair("gfx942", 64),
                                           std::pair("gfx1100", 32)),
                         [](const auto& info) { return info.param.first; });

}  // namespace
}  // namespace tvm::codegen
