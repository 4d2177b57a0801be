#include "schedule/step.h"

#include <algorithm>

#include "tir/builder.h"
#include "tir/spelling.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

void ForEachChildStmt(const Stmt& stmt, const StmtVisitor& visit) {
  ForEachChild(stmt, visit, [](const Expr&) {});
}

std::vector<Path> PathsTo(const Stmt& body, const std::function<bool(const Stmt&)>& matches) {
  std::vector<Path> found;
  Path path;
  StmtVisitor visit = [&](const Stmt& stmt) {
    path.push_back(stmt);
    if (matches(stmt)) found.push_back(path);
    ForEachChildStmt(stmt, visit);
    path.pop_back();
  };
  visit(body);
  return found;
}

std::string UnusedName(const std::vector<std::string>& names, const std::string& base) {
  std::string name = base;
  for (int suffix = 1; std::ranges::count(names, name) > 0; ++suffix)
    name = Text(base, "_", suffix);
  return name;
}

}  // namespace

Step::Step(const char* primitive, const std::vector<LoopRef>& loops) {
  std::vector<std::string> names;
  for (const LoopRef& loop : loops) names.push_back(loop->name);
  name_ = Text(primitive, "(", Join(names), ")");
}

Step::Step(const char* primitive, const BlockRef& block, const LoopRef& loop)
    : name_(Text(primitive, "(\"", block, '"', loop.defined() ? ", " + loop->name : "", ")")) {}

Step Step::At(const char* primitive, const BlockOrLoop& target) {
  const auto* block = std::get_if<BlockRef>(&target);
  return block ? Step(primitive, *block) : Step(primitive, {std::get<LoopRef>(target)});
}

Path Step::Find(const Stmt& body, const LoopRef& loop) const {
  std::vector<Path> paths = PathsTo(
      body, [&](const Stmt& stmt) { return stmt.As<For>() && stmt.As<For>()->var.same_as(loop); });
  if (paths.empty()) {
    Refuse("the function has no loop ", loop->name,
           ". An earlier step may have replaced it: call get_loops again.");
  }
  return paths[0];
}

Path Step::Find(const Stmt& body, const BlockRef& block) const {
  std::vector<Path> paths = PathsTo(
      body, [&](const Stmt& stmt) { return stmt.As<Block>() && stmt.As<Block>()->name == block; });
  if (paths.empty()) {
    Refuse("no block has the name \"", block, "\". The blocks are ", ListText(BlockNames(body)),
           ".");
  }
  if (paths.size() > 1) Refuse(paths.size(), " blocks have the name \"", block, "\".");
  return paths[0];
}

Path Step::FindEither(const Stmt& body, const BlockOrLoop& target) const {
  return std::visit([&](const auto& ref) { return Find(body, ref); }, target);
}

std::vector<arith::Access> Step::Accesses(const Stmt& body) const {
  VisitStmts(body, [&](const Stmt& stmt) {
    if (const auto* view = stmt.As<View>()) {
      Refuse(view->buffer->name, " is a view, and so may overlap any other buffer.");
    }
  });
  return arith::CollectAccesses(body);
}

void Step::RequireBlockForm(const Stmt& body) const {
  ir::IdentitySet<Var> loop_vars;
  bool has_work = false;
  StmtVisitor visit = [&](const Stmt& stmt) {
    // No block can move ahead of a check that comes before all of them.
    const auto* check = stmt.As<Assert>();
    if (check && !has_work && !arith::ReadsMemory(check->condition)) return;
    has_work |= stmt.As<Block>() || stmt.As<For>();
    if (const auto* block = stmt.As<Block>()) {
      if (BlockNames(stmt).size() > 1) Refuse("block \"", block->name, "\" holds another block.");
      return;
    }
    if (const auto* loop = stmt.As<For>()) {
      loop_vars.insert(loop->var);
    } else if (const auto* allocate = stmt.As<Allocate>()) {
      for (const Expr& extent : allocate->buffer->shape) {
        std::vector<Var> vars = FreeVars(extent);
        if (arith::ReadsMemory(extent) ||
            std::any_of(vars.begin(), vars.end(),
                        [&](const Var& var) { return loop_vars.contains(var); })) {
          Refuse("the shape of ", allocate->buffer->name, " changes while the function runs.");
        }
      }
    } else if (!stmt.As<Sequence>()) {
      Refuse("only loops and allocations may be outside the blocks, but there is a statement ",
             stmt.Visit([](const auto& node) { return node.kName; }), ".");
    }
    ForEachChildStmt(stmt, visit);
  };
  visit(body);
  for (const arith::Access& access : arith::CollectAccesses(body)) {
    if (access.indices.size() != access.buffer->shape.size()) Refuse(access, " has a flat index.");
  }
}

void Step::RequireStableBounds(const For& loop) const {
  if (!arith::ReadsMemory(loop.min) && !arith::ReadsMemory(loop.extent)) return;
  std::vector<arith::Access> inside = Accesses(loop.body);
  for (const Expr& bound : {loop.min, loop.extent}) {
    for (const arith::Access& read : arith::CollectAccesses(Evaluate{{}, bound})) {
      for (const arith::Access& access : arith::AccessesOf(inside, read.buffer)) {
        if (access.is_write) {
          Refuse("the bounds of ", loop.var->name, " read ", read, ", and it writes ", access, ".");
        }
      }
    }
  }
}

void Step::RequireSerial(const For& loop) const {
  if (loop.kind == ForKind::kSerial) return;
  Refuse(loop.var->name, " is already ", DescribeKind(loop.kind), ". Do this step first.");
}

void Step::RequireFunctionOf(const PrimFunc& func, const Expr& expr,
                             const std::vector<Var>& own) const {
  if (arith::ReadsMemory(expr)) Refuse(expr, " reads memory.");
  for (const Var& var : FreeVars(expr)) {
    if (!Has(own, var) && !Has(GetSymbols(func), var)) {
      Refuse(expr, " uses ", var, ", which is no size of the function.");
    }
  }
}

std::string DescribeKind(ForKind kind) {
  if (kind == ForKind::kUnrolled) return "unrolled";
  return Text(IsGpuLoop(kind) ? "bound to " : "", NameOf(kind));
}

std::vector<const For*> LoopsOn(const Path& path) {
  std::vector<const For*> loops;
  for (const Stmt& stmt : path) {
    if (const auto* loop = stmt.As<For>()) loops.push_back(loop);
  }
  return loops;
}

Stmt Replace(const Path& path, Stmt replacement) {
  for (size_t depth = path.size() - 1; depth > 0; --depth) {
    const Stmt& parent = path[depth - 1];
    auto rewrite = [&](const Stmt& child) {
      return child.same_as(path[depth]) ? replacement : child;
    };
    if (const auto* sequence = parent.As<Sequence>()) {
      std::vector<Stmt> stmts;
      for (const Stmt& child : sequence->stmts) stmts.push_back(rewrite(child));
      bool is_empty = stmts.size() == 1 && !replacement.defined();
      replacement = is_empty ? Stmt() : MakeSequence(std::move(stmts));
    } else if (replacement.defined()) {
      replacement = MapChildren(parent, rewrite, [](const Expr& expr) { return expr; });
    }
  }
  return replacement.defined() ? replacement : Sequence{};
}

Stmt InLoops(const std::vector<const For*>& loops, Stmt body) {
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    body = For{{}, (*loop)->var, (*loop)->min, (*loop)->extent, (*loop)->kind, body};
  }
  return body;
}

std::vector<BlockRef> BlockNames(const Stmt& body) {
  std::vector<BlockRef> names;
  VisitStmts(body, [&](const Stmt& stmt) {
    if (const auto* block = stmt.As<Block>()) names.push_back(block->name);
  });
  return names;
}

BlockRef UnusedBlockName(const Stmt& body, const std::string& base) {
  return UnusedName(BlockNames(body), base);
}

PrimFunc WithUniqueBlockNames(const PrimFunc& func) {
  std::vector<BlockRef> names = BlockNames(func->body);
  const Stmt body = RewriteStmts(func->body, [&](const Stmt& stmt) -> Stmt {
    if (!stmt.As<Block>() || std::ranges::count(names, stmt.As<Block>()->name) == 1) return stmt;
    Block block = *stmt.As<Block>();
    block.name = names.emplace_back(UnusedName(names, block.name));
    return block;
  });
  return body.same_as(func->body) ? func : func.WithBody(body);
}

}  // namespace tvm::schedule
