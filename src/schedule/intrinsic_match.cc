#include "schedule/intrinsic_match.h"

#include <algorithm>

#include "arith/interval.h"
#include "schedule/nest.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::schedule {
namespace {

using namespace tir;

/// Without what cannot matter to a match.
Stmt Bare(const Stmt& stmt) {
  return RewriteStmts(WithoutBlocks(stmt), [](const Stmt& part) {
    if (const auto* loop = part.As<For>(); loop && IsInt(loop->extent, 1)) {
      if (!IsGpuLoop(loop->kind) && !arith::ReadsMemory(loop->min)) {
        return Substitute(loop->body, {{loop->var, loop->min}});
      }
    }
    const auto* bind = part.As<Bind>();
    if (!bind || arith::ReadsMemory(bind->value)) return part;
    return Substitute(bind->body, {{bind->var, bind->value}});
  });
}

bool HaveSameOperation(const Expr& a, const Expr& b) {
  if (a.kind() != b.kind() || a.As<Let>()) return false;
  if (a.As<Binary>()) return a.As<Binary>()->op == b.As<Binary>()->op;
  if (a.As<Call>()) return a.As<Call>()->op == b.As<Call>()->op;
  return a.As<Cast>() || a.As<Select>() || a.As<Ramp>() || a.As<Broadcast>();
}

std::vector<Expr> OperandsOf(const Expr& expr) {
  std::vector<Expr> operands;
  ForEachChild(expr, [&](const Expr& child) { operands.push_back(child); });
  return operands;
}

std::string FirstLine(const Stmt& stmt) {
  const std::string text = stmt.defined() ? Text(stmt) : "nothing";
  return text.substr(0, text.find('\n'));
}

class Matcher {
 public:
  Matcher(const Step& step, const PrimFunc& description, const std::vector<const For*>& outer)
      : step_(step), symbols_(GetSymbols(description)) {
    for (const For* loop : outer) Enter(*loop);
  }

  void Match(const Stmt& wanted, const Stmt& given) {
    if (!wanted.defined() && !given.defined()) return;
    if (wanted.kind() != given.kind()) Mismatch(FirstLine(wanted), FirstLine(given));
    if (const auto* loop = wanted.As<For>()) {
      MatchLoop(*loop, *given.As<For>());
    } else if (const auto* branch = wanted.As<If>()) {
      Match(branch->condition, given.As<If>()->condition);
      Match(branch->then_case, given.As<If>()->then_case);
      Match(branch->else_case, given.As<If>()->else_case);
    } else if (const auto* sequence = wanted.As<Sequence>()) {
      const std::vector<Stmt>& stmts = given.As<Sequence>()->stmts;
      if (sequence->stmts.size() != stmts.size()) {
        Mismatch(Text(sequence->stmts.size(), " statements"), stmts.size());
      }
      for (size_t index = 0; index < stmts.size(); ++index)
        Match(sequence->stmts[index], stmts[index]);
    } else if (const auto* store = wanted.As<Store>()) {
      MatchAccess(*store, *given.As<Store>());
      Match(store->value, given.As<Store>()->value);
    } else {
      step_.Refuse("a description may have only loops, conditions and stores, but has `",
                   FirstLine(wanted), "`.");
    }
  }

  IntrinsicMatch result;

 private:
  template <typename Wanted, typename Given>
  [[noreturn]] void Mismatch(const Wanted& wanted, const Given& given) const {
    step_.Refuse("the intrinsic has `", wanted, "` where the function has `", given, "`.");
  }

  void Enter(const For& loop) {
    if (AsInt(loop.extent).value_or(1) > 0 && !arith::ReadsMemory(loop.min + loop.extent)) {
      analyzer_.Bind(loop.var, loop.min, loop.extent);
    }
  }

  bool IsInvariant(const Expr& expr) const {
    return !arith::ReadsMemory(expr) &&
           std::ranges::none_of(inner_, [&](const Var& var) { return Uses(expr, var); });
  }

  /// In the function's terms.
  Expr Translate(const Expr& wanted) const { return Substitute(wanted, result.values); }

  void MatchLoop(const For& wanted, const For& given) {
    if (IsGpuLoop(given.kind)) step_.RequireSerial(given);
    if (!IsInvariant(given.min)) step_.Refuse("the start of ", given.var->name, " is not fixed.");
    if (AsInt(wanted.extent) && !StructuralEqual(wanted.extent, analyzer_.Simplify(given.extent))) {
      step_.Refuse("the intrinsic has a loop of ", wanted.extent, " iterations where ",
                   given.var->name, " has ", given.extent, ".");
    }
    Match(wanted.extent, given.extent);
    result.values[wanted.var] = given.var - given.min + Translate(wanted.min);
    inner_.push_back(given.var);
    analyzer_.Scoped([&] {
      Enter(given);
      Match(wanted.body, given.body);
    });
  }

  void Match(const Expr& wanted, const Expr& given) {
    if (wanted.dtype() != given.dtype()) {
      Mismatch(Text(wanted, ": ", wanted.dtype()), Text(given, ": ", given.dtype()));
    }
    const Var var = Var::From(wanted);
    if (var.defined() && Has(symbols_, var) && IsInvariant(given))
      result.values.emplace(var, given);
    if (wanted.As<Load>() && given.As<Load>()) {
      return MatchAccess(*wanted.As<Load>(), *given.As<Load>());
    }
    if (!arith::ReadsMemory(wanted) && !arith::ReadsMemory(given)) {
      const Expr value = Translate(wanted);
      if (StructuralEqual(value, given)) return;
      if (value.dtype() == kIndexType && analyzer_.CanProveEqual(value, given)) return;
    }
    const std::vector<Expr> operands = OperandsOf(wanted);
    const std::vector<Expr> others = OperandsOf(given);
    if (!HaveSameOperation(wanted, given) || operands.size() != others.size())
      Mismatch(wanted, given);
    for (size_t index = 0; index < others.size(); ++index) Match(operands[index], others[index]);
  }

  template <typename Access>
  void MatchAccess(const Access& wanted, const Access& given) {
    auto is_plain = [](const Access& access) {
      return !access.mask.defined() && access.indices.size() == access.buffer->shape.size() &&
             std::ranges::all_of(access.indices,
                                 [](auto& index) { return index.dtype() == kIndexType; });
    };
    auto refuse = [&] {
      Mismatch(Text(wanted.buffer->name, ListText(wanted.indices), ": ", wanted.buffer->dtype),
               Text(given.buffer->name, ListText(given.indices), ": ", given.buffer->dtype));
    };
    if (!is_plain(wanted) || !is_plain(given) || wanted.buffer->dtype != given.buffer->dtype ||
        wanted.indices.size() > given.indices.size()) {
      refuse();
    }
    Operand operand{given.buffer, given.indices};
    const size_t leading = given.indices.size() - wanted.indices.size();
    for (size_t axis = 0; axis < operand.origin.size(); ++axis) {
      Expr& start = operand.origin[axis];
      if (axis >= leading) start = start - Translate(wanted.indices[axis - leading]);
      start = analyzer_.Simplify(start);
      auto is_unmatched = [&](const Var& symbol) {
        return !result.values.contains(symbol) && Uses(start, symbol);
      };
      if (!IsInvariant(start) || std::ranges::any_of(symbols_, is_unmatched)) refuse();
    }
    const Operand& known = result.operands.try_emplace(wanted.buffer, operand).first->second;
    auto is_equal = [&](const Expr& a, const Expr& b) { return analyzer_.CanProveEqual(a, b); };
    if (!known.buffer.same_as(given.buffer) ||
        !std::ranges::equal(known.origin, operand.origin, is_equal)) {
      refuse();
    }
  }

  const Step& step_;
  const std::vector<Var> symbols_;
  arith::Analyzer analyzer_;
  std::vector<Var> inner_;  ///< The subject's loops.
};

}  // namespace

std::vector<Expr> Operand::Place(const std::vector<Expr>& indices) const {
  std::vector<Expr> place = origin;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    Expr& index = place[origin.size() - indices.size() + axis];
    const auto* ramp = indices[axis].As<Ramp>();
    index = ramp ? MakeRamp(index + CastTo(kIndexType, ramp->base),
                            CastTo(kIndexType, ramp->stride), ramp->dtype.lanes())
                 : index + CastTo(kIndexType, indices[axis]);
  }
  return place;
}

IntrinsicMatch MatchDescription(const Step& step, const PrimFunc& description, const Stmt& subject,
                                const std::vector<const For*>& outer) {
  Matcher matcher(step, description, outer);
  matcher.Match(Bare(description->body), Bare(subject));
  return matcher.result;
}

Stmt WithoutBlocks(const Stmt& stmt) {
  return RewriteStmts(stmt, [](const Stmt& part) {
    return part.As<Block>() ? RemoveBlock(*part.As<Block>()) : part;
  });
}

}  // namespace tvm::schedule
