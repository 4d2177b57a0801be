#pragma once

#include "kernels/softmax_product.h"
#include "tir/builder.h"

namespace tvm::kernels::cpu {

/// Some consecutive keys of one head and their values, which a task packs as it comes to need them.
class KeyChunk {
 public:
  struct Config {
    int size;
    int most_rows;  ///< Tiles are whole, so they may reach past the chunk.
    int panel;      ///< The columns of the values that lie together.
    int lanes;
  };

  /// Allocates the copies.
  KeyChunk(tir::Builder& code, const SoftmaxProduct& attention, tir::VarMap batch, Config config);

  /// Writes a loop in which this is each chunk in turn.
  void ForEach(const tir::Builder::Body& body);

  /// How many keys it has.
  const tir::Expr& count() const { return count_; }
  /// The position of a row among all the keys. Rows past the last key repeat it.
  tir::Expr PositionOf(const tir::Expr& row) const;

  /// Copies the rows up to `end`, as far as they are not yet there.
  void Pack(const tir::Expr& end) const;
  tir::Expr Key(const tir::Expr& row, const tir::Expr& k) const { return keys_({row, k}); }
  /// Column `start + offset`, which is in the same panel as `start`.
  tir::Expr Value(const tir::Expr& row, const tir::Expr& start, const tir::Expr& offset) const;

 private:
  tir::Builder& code_;
  const SoftmaxProduct& attention_;
  tir::VarMap batch_;
  Config config_;
  tir::Buffer packed_;  ///< How many rows are there.
  tir::Buffer keys_;
  tir::Buffer values_;
  tir::Expr first_;
  tir::Expr count_;
};

}  // namespace tvm::kernels::cpu
