#include "lower/gpu/grid.h"

#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

ForKind Along(ForKind x, size_t axis) {
  return static_cast<ForKind>(static_cast<size_t>(x) + axis);
}

}  // namespace

std::string ThreadName(ForKind kind) {
  return std::string(IsBlockLoop(kind) ? "blockIdx." : "threadIdx.") + "xyz"[AxisOf(kind)];
}

Grid::Grid(Stmt body) : body(std::move(body)) {
  for (size_t axis = 0; axis < 3; ++axis) {
    blocks[axis].index = Var(std::string("block_") + "xyz"[axis]);
    threads[axis].index = Var(std::string("thread_") + "xyz"[axis]);
  }
}

Grid Grid::Of(Stmt nest) {
  Grid grid(std::move(nest));
  for (size_t depth = 0; depth < kDepth; ++depth) {
    const auto* loop = grid.body.As<For>();
    if (!loop || !IsGpuLoop(loop->kind)) break;
    auto& dimensions = IsBlockLoop(loop->kind) ? grid.blocks : grid.threads;
    dimensions[AxisOf(loop->kind)] = {loop->var, loop->extent};
    grid.body = loop->body;
  }
  return grid;
}

Stmt Grid::Nest() const {
  Stmt nest = body;
  for (ForKind x : {ForKind::kThreadX, ForKind::kBlockX}) {
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto& [index, extent] = (IsBlockLoop(x) ? blocks : threads)[axis];
      nest = For{{}, index, 0, extent, Along(x, axis), nest};
    }
  }
  return nest;
}

int64_t Grid::ThreadsAlong(size_t axis) const { return *AsInt(threads[axis].extent); }

Axes Grid::ThreadAxes() const {
  Axes axes;
  for (size_t axis = 0; axis < 3; ++axis) axes[axis] = ThreadsAlong(axis) > 1;
  return axes;
}

bool HasLoop(const Stmt& stmt, bool (*picks)(ForKind)) {
  const auto* loop = stmt.As<For>();
  bool found = loop && picks(loop->kind);
  ForEachChild(
      stmt, [&](const Stmt& child) { found = found || HasLoop(child, picks); }, [](const Expr&) {});
  return found;
}

std::vector<Buffer> BuffersTouchedBy(const Stmt& stmt) {
  std::vector<Buffer> buffers;
  ir::IdentitySet<Buffer> seen;
  const auto add = [&](const auto* access) {
    if (access && seen.insert(access->buffer).second) buffers.push_back(access->buffer);
  };
  VisitExprs(stmt, [&](const Expr& expr) { add(expr.As<Load>()); });
  VisitStmts(stmt, [&](const Stmt& part) { add(part.As<Store>()); });
  return buffers;
}

bool IsInstruction(const Stmt& stmt, InstructionOp op) {
  const auto* instruction = stmt.As<Instruction>();
  return instruction && instruction->op == op;
}

const Load* PlaceOf(const Expr& argument) {
  const auto* call = argument.As<Call>();
  return call && call->op == Intrinsic::kAddressOf ? call->args[0].As<Load>() : nullptr;
}

}  // namespace tvm::lower
