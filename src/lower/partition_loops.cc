#include "lower/partition_loops.h"

#include <optional>

#include "arith/scoped_rewrite.h"
#include "arith/simplify_stmt.h"
#include "arith/summarize.h"
#include "lower/code_size.h"
#include "lower/guards.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// Beyond this many statements, copies cost more in compile time than a guard does in run time.
constexpr double kMaxCopiedSize = 256;

/// A limit that comes from data could be so far out that the length of the interior wraps.
constexpr int64_t kFarthestLimit = int64_t{1} << 61;

/// The iterations in [begin, end) pass every guard. `begin` is not negative, and `end` is at most
/// the loop's extent.
struct Interior {
  Expr begin;
  Expr end;
};

class Partitioner {
 public:
  Stmt Rewrite(const Stmt& stmt) {
    const auto* loop = stmt.As<For>();
    std::optional<Interior> interior = loop ? FindInterior(*loop) : std::nullopt;
    if (!interior) return RewriteChildren(stmt);
    return loop->kind == ForKind::kParallel ? Branch(*loop, *interior) : Split(*loop, *interior);
  }

 private:
  Stmt RewriteChildren(const Stmt& stmt) {
    return MapChildrenInScope(analyzer_, stmt, [&](const Stmt& child) { return Rewrite(child); });
  }

  std::optional<Interior> FindInterior(const For& loop) {
    if (loop.kind != ForKind::kSerial && loop.kind != ForKind::kParallel) return std::nullopt;
    if (!IsInt(loop.min, 0) || loop.var.dtype() != kIndexType || arith::ReadsMemory(loop.extent) ||
        UnrolledSize(loop.body) > kMaxCopiedSize) {
      return std::nullopt;
    }
    std::optional<Interior> interior;
    for (const Guard& guard : FindGuards(analyzer_, loop)) {
      if (!guard.is_hot) continue;
      Interior next = interior.value_or(Interior{0, loop.extent});
      if (guard.stride > 0) {
        Expr begin = -(guard.offset / guard.stride);
        if (analyzer_.BoundsOf(begin).max > kFarthestLimit) continue;
        next.begin = analyzer_.Simplify(Max(next.begin, begin));
      } else {
        Expr end = guard.offset / -guard.stride + 1;
        if (analyzer_.BoundsOf(end).min < -kFarthestLimit) continue;
        next.end = analyzer_.Simplify(Min(next.end, end));
      }
      if (!analyzer_.CanProve(next.end <= next.begin)) interior = next;
    }
    return interior;
  }

  /// A simplified copy of the loop that runs the iterations in [begin, end).
  Stmt Piece(For loop, const Expr& begin, const Expr& end) {
    loop.min = begin;
    loop.extent = end - begin;
    return Simplify(RenewBindings(loop), analyzer_);
  }

  Stmt Split(const For& loop, const Interior& interior) {
    Stmt body = Piece(loop, interior.begin, interior.end);
    // The loop is gone if the interior is one iteration.
    body = IsInt(analyzer_.Simplify(interior.end - interior.begin), 1) ? Rewrite(body)
                                                                       : RewriteChildren(body);
    return MakeSequence({Piece(loop, 0, Min(interior.begin, loop.extent)), body,
                         Piece(loop, Max(interior.begin, interior.end), loop.extent)});
  }

  Stmt Branch(For loop, const Interior& interior) {
    analyzer_.Scoped([&] {
      analyzer_.Bind(loop.var, loop.min, loop.extent);
      Expr is_inside = analyzer_.Simplify(interior.begin <= loop.var && loop.var < interior.end);
      Builder code;
      auto append_inside = [&] {
        analyzer_.Assuming(is_inside,
                           [&] { code.Append(Rewrite(Simplify(loop.body, analyzer_))); });
      };
      auto append_edge = [&] {
        analyzer_.Assuming(!is_inside,
                           [&] { code.Append(Simplify(RenewBindings(loop.body), analyzer_)); });
      };
      code.If(is_inside, append_inside, append_edge);
      loop.body = code.Finish();
    });
    return loop;
  }

  arith::Analyzer analyzer_;
};

}  // namespace

PrimFunc PartitionLoops(const PrimFunc& func) {
  return func.WithBody(Partitioner().Rewrite(func->body));
}

}  // namespace tvm::lower
