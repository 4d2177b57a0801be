// compute_inline("B") or reverse_compute_inline("C")
//
//   for i in range(n):           for i in range(n):
//       B[i] = A[i] * 2              C[i] = A[i] * 2 + 1
//   for i in range(n):
//       C[i] = B[i] + 1

#include <algorithm>

#include "arith/analyzer.h"
#include "schedule/allocation.h"
#include "schedule/block_axes.h"
#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

Producer RequireElementwise(const Step& step, const std::vector<Access>& accesses,
                            const Block& block) {
  Producer producer = RequireProducer(step, accesses, block);
  if (block.init.defined()) step.Refuse(producer.first_write, " is a reduction.");
  return producer;
}

/// The reads of a buffer that is about to go.
std::vector<Access> RequireRemovable(const Step& step, const Stmt& body,
                                     const std::vector<Access>& accesses, const Buffer& buffer) {
  if (!IsAllocated(body, buffer)) step.Refuse(buffer->name, " is an output of the function.");
  std::vector<Access> reads = ConsumerReads(accesses, buffer);
  for (const Access& read : reads) {
    if (read.is_opaque) step.Refuse(read, " is not a plain load.");
  }
  return reads;
}

/// Replaces each load of the producer's output with the value that it would have stored there.
Stmt InlineLoads(const Stmt& stmt, const Producer& producer) {
  return RewriteExprs(stmt, [&](const Expr& expr) {
    const auto* load = expr.As<Load>();
    if (!load || !load->buffer.same_as(producer.output())) return expr;
    VarMap values;
    for (const IterVar& iter : producer.block->iters) values[iter.var] = 0;
    for (size_t dimension = 0; dimension < load->indices.size(); ++dimension) {
      if (auto iter = producer.iter_of_dimension[dimension]) {
        values[producer.block->iters[*iter].var] = load->indices[dimension];
      }
    }
    return Substitute(RenewBindings(producer.store->value), values);
  });
}

void Commit(const Step& step, PrimFunc& func, Stmt body, const Buffer& removed,
            std::vector<Buffer> buffers) {
  body = WithoutAllocation(body, removed);
  std::erase_if(buffers, [&](const Buffer& buffer) { return buffer.same_as(removed); });
  RequireFinalValues(step, step.Accesses(body), buffers);
  for (const Buffer& buffer : buffers) {
    if (IsAllocated(func->body, buffer)) body = PlaceAllocation(body, buffer);
  }
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
}

/// The consumer's axes in terms of the producer's, given that it reads one element for each.
VarMap MatchAxes(const Step& step, const Producer& consumer, const Producer& producer,
                 const Access& read) {
  const std::vector<IterVar>& iters = consumer.block->iters;
  const std::vector<Expr> domain = producer.Domain();
  VarMap axes;
  VisitExprs(consumer.block->body, [&](const Expr& expr) {
    const auto* load = expr.As<Load>();
    if (!load || !load->buffer.same_as(producer.output())) return;
    VarMap matched;
    bool is_once = true;
    for (size_t dimension = 0; dimension < load->indices.size(); ++dimension) {
      // Whatever the index, there is only one element to read.
      if (IsInt(load->buffer->shape[dimension], 1) && IsInt(domain[dimension], 1)) continue;
      const IterVar& source = producer.block->iters[*producer.iter_of_dimension[dimension]];
      auto iter = std::ranges::find_if(
          iters, [&](const IterVar& axis) { return axis.var.same_as(load->indices[dimension]); });
      is_once &= iter != iters.end() && arith::CanProve(iter->extent <= source.extent) &&
                 matched.emplace(iter->var, source.var).second;
    }
    for (const IterVar& iter : iters) {
      if (IsInt(iter.extent, 1)) matched.emplace(iter.var, 0);
      is_once &= matched.contains(iter.var) &&
                 StructuralEqual(axes.emplace(iter.var, matched.at(iter.var)).first->second,
                                 matched.at(iter.var));
    }
    if (!is_once) {
      step.Refuse("block \"", consumer.block->name, "\" does not read each element of ",
                  read.buffer->name, " once, at its own axes: it reads ", expr, ".");
    }
  });
  return axes;
}

/// The producer, where it runs only for the elements that the consumer reads.
Block Clipped(Block producer, const Block& consumer, const VarMap& axes) {
  for (const IterVar& iter : consumer.iters) {
    for (IterVar& source : producer.iters) {
      if (!axes.at(iter.var).same_as(source.var)) continue;
      if (arith::CanProveEqual(iter.extent, source.extent)) continue;
      source.extent = iter.extent;
      producer.predicate = arith::Conjunction({producer.predicate, source.value < iter.extent});
    }
  }
  return producer;
}

}  // namespace

void ComputeInline(PrimFunc& func, const BlockRef& name) {
  Step step("compute_inline", name);
  step.RequireBlockForm(func->body);
  Path path = step.Find(WithAxesOfStore(step, func->body, name), name);
  std::vector<Access> accesses = step.Accesses(path.front());
  Producer producer = RequireElementwise(step, accesses, *path.back().As<Block>());
  RequireFinalValues(step, accesses, producer.Buffers());
  RequireRemovable(step, func->body, accesses, producer.output());
  Commit(step, func, InlineLoads(Replace(path, {}), producer), producer.output(), producer.inputs);
}

void ReverseComputeInline(PrimFunc& func, const BlockRef& name) {
  Step step("reverse_compute_inline", name);
  Path path = step.Find(func->body, name);
  step.RequireBlockForm(func->body);
  std::vector<Access> accesses = step.Accesses(func->body);
  Producer consumer = RequireElementwise(step, accesses, *path.back().As<Block>());
  RequireFinalValues(step, accesses, consumer.Buffers());
  auto write = std::find_if(accesses.rbegin(), accesses.rend(), [&](const Access& access) {
    return access.is_write &&
           std::any_of(consumer.inputs.begin(), consumer.inputs.end(),
                       [&](const Buffer& input) { return input.same_as(access.buffer); });
  });
  if (write == accesses.rend()) step.Refuse("no block writes anything that this one reads.");
  Producer producer = RequireElementwise(step, accesses, *write->block);
  std::vector<Access> reads = RequireRemovable(step, func->body, accesses, producer.output());
  for (const Access& read : reads) {
    if (read.block != consumer.block) step.Refuse(read, " needs it too.");
  }
  RequireWholeDomain(step, producer);
  RequireWholeDomain(step, consumer);

  VarMap axes = MatchAxes(step, consumer, producer, reads[0]);
  Block merged = Clipped(*producer.block, *consumer.block, axes);
  merged.body = InlineLoads(Substitute(consumer.block->body, axes), producer);
  Stmt body = Replace(path, {});
  body = Replace(step.Find(body, merged.name), merged);
  std::vector<Buffer> buffers = consumer.Buffers();
  buffers.insert(buffers.end(), producer.inputs.begin(), producer.inputs.end());
  RequireFinalValues(step, accesses, producer.inputs);
  Commit(step, func, body, producer.output(), buffers);
}

}  // namespace tvm::schedule
