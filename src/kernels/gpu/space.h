#pragma once

#include <functional>
#include <vector>

#include "te/definition.h"
#include "tir/builder.h"
#include "tir/traverse.h"

namespace tvm::kernels::gpu {

/// The points of a box, dealt to threads as items: runs of `lanes` neighbours along its last axis.
struct Space {
  std::vector<te::Axis> axes;
  int lanes = 1;  ///< Divides the last extent.

  /// The values of the axes in one lane of an item.
  using Point = std::function<tir::VarMap(const tir::Expr& lane)>;

  tir::Expr items() const;
  /// Writes the divisions that find an item's place.
  Point Locate(tir::Builder& code, const tir::Expr& item) const;
};

/// The most lanes along `axis` for which every load in `exprs` is either one element or one aligned
/// vector. With fewer, neighbouring threads are nearer in memory, which is what the others need.
int VectorLanes(const te::Axis& axis, const std::vector<tir::Expr>& exprs);

/// With as many of those lanes as divide the last axis.
Space InVectors(std::vector<te::Axis> axes, const std::vector<tir::Expr>& exprs);

/// Stores `value` at the element that the load `destination` names, both taken at `point`.
void StoreAt(tir::Builder& code, const tir::Expr& destination, const tir::Expr& value,
             const tir::VarMap& point);

}  // namespace tvm::kernels::gpu
