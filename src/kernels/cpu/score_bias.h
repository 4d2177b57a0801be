#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "kernels/cpu/key_chunk.h"
#include "kernels/cpu/tile_shape.h"
#include "kernels/draft.h"
#include "kernels/softmax_product.h"
#include "tir/builder.h"

namespace tvm::kernels::cpu {

/// What attention adds to its scores, such as a mask, for blocks of queries that lie in lanes.
///
/// A mask that is computed from positions, or from a vector for the keys and one for the queries,
/// is computed in place. Only what is read from a tensor with both axes is packed first.
class ScoreBias {
 public:
  /// `bias` is over the batch, the query and the key. Packing is asked of `draft`.
  ScoreBias(const tir::Expr& bias, const SoftmaxProduct& attention, int block_size,
            const Computation& computation, Draft& draft);

  /// Stores the bias of a block in `scores`, for the chunk's keys in whole tiles. Gives for each
  /// lane, or once for all, the row after the last one that is not masked.
  tir::Buffer Store(tir::Builder& code, tir::VarMap batch, const tir::Expr& block,
                    const KeyChunk& chunk, const TileShape& tile, const tir::Buffer& scores) const;

  /// How many rows count, or more, given those `ends` and each lane's largest score so far. A query
  /// needs all keys until it meets one that is not masked, since its weights may stay uniform.
  static tir::Expr KeysNeeded(tir::Builder& code, const tir::Buffer& ends,
                              const std::function<tir::Expr(const tir::Expr& lane)>& largest,
                              int lanes);

  /// The query in a lane. Lanes past the last query repeat it, and so read nothing out of bounds.
  static tir::Expr QueryAt(const te::Axis& query, const tir::Expr& position, int block_size);

 private:
  tir::Expr InLanes(const tir::Expr& expr, const Computation& computation, Draft& draft);

  const SoftmaxProduct& attention_;
  int block_size_;
  te::Axis block_;
  te::Axis lane_;
  /// The parts that differ between queries but not between keys, and what stands for each.
  std::vector<std::pair<tir::Var, tir::Expr>> query_parts_;
  tir::Expr value_;
};

}  // namespace tvm::kernels::cpu
