#include "codegen/cuda/cuda_writer.h"

#include "codegen/cuda/prelude.h"
#include "codegen/expand_operations.h"
#include "codegen/gpu/device_backend.h"
#include "codegen/gpu/kernel_writer.h"
#include "codegen/gpu/wrap_integers.h"
#include "codegen/math_library.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::codegen {
namespace {

using lower::DeviceKernel;
using tir::InstructionOp;
using tir::Intrinsic;

class CudaWriter : public KernelWriter {
 public:
  CudaWriter()
      : KernelWriter({{"signed char", "short", "int", "long long"},
                      {"unsigned char", "unsigned short", "unsigned", "unsigned long long"},
                      "LL",
                      "",
                      "#pragma unroll"}) {}

  void WriteKernel(const DeviceKernel& kernel) {
    BeginKernel(kernel);
    std::vector<std::string> params;
    for (const tir::Param& param : kernel.params) {
      const auto* buffer = std::get_if<tir::Buffer>(&param);
      params.push_back(buffer ? Text(uses().IsWritten(*buffer) ? "" : "const ",
                                     ElementTypeName(*buffer),
                                     uses().IsRestricted(*buffer) ? "* __restrict__ " : "* ")
                              : TypeName(tir::kIndexType) + " ");
      params.back() += Introduce(param);
    }
    const auto [x, y, z] = kernel.threads;
    Line("");
    // Unless it is told that one block at a time will do, ptxas spills registers to fit more.
    Braces(Text("extern \"C\" __global__ void __launch_bounds__(", std::to_string(x * y * z),
                ", 1) ", kernel.name, "(", Join(params), ")"),
           [&] {
             DeclareShared(kernel);
             WriteBody(kernel);
           });
  }

 private:
  void DeclareShared(const DeviceKernel& kernel) {
    if (DescribeKernel(kernel, 0).shared_bytes <= kCudaStaticSharedBytes) {
      for (const tir::Buffer& buffer : kernel.shared) {
        Line("__shared__ " + Aligned(ArrayDeclaration(buffer)) + ";");
      }
      return;
    }
    Line("extern __shared__ __align__(16) unsigned char tvm_shared[];");
    int64_t offset = 0;
    for (const tir::Buffer& buffer : kernel.shared) {
      std::string type = ElementTypeName(buffer) + "*";
      Line(Text(type, " ", Introduce(buffer), " = (", type, ")(tvm_shared + ",
                std::to_string(offset), ");"));
      offset += SharedBytes(buffer);
    }
  }

  std::string BlockIndex(int axis) override { return Text("blockIdx.", "xyz"[axis]); }
  std::string ThreadIndex(int axis) override { return Text("threadIdx.", "xyz"[axis]); }

  std::string Aligned(const std::string& declaration) override {
    return "__align__(16) " + declaration;
  }

  void WriteCopy(const Place& to, const Place& from, int lanes) override {
    std::string type = Text("tvm_bytes", lanes * to.buffer->dtype.bytes());
    Line(Text("*(", type, "*)&", Element(to), " = *(const ", type, "*)&", Element(from), ";"));
  }

  std::string Reinterpreted(DataType to, const std::string& value) override {
    return Text("tvm_reinterpret<", TypeName(to), ">(", value, ")");
  }

  std::string HalfCast(const tir::Cast& cast) override {
    return IsHalf(cast.dtype) ? Text("tvm_to_", cast.dtype, "(", Value(cast.value), ")")
                              : Text("tvm_from_", cast.value.dtype(), "(", Value(cast.value), ")");
  }

  std::string FunctionName(Intrinsic op, DataType dtype) override {
    bool is_single = dtype.bits() == 32;
    if (op == Intrinsic::kMulAdd) return is_single ? "fmaf" : "fma";
    if (op == Intrinsic::kExp && is_single) return "tvm_exp";
    if (op == Intrinsic::kErf && is_single) return "tvm_erf";
    return MathFunctionName(op, dtype);
  }

  std::string RemainderName(DataType dtype) override {
    return dtype.bits() == 32 ? "fmodf" : "fmod";
  }

  /// A call that passes each place by its address.
  std::string Call(const std::string& function, const std::vector<tir::Expr>& args) {
    std::vector<std::string> texts;
    for (const tir::Expr& arg : args) {
      texts.push_back(arg.dtype().is_handle() ? "&" + Element(PlaceOf(arg)) : Value(arg));
    }
    return function + "(" + Join(texts) + ")";
  }

  void Assign(const tir::Expr& place, const std::string& value) {
    Line(Element(PlaceOf(place)) + " = " + value + ";");
  }

  void WriteInstruction(const tir::Instruction& instruction) override {
    const std::vector<tir::Expr>& args = instruction.args;
    auto constant = [&](size_t position) { return tir::AsInt(args[position]).value(); };
    auto run = [&](const std::string& function, const std::vector<tir::Expr>& operands) {
      Line(Call(function, operands) + ";");
    };
    switch (instruction.op) {
      case InstructionOp::kBarrier:
        return run("__syncthreads", {});
      case InstructionOp::kShuffleXor:
        return Assign(args[0], Call("__shfl_xor_sync", {tir::Highest(DataType::UInt(32)), args[1],
                                                        tir::CastTo(DataType::Int(32), args[2])}));
      case InstructionOp::kExchange:
        return Assign(args[0], Call("atomicExch", {args[1], args[2]}));
      case InstructionOp::kCopyAsync:
        return run(Text("tvm_copy_async", constant(2)), {args[0], args[1], args[3]});
      case InstructionOp::kCommitCopies:
        return run("tvm_commit_copies", {});
      case InstructionOp::kAwaitCopies:
        return run(Text("tvm_await_copies<", constant(0), ">"), {});
      case InstructionOp::kLoadMatrices:
        return run(constant(2) != 0 ? "tvm_load_matrices_transposed" : "tvm_load_matrices",
                   {args[0], args[1]});
      case InstructionOp::kMultiplyMatrices:
        return run(Text("tvm_multiply_", args[1].As<tir::Call>()->args[0].dtype()), args);
      case InstructionOp::kLaunch:
        throw InternalError("a GPU cannot run ", tir::Stmt(instruction));
    }
  }
};

}  // namespace

std::string CudaSource(std::span<const DeviceKernel> kernels, const target::GpuFacts& gpu) {
  const Float16Casts casts =
      gpu.has_tensor_cores ? Float16Casts::kBackendWithBfloat16 : Float16Casts::kBackend;
  CudaWriter writer;
  for (DeviceKernel kernel : kernels) {
    kernel.body = ExpandOperations(kernel.body, {casts});
    kernel.body = WrapIntegers(kernel);
    writer.WriteKernel(kernel);
  }
  return Text(kCudaPrelude, gpu.has_tensor_cores ? kCudaTensorCorePrelude : "", writer.text());
}

}  // namespace tvm::codegen
