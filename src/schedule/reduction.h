#pragma once

#include <optional>

#include "schedule/step.h"

namespace tvm::schedule {

/// A block whose body is `buffer[indices] = buffer[indices] op term`, for an `op` that may take its
/// terms in any order. Its init, if it has one, is one store to that element.
struct Reduction {
  const tir::Store* store;
  tir::BinaryOp op;
  tir::Expr term;
};

std::optional<Reduction> MatchReduction(const tir::Block& block);

/// For a reduction's store: why the loops at `depth` and beyond are not of just two kinds, or
/// nothing if they are. One kind picks the element. The other picks the term, and begins with the
/// one that runs the init.
std::optional<std::string> WhyLoopsAreMixed(const arith::Access& store, size_t depth);

/// Refuses unless a reduction's loops give each element every term, once.
void RequireEveryTerm(const Step& step, const arith::Access& store);

/// The init as a block `name`, in copies of those loops at `depth` and beyond that pick the
/// element.
tir::Stmt InitNest(const Step& step, const arith::Access& store, size_t depth,
                   const BlockRef& name);

}  // namespace tvm::schedule
