#include "arith/access.h"

#include <algorithm>
#include <ostream>
#include <utility>

#include "support/text.h"
#include "tir/equality.h"
#include "tir/fields.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {
namespace {

using namespace tir;

class Collector {
 public:
  std::vector<Access> Collect(const Stmt& stmt) {
    Visit(stmt);
    return std::move(accesses_);
  }

 private:
  void Visit(const Stmt& stmt) {
    Stmt outer = std::exchange(context_.statement, stmt);
    visited_.clear();
    VisitStatement(stmt);
    context_.statement = std::move(outer);
  }

  void VisitStatement(const Stmt& stmt) {
    if (const auto* store = stmt.As<Store>()) {
      VisitChildren(stmt);
      Record(store->buffer, store->indices, true).is_uncertain |= store->mask.defined();
    } else if (const auto* loop = stmt.As<For>()) {
      Visit(loop->min);
      Visit(loop->extent);
      context_.loops.push_back(loop);
      size_t outer = context_.irregular_depth;
      if (!IsPlain(loop->min) || !IsPlain(loop->extent)) {
        context_.irregular_depth = context_.loops.size();
      }
      Visit(loop->body);
      context_.irregular_depth = outer;
      context_.loops.pop_back();
    } else if (const auto* branch = stmt.As<If>()) {
      Branch(branch->condition, branch->then_case, branch->else_case);
    } else if (const auto* bind = stmt.As<Bind>()) {
      Define(bind->var, bind->value);
      Visit(bind->body);
    } else if (const auto* allocate = stmt.As<Allocate>()) {
      allocation_depths_[allocate->buffer] = context_.loops.size();
      VisitChildren(stmt);
    } else if (const auto* block = stmt.As<Block>()) {
      VisitBlock(*block);
    } else {
      Uncertainly(stmt.As<While>() != nullptr, [&] { VisitChildren(stmt); });
    }
  }

  void VisitChildren(const Stmt& stmt) {
    ForEachChild(
        stmt, [&](const Stmt& child) { Visit(child); }, [&](const Expr& child) { Visit(child); });
  }

  void VisitBlock(const Block& block) {
    const Block* outer = std::exchange(context_.block, &block);
    Visit(block.predicate);
    Expr is_first = BoolConst(true);
    for (const IterVar& iter : block.iters) {
      Define(iter.var, iter.value);
      if (iter.kind == IterKind::kReduce) is_first = is_first && Equal(iter.var, 0);
    }
    Guarded(block.predicate, [&] {
      if (block.init.defined()) {
        bool outer_in_init = std::exchange(context_.in_init, true);
        Guarded(is_first, [&] { Visit(block.init); });
        context_.in_init = outer_in_init;
      }
      Visit(block.body);
    });
    context_.block = outer;
  }

  void Visit(const Expr& expr) {
    if (MayRecur(expr) && !expr.As<Load>() && !visited_.insert(expr).second) return;
    const auto* call = expr.As<Call>();
    if (call && call->op == Intrinsic::kIfThenElse) {
      return Branch(call->args[0], call->args[1], call->args[2]);
    }
    if (const auto* let = expr.As<Let>()) {
      Define(let->var, let->value);
      return Visit(let->body);
    }
    ForEachChild(expr, [&](const Expr& child) { Visit(child); });
    if (const auto* load = expr.As<Load>()) Record(load->buffer, load->indices, false);
    if (call && (call->op == Intrinsic::kLoadOr || call->op == Intrinsic::kPrefetch ||
                 call->op == Intrinsic::kAddressOf)) {
      if (const auto* load = call->args[0].As<Load>()) {
        Record(load->buffer, load->indices, call->op == Intrinsic::kAddressOf).is_opaque = true;
      }
    }
  }

  template <typename Node>
  void Branch(const Expr& condition, const Node& then_case, const Node& else_case) {
    Visit(condition);
    Guarded(condition, [&] { Visit(then_case); });
    if (else_case.defined()) Guarded(!condition, [&] { Visit(else_case); });
  }

  void Guarded(const Expr& condition, const std::function<void()>& body) {
    size_t outer_count = context_.guards.size();
    bool is_uncertain = false;
    for (const Expr& guard : Conjuncts(Substitute(condition, values_))) {
      if (ReadsMemory(guard) || guard.dtype().lanes() > 1) {
        is_uncertain = true;
      } else {
        context_.guards.push_back(guard);
      }
    }
    ir::IdentitySet<Expr> visited_outside = std::exchange(visited_, {});
    Uncertainly(is_uncertain, body);
    visited_ = std::move(visited_outside);
    context_.guards.resize(outer_count);
  }

  void Uncertainly(bool is_uncertain, const std::function<void()>& body) {
    bool outer = std::exchange(context_.is_uncertain, context_.is_uncertain || is_uncertain);
    body();
    context_.is_uncertain = outer;
  }

  void Define(const Var& var, const Expr& value) {
    Visit(value);
    values_[var] = Substitute(value, values_);
  }

  /// Whether a loop's bound means the same outside the binding or block that holds the loop.
  bool IsPlain(const Expr& bound) const {
    return !ReadsMemory(bound) && Substitute(bound, values_).same_as(bound);
  }

  Access& Record(const Buffer& buffer, const std::vector<Expr>& indices, bool is_write) {
    Access& access = accesses_.emplace_back(context_);
    access.buffer = buffer;
    access.indices = Substitute(indices, values_);
    access.is_write = is_write;
    access.is_opaque = !indices.empty() && indices.back().dtype().lanes() > 1;
    access.allocation_depth = allocation_depths_[buffer];
    access.position = accesses_.size() - 1;
    return access;
  }

  Access context_;
  VarMap values_;
  ir::IdentitySet<Expr> visited_;  ///< In this context. It keeps the walk over a graph linear.
  ir::IdentityMap<Buffer, size_t> allocation_depths_;
  std::vector<Access> accesses_;
};

}  // namespace

bool Access::IsDead() const {
  return std::any_of(loops.begin(), loops.end(),
                     [](const For* loop) { return AsInt(loop->extent).value_or(1) <= 0; });
}

Access Access::OuterLoops(size_t depth) const {
  Access outer;
  outer.loops.assign(loops.begin(), loops.begin() + static_cast<ptrdiff_t>(depth));
  return outer;
}

std::ostream& operator<<(std::ostream& stream, const Access& access) {
  std::vector<Expr> indices = access.indices;
  if (access.block) {
    for (Expr& index : indices) {
      for (const IterVar& iter : access.block->iters) {
        if (StructuralEqual(index, iter.value)) index = iter.var;
      }
    }
  }
  stream << access.buffer->name << ListText(indices);
  if (access.block) stream << " in block \"" << access.block->name << '"';
  return stream;
}

std::vector<Access> CollectAccesses(const Stmt& stmt) { return Collector().Collect(stmt); }

std::vector<Access> AccessesOf(const std::vector<Access>& accesses, const Buffer& buffer) {
  std::vector<Access> result;
  std::copy_if(accesses.begin(), accesses.end(), std::back_inserter(result),
               [&](const Access& access) { return access.buffer.same_as(buffer); });
  return result;
}

size_t SharedDepth(const Access& a, const Access& b) {
  return std::mismatch(a.loops.begin(), a.loops.end(), b.loops.begin(), b.loops.end()).first -
         a.loops.begin();
}

bool Feeds(const For& loop, const Block& block, IterKind kind) {
  return std::any_of(block.iters.begin(), block.iters.end(), [&](const IterVar& iter) {
    return iter.kind == kind && Uses(iter.value, loop.var);
  });
}

size_t ReductionDepth(const Access& access) {
  auto first = std::find_if(access.loops.begin(), access.loops.end(), [&](const For* loop) {
    return access.block && Feeds(*loop, *access.block, IterKind::kReduce);
  });
  return first - access.loops.begin();
}

std::vector<Expr> Conjuncts(const Expr& condition) {
  if (IsInt(condition, 1)) return {};
  const auto* both = condition.As<Binary>();
  if (!both || both->op != BinaryOp::kAnd) return {condition};
  std::vector<Expr> result = Conjuncts(both->a);
  for (const Expr& part : Conjuncts(both->b)) result.push_back(part);
  return result;
}

Expr Conjunction(const std::vector<Expr>& conditions) {
  Expr result = BoolConst(true);
  for (const Expr& condition : conditions) {
    result = IsInt(result, 1) ? condition : result && condition;
  }
  return result;
}

}  // namespace tvm::arith
