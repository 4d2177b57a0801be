#include "lower/gpu/launch.h"

#include <algorithm>

#include "lower/gpu/split_host.h"
#include "support/error.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// For one thread. A GPU reserves this for every thread that it could hold, and some drivers put a
/// whole block's on one stack.
constexpr int64_t kMostLocalBytes = 16 << 10;

int64_t BytesOf(const Buffer& buffer) {
  constexpr int64_t kUnit = runtime::kGpuTensorAlignment;
  return (*AsInt(buffer->shape[0]) * buffer->dtype.bytes() + kUnit - 1) / kUnit * kUnit;
}

void RequireAtMost(int64_t limit, const char* what, const std::vector<Buffer>& buffers) {
  int64_t total = 0;
  for (const Buffer& buffer : buffers) total += BytesOf(buffer);
  if (total <= limit) return;
  std::vector<std::string> parts;
  for (const Buffer& buffer : buffers) parts.push_back(Text(buffer->name, ": ", BytesOf(buffer)));
  throw Unsupported("a kernel needs ", total, " bytes of ", what, " (", Join(parts),
                    "), but the limit is ", limit, ".");
}

void CheckLocalMemory(const Stmt& stmt, std::vector<Buffer>& live) {
  const auto* allocate = stmt.As<Allocate>();
  if (allocate) {
    live.push_back(allocate->buffer);
    RequireAtMost(kMostLocalBytes, "local memory for each thread", live);
  }
  ForEachChild(
      stmt, [&](const Stmt& child) { CheckLocalMemory(child, live); }, [](const Expr&) {});
  if (allocate) live.pop_back();
}

/// Every narrower float is a float32 too.
Expr AsArgument(const Var& var) {
  if (var.dtype().is_handle()) throw Unsupported("a kernel cannot take the handle ", var, ".");
  if (!var.dtype().is_floating()) return CastTo(kIndexType, var);
  const int bits = std::max(var.dtype().bits(), 32);
  return CastTo(kIndexType, Reinterpret(DataType::Int(bits), CastTo(DataType::Float(bits), var)));
}

Expr FromArgument(DataType dtype, const Var& argument) {
  if (!dtype.is_floating()) return CastTo(dtype, argument);
  const int bits = std::max(dtype.bits(), 32);
  return CastTo(dtype, Reinterpret(DataType::Float(bits), CastTo(DataType::Int(bits), argument)));
}

}  // namespace

Launch MakeLaunch(Grid grid, const FailureReport& report, const runtime::GpuLimits& limits) {
  Launch launch;
  DeviceKernel& kernel = launch.kernel;
  ir::IdentitySet<Var> not_passed = {report.tag};
  for (size_t axis = 0; axis < 3; ++axis) {
    kernel.block_index[axis] = grid.blocks[axis].index;
    kernel.thread_index[axis] = grid.threads[axis].index;
    kernel.threads[axis] = grid.ThreadsAlong(axis);
    not_passed.insert({grid.blocks[axis].index, grid.threads[axis].index});
    launch.arguments.push_back(Max(grid.blocks[axis].extent, 0));
  }
  for (const Param& input : InputsOf(grid.body)) {
    if (const auto* buffer = std::get_if<Buffer>(&input)) {
      if (buffer->same_as(report.record)) continue;
      kernel.params.emplace_back(*buffer);
      launch.arguments.push_back(AddressOf((*buffer)({0})));
    } else if (const Var& var = std::get<Var>(input); !not_passed.contains(var)) {
      const Var param = var.dtype() == kIndexType ? var : Var(var->name + "_bits");
      launch.arguments.push_back(AsArgument(var));
      kernel.params.emplace_back(param);
      if (!param.same_as(var))
        grid.body = Bind{{}, var, FromArgument(var.dtype(), param), grid.body};
    }
  }
  kernel.failures = report.failures;
  if (!report.failures.empty())
    kernel.params.insert(kernel.params.end(), {report.record, report.tag});
  kernel.body = RewriteStmts(grid.body, [&](const Stmt& stmt) {
    const auto* allocate = stmt.As<Allocate>();
    if (!allocate || allocate->buffer->scope != Scope::kShared) return stmt;
    kernel.shared.insert(kernel.shared.begin(), allocate->buffer);
    return allocate->body;
  });

  RequireAtMost(limits.shared_bytes, "shared memory for each block", kernel.shared);
  std::vector<Buffer> live;
  CheckLocalMemory(kernel.body, live);
  if (std::ssize(kernel.params) > limits.arguments) {
    throw Unsupported("a kernel takes ", kernel.params.size(),
                      " tensors and scalars, but the target's limit on arguments is ",
                      limits.arguments, ".");
  }
  return launch;
}

}  // namespace tvm::lower
