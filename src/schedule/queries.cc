#include <algorithm>

#include "schedule/allocation.h"
#include "schedule/dataflow.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

/// As `Step::Find`, but it knows the root block.
Path Locate(const char* query, const PrimFunc& func, const BlockOrLoop& target) {
  const Stmt root = Block{{}, kRootBlock, {}, BoolConst(true), {}, func->body};
  const bool has_root = std::ranges::count(BlockNames(func->body), kRootBlock) > 0;
  const auto* name = std::get_if<BlockRef>(&target);
  if (name && *name == kRootBlock && !has_root) return {root};
  Path path = Step::At(query, target).FindEither(func->body, target);
  path.insert(path.begin(), root);
  return path;
}

/// The part of a path from the innermost block around its end.
Path FromParent(Path path) {
  auto parent = std::find_if(path.rbegin() + 1, path.rend(),
                             [](const Stmt& stmt) { return stmt.As<Block>() != nullptr; });
  return parent == path.rend() ? path : Path(parent.base() - 1, path.end());
}

std::vector<Stmt> ChildBlocks(const Stmt& parent) {
  std::vector<Stmt> children;
  const StmtVisitor visit = [&](const Stmt& stmt) {
    if (stmt.As<Block>() && !stmt.same_as(parent)) return children.push_back(stmt);
    ForEachChild(stmt, visit, [](const Expr&) {});
  };
  visit(parent);
  return children;
}

std::vector<BlockRef> NamesOf(const std::vector<Stmt>& blocks) {
  std::vector<BlockRef> names;
  for (const Stmt& block : blocks) names.push_back(block.As<Block>()->name);
  return names;
}

bool WritesFor(const Stmt& writer, const Stmt& user) {
  const std::vector<Access> uses = arith::CollectAccesses(user);
  return std::ranges::any_of(arith::CollectAccesses(writer), [&](const Access& access) {
    return access.is_write && !arith::AccessesOf(uses, access.buffer).empty();
  });
}

std::vector<BlockRef> Neighbours(const Path& path, bool earlier) {
  const Stmt& block = path.back();
  std::vector<Stmt> found;
  bool is_earlier = true;
  for (const Stmt& other : ChildBlocks(FromParent(path).front())) {
    if (other.same_as(block)) {
      is_earlier = false;
    } else if (path.size() > 1 && is_earlier == earlier &&
               (earlier ? WritesFor(other, block) : WritesFor(block, other))) {
      found.push_back(other);
    }
  }
  return NamesOf(found);
}

}  // namespace

Stmt GetBlock(const PrimFunc& func, const BlockRef& block) {
  return Locate("get_block", func, block).back();
}

Stmt GetLoop(const PrimFunc& func, const LoopRef& loop) { return Locate("get", func, loop).back(); }

std::vector<LoopRef> GetLoops(const PrimFunc& func, const BlockRef& block) {
  std::vector<LoopRef> loops;
  for (const For* loop : LoopsOn(FromParent(Locate("get_loops", func, block)))) {
    loops.push_back(loop->var);
  }
  return loops;
}

BlockRef GetParentBlock(const PrimFunc& func, const BlockOrLoop& child) {
  return FromParent(Locate("get", func, child)).front().As<Block>()->name;
}

std::vector<BlockRef> GetChildBlocks(const PrimFunc& func, const BlockOrLoop& parent) {
  return NamesOf(ChildBlocks(Locate("get_child_blocks", func, parent).back()));
}

std::vector<BlockRef> GetProducers(const PrimFunc& func, const BlockRef& block) {
  return Neighbours(Locate("get_producers", func, block), true);
}

std::vector<BlockRef> GetConsumers(const PrimFunc& func, const BlockRef& block) {
  return Neighbours(Locate("get_consumers", func, block), false);
}

std::vector<BlockRef> GetOutputBlocks(const PrimFunc& func, const BlockRef& parent) {
  const Stmt scope = Locate("get_output_blocks", func, parent).back();
  std::vector<Stmt> outputs = ChildBlocks(scope);
  std::erase_if(outputs, [&](const Stmt& child) {
    return std::ranges::none_of(arith::CollectAccesses(child), [&](const Access& access) {
      return access.is_write && !IsAllocated(scope, access.buffer);
    });
  });
  return NamesOf(outputs);
}

std::vector<Buffer> GetBuffers(const PrimFunc& func, const BlockRef& name, bool written) {
  const Stmt block = Locate("get", func, name).back();
  return BuffersOf(arith::CollectAccesses(block), *block.As<Block>(), written);
}

std::vector<Var> GetSymbols(const PrimFunc& func) {
  std::vector<Var> symbols;
  for (const Param& param : func->params) {
    const auto* buffer = std::get_if<Buffer>(&param);
    for (const Expr& part : buffer ? (*buffer)->shape : std::vector<Expr>{std::get<Var>(param)}) {
      if (Var var = Var::From(part); var.defined() && !Has(symbols, var)) symbols.push_back(var);
    }
  }
  return symbols;
}

}  // namespace tvm::schedule
