#include "lower/gpu/size_allocations.h"

#include <algorithm>

#include "arith/scoped_rewrite.h"
#include "lower/gpu/grid.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

Stmt Rewrite(arith::Analyzer& analyzer, const Stmt& stmt, std::vector<Buffer>& shared) {
  const auto rewrite = [&](const Stmt& child) { return Rewrite(analyzer, child, shared); };
  const auto* allocate = stmt.As<Allocate>();
  if (!allocate) return MapChildrenInScope(analyzer, stmt, rewrite);
  const Buffer& buffer = allocate->buffer;
  arith::Bounds elements{1, 1};
  for (const Expr& extent : buffer->shape) elements = elements * analyzer.BoundsOf(extent);
  if (elements.max >= Var::kMaxSize) {
    throw Unsupported(buffer->name,
                      " is allocated inside a kernel, so it needs a constant size, "
                      "but its shape is ",
                      ListText(buffer->shape), ". Compute it at an inner loop.");
  }
  const Buffer flat(buffer->name, buffer->dtype, {std::max<int64_t>(elements.max, 1)},
                    buffer->scope);
  const bool is_shared = flat->scope == Scope::kShared;
  if (is_shared) shared.push_back(flat);
  const Stmt body = rewrite(ReplaceBuffer(allocate->body, buffer, flat));
  return is_shared ? body : Allocate{{}, flat, body};
}

}  // namespace

PrimFunc SizeAllocations(const PrimFunc& kernel) {
  arith::Analyzer analyzer;
  std::vector<Buffer> shared;
  Grid grid = Grid::Of(Rewrite(analyzer, kernel->body, shared));
  for (auto buffer = shared.rbegin(); buffer != shared.rend(); ++buffer) {
    grid.body = Allocate{{}, *buffer, grid.body};
  }
  return kernel.WithBody(grid.Nest());
}

}  // namespace tvm::lower
