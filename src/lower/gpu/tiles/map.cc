#include "lower/gpu/tiles/map.h"

#include "lower/gpu/tiles/accesses.h"
#include "tir/op.h"

namespace tvm::lower::tiles {

tir::Stmt LowerMap(const tir::Tile& tile, const BlockContext& block) {
  TileShare share(tile, block.thread);
  tir::Stmt body = share.body;
  for (const AxisShare& axis : share.axes) {
    if (axis.is_replicated()) body = StoreOnlyIf(tir::Equal(axis.group + axis.lane, 0), body);
  }
  tir::Builder code;
  share.ForEachRun(code, Fragments::IndexedAxes(body), [&](const Slots& first) {
    share.ForEachInRun(code, first, TouchesMemory(body), [&](const Slots& slots) {
      code.Append(block.fragments.At(share, body, slots));
    });
  });
  return code.Finish();
}

}  // namespace tvm::lower::tiles
