#pragma once

#include <functional>
#include <vector>

#include "tir/stmt.h"

// Treats loads and stores alike.

namespace tvm::lower::tiles {

struct Place {
  tir::Buffer buffer;
  std::vector<tir::Expr> indices;
};

void VisitPlaces(const tir::Stmt& stmt, const std::function<void(const Place&)>& visit);
/// Lets `move` change where each load and store goes.
tir::Stmt MovePlaces(const tir::Stmt& stmt, const std::function<void(Place&)>& move);

/// Whether `stmt` touches global or shared memory.
bool TouchesMemory(const tir::Stmt& stmt);
/// Makes each store to global or shared memory depend on `condition`.
tir::Stmt StoreOnlyIf(const tir::Expr& condition, const tir::Stmt& stmt);

}  // namespace tvm::lower::tiles
