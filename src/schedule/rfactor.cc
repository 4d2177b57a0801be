// rfactor(k_1, 0)
//
//   for k_0 in range(4):                 for k_0 in range(4):
//       for k_1 in range(8):                 for k_1 in range(8):
//           S[()] += A[k_0 * 8 + k_1]            S_rf[k_1] += A[k_0 * 8 + k_1]
//                                        for k_1 in range(8):
//                                            S[()] += S_rf[k_1]

#include <algorithm>

#include "arith/interval.h"
#include "arith/region.h"
#include "schedule/allocation.h"
#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "schedule/reduction.h"
#include "te/definition.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

class Factoring {
 public:
  /// The loops at `depth` and beyond hold nothing but the store's block. `factored` is one of them.
  Factoring(const Step& step, const Access& store, size_t depth, const For& factored,
            Buffer partial, size_t axis)
      : step_(step),
        block_(*store.block),
        reduction_(*MatchReduction(block_)),
        all_loops_(store.loops),
        loops_(store.loops.begin() + static_cast<ptrdiff_t>(depth), store.loops.end()),
        factored_(factored),
        partial_(std::move(partial)),
        axis_(axis) {
    for (const Expr& guard : arith::Conjuncts(block_.predicate)) {
      (IsOnTermAlone(guard) ? term_guards_ : guards_).push_back(guard);
    }
  }

  /// Each reduction loop becomes an axis of its own, which for the factored one is spatial.
  Stmt PartialResults() const {
    Block block{{}, partial_->name, {}, arith::Conjunction(guards_), {}, {}};
    IterVar factor = AxisOf(factored_, IterKind::kSpatial);
    block.iters = SpatialAxesAfter(factor);
    VarMap axes{{factored_.var, factor.var}};
    for (const For* loop : OtherReductionLoops()) {
      axes[loop->var] = block.iters.emplace_back(AxisOf(*loop, IterKind::kReduce)).var;
    }
    VarMap values;
    for (const IterVar& iter : block_.iters) {
      if (iter.kind == IterKind::kReduce) values[iter.var] = Substitute(iter.value, axes);
    }
    std::vector<Expr> indices = PartialIndices(factor.var);
    Expr term = IfThenElse(Substitute(arith::Conjunction(term_guards_), axes),
                           Substitute(reduction_.term, values),
                           te::IdentityOf(reduction_.op, partial_->dtype));
    if (OtherReductionLoops().empty()) {
      block.body = Store{{}, partial_, indices, term};
    } else {
      block.init = Store{{}, partial_, indices, te::IdentityOf(reduction_.op, partial_->dtype)};
      block.body = Store{{}, partial_, indices, MakeBinary(reduction_.op, partial_(indices), term)};
    }
    return InLoops(loops_, block);
  }

  Stmt FinalResult() const {
    IterVar factor = AxisOf(factored_, IterKind::kReduce);
    const Store& store = *reduction_.store;
    // Guards on the term alone go into the term, which leaves the block a complete reduction.
    std::vector<Expr> on_element;
    std::vector<Expr> on_term;
    for (const Expr& guard : WherePartialIsWritten()) {
      bool is_on_element = std::any_of(all_loops_.begin(), all_loops_.end(), [&](const For* loop) {
        return loop != &factored_ && Uses(guard, loop->var);
      });
      (is_on_element ? on_element : on_term).push_back(guard);
    }
    Expr term = IfThenElse(Substitute(arith::Conjunction(on_term), {{factored_.var, factor.var}}),
                           partial_(PartialIndices(factor.var)),
                           te::IdentityOf(reduction_.op, partial_->dtype));
    Expr total = MakeBinary(reduction_.op, store.buffer(store.indices), term);
    Stmt nest = Block{{},
                      block_.name,
                      SpatialAxesAfter(factor),
                      arith::Conjunction(on_element),
                      block_.init,
                      Store{{}, store.buffer, store.indices, total}};
    for (auto loop = loops_.rbegin(); loop != loops_.rend(); ++loop) {
      if (*loop == &factored_ || !arith::Feeds(**loop, block_, IterKind::kReduce)) {
        ForKind kind = *loop == &factored_ ? ForKind::kSerial : (*loop)->kind;
        nest = For{{}, (*loop)->var, (*loop)->min, (*loop)->extent, kind, nest};
      }
    }
    return RenewBindings(nest);
  }

 private:
  static IterVar AxisOf(const For& loop, IterKind kind) {
    return {Var("v_" + loop.var->name), loop.extent, kind, loop.var};
  }

  std::vector<IterVar> SpatialAxesAfter(const IterVar& first) const {
    std::vector<IterVar> iters{first};
    std::copy_if(block_.iters.begin(), block_.iters.end(), std::back_inserter(iters),
                 [](const IterVar& iter) { return iter.kind == IterKind::kSpatial; });
    return iters;
  }

  std::vector<const For*> OtherReductionLoops() const {
    std::vector<const For*> others = loops_;
    std::erase_if(others, [&](const For* loop) {
      return loop == &factored_ || !arith::Feeds(*loop, block_, IterKind::kReduce);
    });
    return others;
  }

  /// Such a guard goes into the term, which leaves each partial result a complete reduction.
  bool IsOnTermAlone(const Expr& guard) const {
    auto is_used = [&](const For* loop) { return Uses(guard, loop->var); };
    return !arith::ReadsMemory(guard) && std::ranges::any_of(OtherReductionLoops(), is_used) &&
           std::ranges::none_of(all_loops_, [&](const For* loop) {
             return is_used(loop) && !arith::Feeds(*loop, block_, IterKind::kReduce);
           });
  }

  std::vector<Expr> PartialIndices(const Var& factor) const {
    std::vector<Expr> indices = reduction_.store->indices;
    indices.insert(indices.begin() + static_cast<ptrdiff_t>(axis_), factor);
    return indices;
  }

  /// Where a guard fails for all of its terms, a partial result is not written.
  std::vector<Expr> WherePartialIsWritten() const {
    std::vector<Var> others;
    VarMap zeros;
    std::vector<Expr> guards;
    for (const For* loop : OtherReductionLoops()) {
      others.push_back(loop->var);
      zeros[loop->var] = 0;
      guards.push_back(0 < loop->extent);
    }
    for (const Expr& guard : guards_) {
      if (!arith::IsWeakestAtZero(guard, others)) {
        step_.Refuse("where ", guard, " fails for its first term, a partial result would have ",
                     "no init.");
      }
      guards.push_back(Substitute(guard, zeros));
    }
    Access place;
    place.loops = loops_;
    std::erase_if(place.loops, [&](const For* loop) { return zeros.contains(loop->var); });
    arith::AccessAnalyzer analyzer(place);
    std::erase_if(guards, [&](const Expr& guard) { return analyzer.CanProve(guard); });
    return guards;
  }

  const Step& step_;
  const Block& block_;
  Reduction reduction_;
  std::vector<const For*> all_loops_;
  std::vector<const For*> loops_;
  const For& factored_;
  Buffer partial_;
  size_t axis_;
  std::vector<Expr> guards_;  ///< The conjuncts of the block's predicate, but for `term_guards_`.
  std::vector<Expr> term_guards_;
};

}  // namespace

BlockRef RFactor(PrimFunc& func, const LoopRef& ref, int64_t factor_axis) {
  Step step("rfactor", {ref});
  Path path = step.Find(func->body, ref);
  step.RequireBlockForm(func->body);
  const For& factored = *path.back().As<For>();
  while (path.size() > 1 && path[path.size() - 2].As<For>()) path.pop_back();
  std::vector<const For*> loops{path.back().As<For>()};
  while (const auto* inner = loops.back()->body.As<For>()) loops.push_back(inner);
  const auto* block = loops.back()->body.As<Block>();
  if (!block) step.Refuse(ref->name, " holds more than one block.");
  if (!block->init.defined() || !arith::Feeds(factored, *block, IterKind::kReduce)) {
    step.Refuse(ref->name, " is not a reduction loop of a block with an init.");
  }

  std::vector<Access> accesses = step.Accesses(func->body);
  Producer producer = RequireProducer(step, accesses, *block);
  const Access& store = producer.first_write;
  size_t depth = store.loops.size() - loops.size();
  if (size_t first = arith::ReductionDepth(store); first < depth) {
    step.Refuse("the reduction loop ", store.loops[first]->var->name, " holds other blocks too.");
  }
  if (auto reason = WhyLoopsAreMixed(store, depth)) step.Refuse(*reason, ".");
  RequireEveryTerm(step, store);
  for (const For* loop : loops) {
    if (arith::Feeds(*loop, *block, IterKind::kReduce) &&
        !(IsInt(loop->min, 0) && arith::AccessAnalyzer(store).IsInvariant(loop->extent, 0))) {
      step.Refuse(loop->var->name, " does not run from 0 to a fixed extent.");
    }
    // Fused with an empty spatial loop, it is all that keeps the final result from being stored.
    if (arith::Feeds(*loop, *block, IterKind::kReduce) && AsInt(loop->extent).value_or(1) <= 0) {
      step.Refuse("the reduction loop ", loop->var->name, " never runs.");
    }
  }

  const Buffer& output = producer.output();
  std::vector<Expr> shape = output->shape;
  int64_t rank = std::ssize(shape) + 1;
  if (factor_axis < -rank || factor_axis >= rank) {
    step.Refuse("factor_axis is ", factor_axis, ", but must lie in [", -rank, ", ", rank, ").");
  }
  if (factor_axis < 0) factor_axis += rank;
  shape.insert(shape.begin() + factor_axis, factored.extent);
  Buffer partial(UnusedBlockName(func->body, output->name + "_rf"), output->dtype, shape);

  Factoring factoring(step, store, depth, factored, partial, factor_axis);
  Stmt body = Replace(path, MakeSequence({factoring.PartialResults(), factoring.FinalResult()}));
  body = PlaceAllocation(body, partial);
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
  return partial->name;
}

}  // namespace tvm::schedule
