#include "lower/gpu/vectorize_copies.h"

#include <algorithm>

#include "arith/scoped_rewrite.h"
#include "arith/summarize.h"
#include "runtime/gpu/limits.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

constexpr int kNarrowestCopyBytes = 4;
/// The values of a longer loop would not stay in registers.
constexpr int64_t kMostLanes = 64;

/// Runs each statement of one vectorized loop for all lanes before the next.
class LaneWriter {
 public:
  LaneWriter(arith::Analyzer& analyzer, const For& loop)
      : analyzer_(analyzer), lane_(loop.var), lanes_(*AsInt(loop.extent)) {}

  bool made_copy() const { return made_copy_; }

  Stmt Rewrite(const Stmt& stmt) {
    if (const auto* store = stmt.As<Store>()) return RewriteStore(*store);
    if (const auto* allocate = stmt.As<Allocate>()) return RewriteAllocation(*allocate);
    if (const auto* bind = stmt.As<Bind>(); bind && Uses(bind->value, lane_)) {
      const Buffer values = PerLane(bind->var->name, bind->var.dtype());
      const Stmt rest = Substitute(bind->body, {{bind->var, values({lane_})}});
      return Allocate{
          {}, values, Rewrite(MakeSequence({MakeStore(values, {lane_}, bind->value), rest}))};
    }
    bool lanes_differ = stmt.As<While>() != nullptr;
    ForEachChild(
        stmt, [](const Stmt&) {}, [&](const Expr& child) { lanes_differ |= Uses(child, lane_); });
    if (lanes_differ) return ForEachLane(stmt);
    return MapChildrenInScope(analyzer_, stmt, [&](const Stmt& child) { return Rewrite(child); });
  }

 private:
  /// The loads of one store that are made ahead of it.
  struct Fetches {
    Builder code;
    ir::IdentitySet<Var> unavailable;  ///< Bound inside the stored value.
  };
  using Memo = ir::IdentityMap<Expr, Expr>;

  Buffer PerLane(const std::string& name, DataType dtype) const {
    return Buffer(name + "_lanes", dtype, {lanes_}, Scope::kLocal);
  }

  Stmt ForEachLane(const Stmt& stmt) const {
    const Var lane(lane_->name);
    return For{{}, lane, 0, lanes_, ForKind::kUnrolled, Substitute(stmt, {{lane_, lane}})};
  }

  Stmt RewriteAllocation(const Allocate& allocate) {
    const Buffer& buffer = allocate.buffer;
    const Buffer wide(buffer->name, buffer->dtype, {buffer->shape[0] * lanes_}, buffer->scope);
    const Stmt loads_moved = RewriteExprs(allocate.body, [&](const Expr& expr) {
      const auto* load = expr.As<Load>();
      return load && load->buffer.same_as(buffer) ? wide({load->indices[0] * lanes_ + lane_})
                                                  : expr;
    });
    const Stmt body = RewriteStmts(loads_moved, [&](const Stmt& stmt) {
      const auto* store = stmt.As<Store>();
      if (!store || !store->buffer.same_as(buffer)) return stmt;
      return MakeStore(wide, {store->indices[0] * lanes_ + lane_}, store->value);
    });
    return Allocate{{}, wide, Rewrite(body)};
  }

  /// The most lanes that one copy can move at this index, or 1.
  int WidthOf(const Buffer& buffer, const Expr& index) {
    const std::optional<Expr> stride = analyzer_.StrideOf(index, lane_);
    if (!stride || !IsInt(*stride, 1) || buffer->dtype.is_bool()) return 1;
    const int bytes = buffer->dtype.bytes();
    int width = static_cast<int>(runtime::kGpuTensorAlignment) / bytes;
    for (; width > 1 && width * bytes >= kNarrowestCopyBytes; width /= 2) {
      if (lanes_ % width == 0 && analyzer_.CanProve(Equal(AtLane(index, 0) % width, 0)))
        return width;
    }
    return 1;
  }

  Expr AtLane(const Expr& index, int64_t lane) {
    return analyzer_.Simplify(Substitute(index, {{lane_, lane}}));
  }

  void Copy(Builder& code, const Buffer& to, const Expr& index, const Load& from, int width) {
    made_copy_ = true;
    for (int64_t lane = 0; lane < lanes_; lane += width) {
      code.Store(to, {MakeRamp(AtLane(index, lane), 1, width)},
                 from.buffer({MakeRamp(AtLane(from.indices[0], lane), 1, width)}));
    }
  }

  Stmt RewriteStore(const Store& store) {
    const Expr& index = store.indices[0];
    const int width = WidthOf(store.buffer, index);
    const bool is_local = store.buffer->scope == Scope::kLocal;
    Fetches fetches;
    Builder& code = fetches.code;
    if (const auto* load = store.value.As<Load>();
        load && width > 1 && WidthOf(load->buffer, load->indices[0]) == width &&
        !(is_local && load->buffer->scope == Scope::kLocal)) {
      Copy(code, store.buffer, index, *load, width);
      return code.Finish();
    }
    Memo memo;
    const Expr value = Fetch(store.value, BoolConst(true), fetches, memo);
    if (width == 1 || is_local) {
      code.Append(ForEachLane(MakeStore(store.buffer, {index}, value)));
    } else {
      const Buffer results = PerLane(store.buffer->name, store.buffer->dtype);
      code.Append(Allocate{{}, results, {}});
      code.Append(ForEachLane(MakeStore(results, {lane_}, value)));
      Copy(code, store.buffer, index, *results({lane_}).As<Load>(), width);
    }
    return code.Finish();
  }

  /// `expr`, which is evaluated if `condition` holds, with its vector loads made ahead.
  Expr Fetch(const Expr& expr, const Expr& condition, Fetches& fetches, Memo& memo) {
    if (const auto found = memo.find(expr); found != memo.end()) return found->second;
    if (!Uses(expr, lane_)) return expr;
    const auto is_available = [&](const Expr& part) {
      return std::ranges::none_of(
          FreeVars(part), [&](const Var& var) { return fetches.unavailable.contains(var); });
    };
    const auto fetch = [&](const Expr& child) { return Fetch(child, condition, fetches, memo); };
    if (const auto* let = expr.As<Let>()) {
      if (let->var.dtype().is_integer() && IsInt(condition, 1) && !Uses(let->value, lane_) &&
          is_available(let->value)) {
        const Expr name = fetches.code.Bind(let->var->name, let->value);
        if (!name.same_as(let->value)) analyzer_.BindValue(Var::From(name), let->value);
        return memo[expr] = fetch(Substitute(let->body, {{let->var, name}}));
      }
      fetches.unavailable.insert(let->var);
    }
    if (const auto* call = expr.As<Call>(); call && call->op == Intrinsic::kIfThenElse) {
      const Expr& test = call->args[0];
      if (Uses(test, lane_) || !is_available(test)) {
        return memo[expr] = IfThenElse(fetch(test), call->args[1], call->args[2]);
      }
      const auto branch = [&](const Expr& taken, const Expr& value) {
        Memo within;
        const bool is_safe = IsInt(condition, 1) || !arith::ReadsMemory(taken);
        return Fetch(value,
                     is_safe ? condition && taken : IfThenElse(condition, taken, BoolConst(false)),
                     fetches, within);
      };
      const Expr if_true = branch(test, call->args[1]);
      return memo[expr] = IfThenElse(test, if_true, branch(!test, call->args[2]));
    }
    const auto* load = expr.As<Load>();
    if (load && load->buffer->scope != Scope::kLocal && is_available(expr)) {
      if (const int width = WidthOf(load->buffer, load->indices[0]); width > 1) {
        const Buffer values = PerLane(load->buffer->name, load->dtype);
        fetches.code.Append(Allocate{{}, values, {}});
        fetches.code.If(condition, [&] { Copy(fetches.code, values, lane_, *load, width); });
        return memo[expr] = values({lane_});
      }
    }
    return memo[expr] = MapChildren(expr, fetch);
  }

  arith::Analyzer& analyzer_;
  Var lane_;
  int64_t lanes_;
  bool made_copy_ = false;
};

Stmt Rewrite(arith::Analyzer& analyzer, const Stmt& stmt) {
  Stmt result = MapChildrenInScope(analyzer, stmt,
                                   [&](const Stmt& child) { return Rewrite(analyzer, child); });
  const auto* loop = result.As<For>();
  if (!loop || (loop->kind != ForKind::kVectorized && loop->kind != ForKind::kParallel))
    return result;
  if (loop->kind == ForKind::kParallel || *AsInt(loop->extent) > kMostLanes) {
    return For{{}, loop->var, loop->min, loop->extent, ForKind::kSerial, loop->body};
  }
  bool has_vectors = false;
  VisitExprs(result, [&](const Expr& expr) { has_vectors |= !expr.dtype().is_scalar(); });
  Stmt written = For{{}, loop->var, loop->min, loop->extent, ForKind::kUnrolled, loop->body};
  if (has_vectors) return written;
  analyzer.Scoped([&] {
    analyzer.Bind(loop->var, 0, loop->extent);
    LaneWriter writer(analyzer, *loop);
    const Stmt with_copies = writer.Rewrite(loop->body);
    if (writer.made_copy()) written = with_copies;
  });
  return written;
}

}  // namespace

PrimFunc VectorizeCopies(const PrimFunc& kernel) {
  arith::Analyzer analyzer;
  return kernel.WithBody(Rewrite(analyzer, kernel->body));
}

}  // namespace tvm::lower
