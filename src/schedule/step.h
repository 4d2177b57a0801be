#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "arith/access.h"
#include "schedule/schedule.h"
#include "support/text.h"

namespace tvm::schedule {

/// The statements from a function's body down to one of them, inclusive.
using Path = std::vector<tir::Stmt>;

/// One use of a primitive. It finds its operands, and puts its own name in front of a refusal.
class Step {
 public:
  /// Shown as `primitive(operands)`.
  Step(const char* primitive, const std::vector<LoopRef>& loops);
  Step(const char* primitive, const BlockRef& block, const LoopRef& loop = {});
  static Step At(const char* primitive, const BlockOrLoop& target);

  template <typename... Parts>
  [[noreturn]] void Refuse(const Parts&... parts) const {
    throw ScheduleError(Text(name_, ": ", parts...));
  }

  Path Find(const tir::Stmt& body, const LoopRef& loop) const;
  Path Find(const tir::Stmt& body, const BlockRef& block) const;
  Path FindEither(const tir::Stmt& body, const BlockOrLoop& target) const;
  /// Refuses a body in which two buffers may be the same memory.
  std::vector<arith::Access> Accesses(const tir::Stmt& body) const;
  /// Refuses a body that has anything but loops and allocations around its blocks.
  void RequireBlockForm(const tir::Stmt& body) const;
  /// Refuses a loop whose bounds could change if they were evaluated inside it.
  void RequireStableBounds(const tir::For& loop) const;
  void RequireSerial(const tir::For& loop) const;
  /// Refuses an expression that reads memory, or uses a variable that is neither one of `own` nor a
  /// symbol of the function.
  void RequireFunctionOf(const tir::PrimFunc& func, const tir::Expr& expr,
                         const std::vector<tir::Var>& own = {}) const;

 private:
  std::string name_;
};

/// "parallel", "bound to threadIdx.x", and so on.
std::string DescribeKind(tir::ForKind kind);

/// Outermost first, with the last statement if it is a loop.
std::vector<const tir::For*> LoopsOn(const Path& path);

/// The body with `replacement` at the end of `path`. If that is undefined, loops and
/// allocations that are left empty go too.
tir::Stmt Replace(const Path& path, tir::Stmt replacement);

/// `loops` around `body`, in place of their own bodies. The first is outermost.
tir::Stmt InLoops(const std::vector<const tir::For*>& loops, tir::Stmt body);

/// Of all blocks in `body`, inner ones first.
std::vector<BlockRef> BlockNames(const tir::Stmt& body);

/// Whether `items` has this very variable or buffer.
template <typename Handle>
bool Has(const std::vector<Handle>& items, const Handle& item) {
  return std::ranges::any_of(items, [&](const Handle& other) { return other.same_as(item); });
}

/// `base`, or `base_1` and so on if a block has that name.
BlockRef UnusedBlockName(const tir::Stmt& body, const std::string& base);

}  // namespace tvm::schedule
