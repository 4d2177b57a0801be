#pragma once

#include <functional>
#include <utility>
#include <vector>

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

  bool varies_with_query() const;

  using Element = std::function<tir::Expr(const tir::Expr& key, const tir::Expr& lane)>;
  /// Computes what no key changes for one block, and gives the bias in terms of that.
  Element ForBlock(tir::Builder& code, tir::VarMap batch, const tir::Expr& block) const;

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
