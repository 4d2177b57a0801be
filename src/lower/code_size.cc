#include "lower/code_size.h"

#include <algorithm>

#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {

using namespace tir;

double UnrolledSize(const Stmt& stmt) {
  double size = 0;
  ForEachChild(
      stmt, [&](const Stmt& child) { size += UnrolledSize(child); }, [](const Expr&) {});
  const auto* loop = stmt.As<For>();
  if (loop && loop->kind == ForKind::kUnrolled) {
    size *= static_cast<double>(AsInt(loop->extent).value_or(1));
  }
  return std::max(size, 1.0);
}

}  // namespace tvm::lower
