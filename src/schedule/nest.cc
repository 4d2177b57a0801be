#include "schedule/nest.h"

#include <algorithm>

#include "arith/interval.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

bool IsOneOf(const Stmt& stmt, const std::vector<BlockRef>& blocks) {
  return stmt.As<Block>() && std::count(blocks.begin(), blocks.end(), stmt.As<Block>()->name);
}

bool Holds(const Stmt& stmt, const std::vector<BlockRef>& blocks) {
  bool found = false;
  VisitStmts(stmt, [&](const Stmt& part) { found |= IsOneOf(part, blocks); });
  return found;
}

using Edit = std::function<void(std::vector<Stmt>&)>;

Stmt EditStatements(const Stmt& scope, const Edit& edit) {
  if (const auto* allocate = scope.As<Allocate>()) {
    return Allocate{{}, allocate->buffer, EditStatements(allocate->body, edit)};
  }
  Stmt flat = MakeSequence({scope});
  std::vector<Stmt> stmts = flat.As<Sequence>() ? flat.As<Sequence>()->stmts : std::vector{flat};
  edit(stmts);
  return MakeSequence(std::move(stmts));
}

Stmt EditScope(const Stmt& body, const std::vector<const For*>& outer, const Edit& edit) {
  if (outer.empty()) return EditStatements(body, edit);
  return RewriteStmts(body, [&](const Stmt& stmt) -> Stmt {
    if (!stmt.As<For>() || !stmt.As<For>()->var.same_as(outer.back()->var)) return stmt;
    For loop = *stmt.As<For>();
    loop.body = EditStatements(loop.body, edit);
    return loop;
  });
}

}  // namespace

Nest::Nest(const arith::Box& box, bool preserve_unit_loops) {
  for (const arith::Range& range : box) {
    if (IsInt(range.extent, 1) && !preserve_unit_loops) {
      values_.push_back(range.min);
      continue;
    }
    Var var(Text("ax", loops_.size()));
    loops_.push_back({{}, var, 0, range.extent, ForKind::kSerial, {}});
    values_.push_back(range.min + var);
  }
}

Stmt Nest::Around(Block block, std::vector<Expr> conditions,
                  const std::vector<const For*>& outer) const {
  for (size_t axis = 0; axis < block.iters.size(); ++axis) {
    block.iters[axis].value = values_[axis];
    conditions.insert(conditions.begin() + static_cast<ptrdiff_t>(2 * axis),
                      {0 <= values_[axis], values_[axis] < block.iters[axis].extent});
  }
  arith::Access place;
  place.loops = outer;
  for (const For& loop : loops_) place.loops.push_back(&loop);
  for (const Expr& condition : conditions) {
    if (!arith::AccessAnalyzer(place).Holds(condition)) place.guards.push_back(condition);
  }
  block.predicate = arith::Conjunction(place.guards);

  Stmt nest = RenewBindings(Stmt(std::move(block)));
  for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
    nest = For{{}, loop->var, loop->min, loop->extent, loop->kind, nest};
  }
  return nest;
}

Block CopyBlock(const BlockRef& name, const Buffer& from, const Buffer& to) {
  Block block{{}, name, {}, BoolConst(true), {}, {}};
  std::vector<Expr> indices;
  for (const Expr& extent : from->shape) {
    Var var(Text("v", indices.size()));
    block.iters.push_back({var, extent, IterKind::kSpatial, {}});
    indices.push_back(var);
  }
  block.body = Store{{}, to, indices, from(indices)};
  return block;
}

Stmt InsertBefore(const Stmt& body, const std::vector<const For*>& outer,
                  const std::vector<BlockRef>& blocks, const Stmt& stmt) {
  return EditScope(body, outer, [&](std::vector<Stmt>& stmts) {
    auto holds = [&](const Stmt& other) { return Holds(other, blocks); };
    stmts.insert(std::find_if(stmts.begin(), stmts.end(), holds), stmt);
  });
}

Stmt InsertAfter(const Stmt& body, const std::vector<const For*>& outer,
                 const std::vector<BlockRef>& blocks, const Stmt& stmt) {
  return EditScope(body, outer, [&](std::vector<Stmt>& stmts) {
    auto holds = [&](const Stmt& other) { return Holds(other, blocks); };
    stmts.insert(std::find_if(stmts.rbegin(), stmts.rend(), holds).base(), stmt);
  });
}

std::vector<BlockRef> BlocksOf(const std::vector<arith::Access>& accesses) {
  std::vector<BlockRef> blocks;
  for (const arith::Access& access : accesses) {
    if (access.block) blocks.push_back(access.block->name);
  }
  return blocks;
}

Stmt Redirect(const Stmt& body, const std::vector<BlockRef>& blocks, const Buffer& from,
              const Buffer& to) {
  return RewriteStmts(body, [&](const Stmt& stmt) {
    return IsOneOf(stmt, blocks) ? ReplaceBuffer(stmt, from, to) : stmt;
  });
}

Stmt Relocate(const Stmt& stmt, const Buffer& from, const Buffer& to, const IndexRewriter& place) {
  Stmt loads_moved = RewriteExprs(stmt, [&](const Expr& expr) {
    const auto* load = expr.As<Load>();
    if (!load || !load->buffer.same_as(from)) return expr;
    return MakeLoad(to, place(load->indices), load->mask);
  });
  return RewriteStmts(loads_moved, [&](const Stmt& part) -> Stmt {
    if (const auto* store = part.As<Store>(); store && store->buffer.same_as(from)) {
      return Store{{}, to, place(store->indices), store->value, store->mask};
    }
    const auto* allocate = part.As<Allocate>();
    return allocate && allocate->buffer.same_as(from) ? Allocate{{}, to, allocate->body} : part;
  });
}

Stmt RemoveBlock(const Block& block) {
  VarMap values;
  Expr is_first = BoolConst(true);
  for (const IterVar& iter : block.iters) {
    values[iter.var] = iter.value;
    if (iter.kind == IterKind::kReduce) is_first = is_first && Equal(iter.value, 0);
  }
  Builder code;
  code.If(block.predicate.defined() ? block.predicate : BoolConst(true), [&] {
    if (block.init.defined()) {
      code.If(is_first, [&] { code.Append(Substitute(block.init, values)); });
    }
    code.Append(Substitute(block.body, values));
  });
  return code.Finish();
}

}  // namespace tvm::schedule
