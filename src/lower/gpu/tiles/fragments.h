#pragma once

#include "ir/identity_map.h"
#include "lower/gpu/tiles/share.h"

namespace tvm::lower::tiles {

/// The local buffers in which a thread keeps its share of a block's fragments.
class Fragments {
 public:
  /// Gives each fragment the layout of the tiles in `block` that touch it. Throws if they disagree.
  explicit Fragments(const tir::Stmt& block);

  /// Undefined if no tile touches the fragment.
  tir::Buffer RegistersOf(const tir::Buffer& fragment) const;
  /// The position of an element in those. In a layout for tensor cores, the four sums of one
  /// instruction are consecutive, and so are the eight that make a left operand of the next.
  tir::Expr IndexOf(const tir::Buffer& fragment, const Slots& slots) const;

  /// For each axis of a tile, whether `body` indexes a fragment by it.
  static std::array<bool, 2> IndexedAxes(const tir::Stmt& body);
  /// `body`, from the tile of `share`, at one of the thread's points.
  tir::Stmt At(const TileShare& share, const tir::Stmt& body, const Slots& slots) const;

 private:
  struct Entry {
    std::vector<tir::TileAxis> layout;
    std::array<int64_t, 2> slots;
    tir::Buffer registers;
  };

  void Add(const tir::Buffer& fragment, std::vector<tir::TileAxis> layout);

  ir::IdentityMap<tir::Buffer, Entry> entries_;
};

}  // namespace tvm::lower::tiles
