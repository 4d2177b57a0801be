#include "lower/gpu/verify_kernel.h"

#include <algorithm>

#include "lower/gpu/divergence.h"
#include "lower/gpu/hoist_collectives.h"
#include "lower/gpu/split_host.h"
#include "support/error.h"
#include "tir/op.h"
#include "tir/scalar.h"
#include "tir/traverse.h"
#include "tir/verifier.h"

namespace tvm::lower {
namespace {

using namespace tir;

template <typename Node>
void Require(bool holds, const char* promise, const Node& node) {
  if (!holds) throw InternalError("a GPU kernel breaks the promise that ", promise, ": ", node);
}

bool IsHalf(const Expr& expr) { return expr.dtype().is_floating() && expr.dtype().bits() == 16; }

void VerifyScalar(const Expr& root) {
  VisitExprs(root, [](const Expr& expr) {
    Require(expr.dtype().lanes() <= 1, "only copies have vectors", expr);
    if (const auto* load = expr.As<Load>()) {
      Require(load->indices.size() == 1 && !load->mask.defined(), "accesses are flat", expr);
    } else if (const auto* binary = expr.As<Binary>()) {
      Require(!IsHalf(binary->a), "halves are promoted", expr);
    } else if (const auto* call = expr.As<Call>()) {
      Require(call->op <= Intrinsic::kIfThenElse || IsExternal(call->op),
              "it has only arithmetic intrinsics", expr);
      Require(!IsMath(call->op) || !IsHalf(expr), "halves are promoted", expr);
    }
  });
}

void VerifyCopy(const Stmt& stmt) {
  const Store& store = *stmt.As<Store>();
  const auto* load = store.value.As<Load>();
  Require(load != nullptr && !load->mask.defined(), "only copies have vectors", stmt);
  const int bytes = load->dtype.bytes() * load->dtype.lanes();
  Require(bytes == 4 || bytes == 8 || bytes == 16, "a copy is of 4, 8 or 16 bytes", stmt);
  for (const Expr& index : {store.indices[0], load->indices[0]}) {
    const auto* ramp = index.As<Ramp>();
    Require(ramp && IsInt(ramp->stride, 1), "a copy is contiguous", stmt);
    VerifyScalar(ramp->base);
  }
}

void VerifyStatement(const Stmt& stmt, const Divergence& divergence) {
  Require(!stmt.As<Block>() && !stmt.As<Tile>() && !stmt.As<View>() && !stmt.As<Assert>() &&
              !IsInstruction(stmt, InstructionOp::kLaunch),
          "its statements are all lowered", stmt);
  Require(divergence.OfControl(stmt).none() || !HasCollective(stmt),
          "all threads reach each barrier and shuffle", stmt);
  if (const auto* loop = stmt.As<For>()) {
    Require(loop->kind == ForKind::kSerial && IsInt(loop->min, 0), "loops are serial from 0", stmt);
  } else if (const auto* allocate = stmt.As<Allocate>()) {
    Require(allocate->buffer->scope == Scope::kLocal && AsInt(Product(allocate->buffer->shape)),
            "it allocates only local buffers of constant size", stmt);
  } else if (const auto* store = stmt.As<Store>()) {
    Require(store->indices.size() == 1 && !store->mask.defined(), "accesses are flat", stmt);
    if (!store->value.dtype().is_scalar()) return VerifyCopy(stmt);
  }
  ForEachChild(
      stmt, [](const Stmt&) {},
      [&](const Expr& child) {
        VerifyScalar(stmt.As<Instruction>() && PlaceOf(child) ? child.As<Call>()->args[0] : child);
      });
}

}  // namespace

void VerifyKernel(const DeviceKernel& kernel) {
  Grid grid(kernel.body);
  ir::IdentitySet<Expr> variables;
  ir::IdentitySet<Buffer> buffers(kernel.shared.begin(), kernel.shared.end());
  for (size_t axis = 0; axis < 3; ++axis) {
    grid.threads[axis] = {kernel.thread_index[axis], kernel.threads[axis]};
    for (const Var& index : {kernel.block_index[axis], kernel.thread_index[axis]}) {
      Require(index.dtype() == DataType::Int(32), "positions are int32", index);
      variables.insert(index);
    }
  }
  for (const Param& param : kernel.params) {
    if (const auto* buffer = std::get_if<Buffer>(&param)) {
      Require((*buffer)->scope == Scope::kGlobal, "it takes global buffers", (*buffer)->name);
      buffers.insert(*buffer);
    } else {
      Require(std::get<Var>(param).dtype() == kIndexType, "it takes int64", std::get<Var>(param));
      variables.insert(std::get<Var>(param));
    }
  }
  for (const Param& input : InputsOf(kernel.body)) {
    const auto* buffer = std::get_if<Buffer>(&input);
    Require(buffer ? buffers.contains(*buffer) : variables.contains(std::get<Var>(input)),
            "it declares all that it uses", buffer ? (*buffer)->name : std::get<Var>(input)->name);
  }
  Verify(AsFunction(kernel.body));
  const Divergence divergence(grid);
  VisitStmts(kernel.body, [&](const Stmt& stmt) { VerifyStatement(stmt, divergence); });
}

}  // namespace tvm::lower
