#include "lower/gpu/tiles/accesses.h"

#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower::tiles {

using tir::Expr;
using tir::Stmt;

namespace {

bool IsMemory(const tir::Buffer& buffer) {
  return buffer->scope == tir::Scope::kGlobal || buffer->scope == tir::Scope::kShared;
}

}  // namespace

void VisitPlaces(const Stmt& stmt, const std::function<void(const Place&)>& visit) {
  tir::VisitExprs(stmt, [&](const Expr& expr) {
    if (const auto* load = expr.As<tir::Load>()) visit({load->buffer, load->indices});
  });
  tir::VisitStmts(stmt, [&](const Stmt& part) {
    if (const auto* store = part.As<tir::Store>()) visit({store->buffer, store->indices});
  });
}

Stmt MovePlaces(const Stmt& stmt, const std::function<void(Place&)>& move) {
  Stmt with_loads = tir::RewriteExprs(stmt, [&](const Expr& expr) {
    const auto* load = expr.As<tir::Load>();
    if (load == nullptr) return expr;
    Place place{load->buffer, load->indices};
    move(place);
    return tir::MakeLoad(place.buffer, place.indices, load->mask);
  });
  return tir::RewriteStmts(with_loads, [&](const Stmt& part) {
    const auto* store = part.As<tir::Store>();
    if (store == nullptr) return part;
    Place place{store->buffer, store->indices};
    move(place);
    return tir::MakeStore(place.buffer, place.indices, store->value, store->mask);
  });
}

bool TouchesMemory(const Stmt& stmt) {
  bool touches = false;
  VisitPlaces(stmt, [&](const Place& place) { touches |= IsMemory(place.buffer); });
  return touches;
}

Stmt StoreOnlyIf(const Expr& condition, const Stmt& stmt) {
  if (tir::IsInt(condition, 1)) return stmt;
  return tir::RewriteStmts(stmt, [&](const Stmt& part) -> Stmt {
    const auto* store = part.As<tir::Store>();
    if (store == nullptr || !IsMemory(store->buffer)) return part;
    return tir::If{{}, condition, part};
  });
}

}  // namespace tvm::lower::tiles
