// pad_einsum("C", [4, 4])
//
//   for i, k in T.grid(7, 6):        for ax0, ax1 in T.grid(8, 8):
//       C[i] += A[i, k]                  A_pad[ax0, ax1] = A[ax0, ax1] if inside else 0
//                                    for i, k in T.grid(8, 8):
//                                        C_pad[i] += A_pad[i, k]
//                                    for ax0 in range(7):
//                                        C[ax0] = C_pad[ax0]

#include <algorithm>

#include "arith/interval.h"
#include "schedule/allocation.h"
#include "schedule/block_axes.h"
#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "schedule/nest.h"
#include "schedule/reduction.h"
#include "te/definition.h"
#include "tir/builder.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

/// Whether `term` is a product of loads that all use `axis`. One that did not could be infinite,
/// and turn a zero into NaN.
bool VanishesAlong(const Expr& term, const Var& axis) {
  if (const auto* cast = term.As<Cast>()) return VanishesAlong(cast->value, axis);
  if (const auto* product = term.As<Binary>(); product && product->op == BinaryOp::kMul) {
    return VanishesAlong(product->a, axis) && VanishesAlong(product->b, axis);
  }
  return term.As<Load>() && Uses(term, axis);
}

class Padder {
 public:
  /// `extents` has the new extent of each axis that grows.
  Padder(const Step& step, const PlainNest& nest, VarMap extents)
      : step_(step), nest_(nest), block_(*nest.block), extents_(std::move(extents)) {}

  /// The copies in, the padded nest and the copy out.
  Stmt Rewrite(const Producer& producer) {
    if (block_.init.defined()) SkipExtraTerms();
    std::vector<Stmt> stmts;
    for (const Buffer& input : producer.inputs) {
      for (const std::vector<Expr>& indices : IndicesOf(*nest_.block, input)) {
        if (Grows(indices)) stmts.push_back(PadInput(input, indices));
      }
    }
    const Stmt copy_out = Grows(producer.store->indices) ? PadOutput(producer) : Stmt();
    return MakeSequence({MakeSequence(stmts), PaddedNest(), copy_out});
  }

  const std::vector<Buffer>& copies() const { return copies_; }

 private:
  bool Grows(const std::vector<Expr>& indices) const {
    return !StructuralEqual(Substitute(indices, extents_), indices);
  }

  Expr OldExtent(const Var& var) const {
    return std::ranges::find_if(block_.iters, [&](auto& axis) { return axis.var.same_as(var); })
        ->extent;
  }

  void SkipExtraTerms() {
    const Reduction reduction = *MatchReduction(*nest_.block);
    std::vector<Expr> is_term;
    for (const IterVar& axis : block_.iters) {
      if (axis.kind != IterKind::kReduce || !extents_.contains(axis.var)) continue;
      if (reduction.op == BinaryOp::kAdd && VanishesAlong(reduction.term, axis.var)) continue;
      is_term.push_back(axis.var < axis.extent);
    }
    if (is_term.empty()) return;
    const Store& store = *reduction.store;
    const Expr term = IfThenElse(arith::Conjunction(is_term), reduction.term,
                                 te::IdentityOf(reduction.op, store.buffer->dtype));
    block_.body = Store{{},
                        store.buffer,
                        store.indices,
                        MakeBinary(reduction.op, store.buffer(store.indices), term)};
  }

  Buffer PaddedCopyOf(const Buffer& buffer, const std::vector<Expr>& indices) {
    std::vector<Expr> shape = buffer->shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (!Grows({indices[axis]})) continue;
      const Var var = Var::From(indices[axis]);
      if (!var.defined()) {
        step_.Refuse("the index ", indices[axis], " of ", buffer->name,
                     " is not one of the block's axes. Use reindex first.");
      }
      shape[axis] = extents_.at(var);
    }
    const BlockRef name = UnusedBlockName(MakeSequence(named_), buffer->name + "_pad");
    return copies_.emplace_back(name, buffer->dtype, shape);
  }

  Stmt InWholeNest(const Block& block) {
    arith::Box box;
    for (const IterVar& axis : block.iters) box.push_back({0, axis.extent});
    return named_.emplace_back(Nest(box, true).Around(block, {}, {}));
  }

  Stmt PadInput(const Buffer& input, const std::vector<Expr>& indices) {
    const Buffer padded = PaddedCopyOf(input, indices);
    Block copy = CopyBlock(padded->name, padded, padded);
    const std::vector<Expr> element = copy.body.As<Store>()->indices;
    std::vector<Expr> inside;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      if (!Grows({indices[axis]})) continue;
      const Expr end = Min(OldExtent(Var::From(indices[axis])), input->shape[axis]);
      inside.push_back(element[axis] < arith::Simplify(end));
    }
    copy.body =
        Store{{},
              padded,
              element,
              IfThenElse(arith::Conjunction(inside), input(element), IntConst(input->dtype, 0))};
    for (Stmt* part : {&block_.init, &block_.body}) {
      if (!part->defined()) continue;
      *part = RewriteExprs(*part, [&](const Expr& expr) {
        return expr.As<Load>() && StructuralEqual(expr, input(indices)) ? padded(indices) : expr;
      });
    }
    return InWholeNest(copy);
  }

  Stmt PadOutput(const Producer& producer) {
    const Buffer padded = PaddedCopyOf(producer.output(), producer.store->indices);
    Block copy = CopyBlock(padded->name, padded, producer.output());
    const std::vector<Expr> domain = producer.Domain();
    for (size_t axis = 0; axis < domain.size(); ++axis) copy.iters[axis].extent = domain[axis];
    block_ = *ReplaceBuffer(block_, producer.output(), padded).As<Block>();
    return InWholeNest(copy);
  }

  Stmt PaddedNest() {
    VarMap of_loops;
    for (IterVar& axis : block_.iters) {
      if (!extents_.contains(axis.var)) continue;
      if (AsInt(axis.value)) step_.Refuse("the axis ", axis.var, " has no loop to lengthen.");
      of_loops[Var::From(axis.value)] = axis.extent = extents_.at(axis.var);
    }
    Stmt nest = block_;
    for (auto old = nest_.loops.rbegin(); old != nest_.loops.rend(); ++old) {
      For loop = **old;
      if (of_loops.contains(loop.var)) loop.extent = of_loops.at(loop.var);
      loop.body = nest;
      nest = loop;
    }
    return nest;
  }

  const Step& step_;
  const PlainNest& nest_;
  Block block_;
  VarMap extents_;
  std::vector<Buffer> copies_;
  std::vector<Stmt> named_{nest_.path.front()};  ///< All blocks so far.
};

/// A condition on an axis that grows may be all that keeps an access inside its buffer.
void RequireInBounds(const Step& step, const Access& access, const VarMap& extents) {
  VarMap growing;
  for (const IterVar& axis : access.block->iters) {
    if (extents.contains(axis.var) && !AsInt(axis.value)) growing[Var::From(axis.value)] = 0;
  }
  auto grows = [&](const Expr& expr) { return !Substitute(expr, growing).same_as(expr); };
  std::vector<Expr> guards = access.guards;
  std::erase_if(guards, grows);
  arith::AccessAnalyzer analyzer(access);
  analyzer.AssumingAll(guards, [&] {
    for (size_t axis = 0; axis < access.indices.size(); ++axis) {
      const Expr index = CastTo(kIndexType, access.indices[axis]);
      if (grows(index) || analyzer.CanProve(0 <= index && index < access.buffer->shape[axis])) {
        continue;
      }
      step.Refuse("it cannot be shown that ", access, " stays in bounds.");
    }
  });
}

VarMap PaddedExtents(const Step& step, const Producer& producer,
                     const std::vector<int64_t>& multiples) {
  const Block& block = *producer.block;
  if (multiples.size() != block.iters.size()) {
    step.Refuse("the block has ", block.iters.size(), " axes, but padding is ", ListText(multiples),
                ".");
  }
  VarMap extents;
  for (size_t position = 0; position < multiples.size(); ++position) {
    const int64_t multiple = multiples[position];
    if (multiple < 1 || multiple > Var::kMaxSize)
      step.Refuse("the padding ", multiple, " is no size.");
    const IterVar& axis = block.iters[position];
    const Expr extent = CeilDiv(axis.extent, multiple) * multiple;
    if (arith::CanProveEqual(extent, axis.extent)) continue;
    if (axis.kind == IterKind::kSpatial && !Has<Expr>(producer.store->indices, axis.var)) {
      step.Refuse("the axis ", axis.var, " is no index of ", producer.first_write, ".");
    }
    extents[axis.var] = extent;
  }
  return extents;
}

}  // namespace

void PadEinsum(PrimFunc& func, const BlockRef& name, const std::vector<int64_t>& multiples) {
  Step step("pad_einsum", name);
  step.RequireBlockForm(func->body);
  const PlainNest nest = RequirePlainNest(step, func, name);
  const std::vector<Access> accesses = step.Accesses(func->body);
  const Producer producer = RequireProducer(step, accesses, *nest.block);
  const VarMap extents = PaddedExtents(step, producer, multiples);
  for (const Access& access : accesses) {
    if (access.block != nest.block) continue;
    for (const std::vector<Expr>& indices : IndicesOf(*nest.block, access.buffer)) {
      for (const Expr& index : indices)
        step.RequireFunctionOf(func, index, VarsOf(nest.block->iters));
    }
    if (access.is_opaque) step.Refuse(access, " is not a plain access.");
    RequireInBounds(step, access, extents);
  }

  Padder padder(step, nest, extents);
  Stmt body = Replace(nest.path, padder.Rewrite(producer));
  const std::vector<Access> after = step.Accesses(body);
  for (const Access& read : after) {
    if (!read.is_write && Has(producer.inputs, read.buffer) && IsAllocated(body, read.buffer)) {
      RequireWritten(step, after, read);
    }
  }
  for (const Buffer& copy : padder.copies()) body = PlaceAllocation(body, copy);
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
}

}  // namespace tvm::schedule
