#pragma once

#include <vector>

#include "schedule/step.h"
#include "tir/traverse.h"

namespace tvm::schedule {

/// The part of a buffer that a parameter of an intrinsic stands for, along its last dimensions.
struct Operand {
  tir::Buffer buffer;
  std::vector<tir::Expr> origin;

  /// Where the parameter's element is in `buffer`.
  std::vector<tir::Expr> Place(const std::vector<tir::Expr>& indices) const;
};

/// What the buffers and variables of an intrinsic's description stand for.
struct IntrinsicMatch {
  ir::IdentityMap<tir::Buffer, Operand> operands;
  tir::VarMap values;
};

/// Refuses unless `subject`, inside the loops `outer`, has the description's loops and statements.
/// Blocks and loops of one iteration do not count, and indices need only be equal in value.
IntrinsicMatch MatchDescription(const Step& step, const tir::PrimFunc& description,
                                const tir::Stmt& subject,
                                const std::vector<const tir::For*>& outer);

/// The statement with no blocks in it.
tir::Stmt WithoutBlocks(const tir::Stmt& stmt);

}  // namespace tvm::schedule
