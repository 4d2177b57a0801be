// blockize(i_1)
//
//   for i_0, i_1 in T.grid(4, 8):        for i_0 in range(4):
//       with T.block("B"):                   with T.block("B_o"):
//           B[i_0 * 8 + i_1] = 0                 v_i_0 = T.axis.spatial(4, i_0)
//                                                for i_1 in range(8):
//                                                    with T.block("B"):
//                                                        B[v_i_0 * 8 + i_1] = 0

#include "schedule/blockize.h"

#include <algorithm>

#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

bool IsReducedOver(const For& loop, const Stmt& stmt) {
  bool reduces = false;
  VisitStmts(stmt, [&](const Stmt& part) {
    reduces |= part.As<Block>() && arith::Feeds(loop, *part.As<Block>(), IterKind::kReduce);
  });
  return reduces;
}

/// The body with a block around the statements of one sequence that hold `blocks`, and no others.
Stmt Group(const Step& step, const Stmt& body, const std::vector<BlockOrLoop>& parts,
           const BlockRef& name) {
  std::vector<Path> paths;
  std::vector<BlockRef> blocks;
  for (const BlockOrLoop& part : parts) {
    for (const BlockRef& block :
         BlockNames(paths.emplace_back(step.FindEither(body, part)).back())) {
      blocks.push_back(block);
    }
  }
  Path common = paths[0];
  for (const Path& path : paths) {
    common.erase(std::ranges::mismatch(common, path, &Stmt::same_as).in1, common.end());
  }
  const auto* sequence = common.back().As<Sequence>();
  if (!sequence) step.Refuse("the blocks are not in statements that follow one another.");
  auto is_wanted = [&](const Stmt& stmt) {
    return std::ranges::any_of(paths, [&](const Path& path) { return Has(path, stmt); });
  };
  const std::vector<Stmt>& stmts = sequence->stmts;
  const auto first = std::find_if(stmts.begin(), stmts.end(), is_wanted);
  const auto end = std::find_if(stmts.rbegin(), stmts.rend(), is_wanted).base();
  const Stmt group = MakeSequence({first, end});
  for (const BlockRef& block : BlockNames(group)) {
    if (std::ranges::count(blocks, block) == 0) {
      step.Refuse("block \"", block, "\" is among the given ones, but is not one of them.");
    }
  }
  return Replace(common, MakeSequence({MakeSequence({stmts.begin(), first}),
                                       BlockAround(step, common, group, name),
                                       MakeSequence({end, stmts.end()})}));
}

}  // namespace

Stmt BlockAround(const Step& step, const Path& path, const Stmt& body, const BlockRef& name) {
  if (UnusedBlockName(path.front(), name) != name) {
    step.Refuse("there is already a block \"", name, "\".");
  }
  const std::vector<Var> used = FreeVars(body);
  Block block{{}, name, {}, BoolConst(true), {}, {}};
  VarMap values;
  for (const For* loop : LoopsOn(path)) {
    if (!Has(used, loop->var)) continue;
    const IterKind kind =
        IsReducedOver(*loop, path.back()) ? IterKind::kReduce : IterKind::kSpatial;
    block.iters.push_back({Var("v_" + loop->var->name), loop->extent, kind, loop->var - loop->min});
    values[loop->var] = loop->min + block.iters.back().var;
    step.RequireStableBounds(*loop);
  }
  block.body = Substitute(body, values);
  return block;
}

void Blockize(PrimFunc& func, const std::vector<BlockOrLoop>& parts, const BlockRef& name) {
  if (parts.empty()) Step("blockize", std::vector<LoopRef>()).Refuse("there are no blocks.");
  const Step step = Step::At("blockize", parts[0]);
  const Path path = step.FindEither(func->body, parts[0]);
  func = func.WithBody(parts.size() == 1 ? Replace(path, BlockAround(step, path, path.back(), name))
                                         : Group(step, func->body, parts, name));
}

}  // namespace tvm::schedule
