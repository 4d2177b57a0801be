#include "lower/align_storage.h"

#include <algorithm>

#include "schedule/allocation.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// Also bounds the search, for attributes that someone wrote by hand.
constexpr int64_t kMaxPadding = 1 << 16;

int64_t IntegerAttribute(const PrimFunc& func, const std::string& key) {
  const auto found = func->attrs.find(key);
  const auto* value = found != func->attrs.end() ? std::get_if<int64_t>(&found->second) : nullptr;
  return value ? *value : 0;
}

std::vector<Expr> AlignedShape(const PrimFunc& func, const Buffer& buffer) {
  std::vector<Expr> shape = buffer->shape;
  const int64_t rank = std::ssize(shape);
  for (int64_t axis = rank - 2; axis >= 0; --axis) {
    const std::string prefix = schedule::AlignmentPrefix(buffer, axis - rank);
    const int64_t factor = IntegerAttribute(func, prefix + "factor");
    const int64_t offset = IntegerAttribute(func, prefix + "offset");
    for (int64_t padding = 0; padding < std::min(factor, kMaxPadding); ++padding) {
      const Expr extent = shape[axis + 1] + padding;
      const Expr stride = extent * Product({shape.begin() + axis + 2, shape.end()});
      if (!IsInt(stride % factor, offset)) continue;
      shape[axis + 1] = extent;
      break;
    }
  }
  return shape;
}

}  // namespace

PrimFunc AlignStorage(const PrimFunc& func) {
  return func.WithBody(RewriteStmts(func->body, [&](const Stmt& stmt) -> Stmt {
    const auto* allocate = stmt.As<Allocate>();
    if (!allocate) return stmt;
    const Buffer& buffer = allocate->buffer;
    const std::vector<Expr> shape = AlignedShape(func, buffer);
    auto pins_layout = [&](const arith::Access& access) {
      return access.buffer.same_as(buffer) &&
             (access.is_opaque || access.indices.size() != shape.size());
    };
    if (StructuralEqual(shape, buffer->shape) ||
        std::ranges::any_of(arith::CollectAccesses(stmt), pins_layout)) {
      return stmt;
    }
    const Buffer padded(buffer->name, buffer->dtype, shape, buffer->scope);
    return Allocate{{}, padded, ReplaceBuffer(allocate->body, buffer, padded)};
  }));
}

}  // namespace tvm::lower
