#pragma once

#include <functional>

#include "codegen/backend_test.h"
#include "codegen/gpu/device_backend.h"

namespace tvm::codegen {

/// A kernel of 32 threads. `body` is given the thread's index.
inline lower::DeviceKernel MakeKernel(
    std::vector<tir::Param> params,
    const std::function<void(tir::Builder& code, const tir::Expr& thread)>& body,
    std::vector<tir::Buffer> shared = {}) {
  lower::DeviceKernel kernel{.name = "f",
                             .params = std::move(params),
                             .unaliased = true,
                             .threads = {32, 1, 1},
                             .shared = std::move(shared)};
  for (tir::Var& var : kernel.block_index) var = tir::Var("block", DataType::Int(32));
  for (tir::Var& var : kernel.thread_index) var = tir::Var("thread", DataType::Int(32));
  tir::Builder code;
  body(code, kernel.thread_index[0]);
  kernel.body = code.Finish();
  return kernel;
}

/// Each thread moves 16 bytes of x to y, through a shared buffer of that many bytes.
inline lower::DeviceKernel StagingKernel(DataType dtype, int64_t shared_bytes = 512) {
  const int lanes = 16 / dtype.bytes();
  tir::Buffer x("x", dtype, {32 * lanes});
  tir::Buffer y("y", dtype, {32 * lanes});
  tir::Buffer stage("stage", dtype, {shared_bytes / dtype.bytes()}, tir::Scope::kShared);
  auto body = [&](tir::Builder& code, const tir::Expr& thread) {
    auto run = [&](const tir::Expr& position) {
      return tir::MakeRamp(position * lanes, tir::IntConst(position.dtype(), 1), lanes);
    };
    code.Store(stage, {run(thread)}, tir::MakeLoad(x, {run(thread)}));
    code.Instruction(tir::InstructionOp::kBarrier);
    code.Store(y, {run(thread)}, tir::MakeLoad(stage, {run(31 - thread)}));
  };
  return MakeKernel({x, y}, body, {stage});
}

inline DeviceObject CompileFor(const std::string& target, std::vector<lower::DeviceKernel> kernels,
                               const std::vector<std::string>& listing_formats = {}) {
  return CompileKernels(std::move(kernels), target::Parse(target).gpu.value(), listing_formats);
}

inline std::string ListingFor(const std::string& target, const lower::DeviceKernel& kernel,
                              const std::string& format) {
  return CompileFor(target, {kernel}, {format}).listings.at(0).text;
}

}  // namespace tvm::codegen
