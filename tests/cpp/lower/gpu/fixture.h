#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "lower/gpu/grid.h"
#include "lower/gpu/lower_gpu.h"
#include "support/error.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {

inline constexpr DataType kFloat = DataType::Float(32);

/// Writes a function by hand, and looks at the kernels that it becomes.
class GpuLoweringTest : public ::testing::Test {
 protected:
  using Expr = tir::Expr;
  using LoopBody = tir::Builder::LoopBody;

  void Blocks(const Expr& extent, const LoopBody& body) {
    code.Loop(tir::ForKind::kBlockX, "b", extent, body);
  }
  void Threads(const Expr& extent, const LoopBody& body) {
    code.Loop(tir::ForKind::kThreadX, "t", extent, body);
  }
  tir::Buffer Shared(std::vector<Expr> shape) {
    return code.Allocate("s", kFloat, std::move(shape), tir::Scope::kShared);
  }

  const DeviceKernel& Lowered(const tir::PrimFunc& func) {
    target::Target target;
    target.gpu = gpu;
    program = LowerForGpu("f", func, target);
    return program.kernels.at(0);
  }
  /// The first kernel of what has been written.
  const DeviceKernel& Lowered() { return Lowered(Written()); }
  tir::PrimFunc Written() { return tir::PrimFuncNode{{x, y, row, table}, code.Finish()}; }

  ::testing::AssertionResult IsRefused(const std::string& reason) {
    try {
      return ::testing::AssertionFailure() << "it gave\n" << Lowered();
    } catch (const Error& error) {
      const std::string message = error.what();
      if (error.kind() != ErrorKind::kInternal && message.find(reason) != std::string::npos) {
        return ::testing::AssertionSuccess();
      }
      return ::testing::AssertionFailure() << message;
    }
  }

  /// The kernel's order of events: the first letter of each buffer that is stored to, unless it is
  /// local, `|` for a barrier, `x` for a shuffle, and brackets around a loop.
  static std::string Outline(const tir::Stmt& stmt) {
    if (IsInstruction(stmt, tir::InstructionOp::kBarrier)) return "|";
    if (IsInstruction(stmt, tir::InstructionOp::kShuffleXor)) return "x";
    if (const auto* store = stmt.As<tir::Store>()) {
      return store->buffer->scope == tir::Scope::kLocal ? "" : store->buffer->name.substr(0, 1);
    }
    std::string inside;
    tir::ForEachChild(
        stmt, [&](const tir::Stmt& child) { inside += Outline(child); }, [](const Expr&) {});
    const bool repeats = stmt.As<tir::For>() || stmt.As<tir::While>();
    return repeats && !inside.empty() ? "[" + inside + "]" : inside;
  }
  std::string Outline() { return Outline(Lowered().body); }

  target::GpuFacts gpu{kDLVulkan};
  tir::Var n = tir::Var::Size("n");
  tir::Buffer x{"x", kFloat, {4096}};
  tir::Buffer y{"y", kFloat, {4096}};
  tir::Buffer row{"row", kFloat, {n}};
  tir::Buffer table{"table", tir::kIndexType, {64}};
  tir::Builder code;
  GpuProgram program;
};

}  // namespace tvm::lower
