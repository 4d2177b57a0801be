#include "schedule/copies.h"

#include <algorithm>

#include "schedule/allocation.h"
#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "schedule/nest.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

Stmt WithAllocations(const Step& step, Stmt body, const Buffer& buffer, const Buffer& cache) {
  if (IsAllocated(body, buffer)) body = PlaceAllocation(body, buffer);
  body = PlaceAllocation(body, cache);
  RequireFinalValues(step, step.Accesses(body), {buffer, cache});
  RequireIndependentLoops(step, body);
  return body;
}

}  // namespace

Stmt CopyIn(const Step& step, const Stmt& body, const Block& copy, const Buffer& buffer,
            const Buffer& cache) {
  std::vector<Access> accesses = step.Accesses(body);
  std::vector<Access> reads = arith::AccessesOf(accesses, cache);
  size_t depth = 0;
  for (const Access& access : arith::AccessesOf(accesses, buffer)) {
    if (access.is_write) depth = std::max(depth, arith::SharedDepth(access, reads[0]));
  }
  for (const Access& read : reads) depth = std::min(depth, arith::SharedDepth(read, reads[0]));
  std::vector<const For*> outer = reads[0].OuterLoops(depth).loops;

  Stmt nest = Nest(arith::TouchedBox(reads, depth), true).Around(copy, {}, outer);
  Stmt result = InsertBefore(body, outer, BlocksOf(reads), nest);
  if (IsAllocated(result, buffer)) {
    std::vector<Access> after = step.Accesses(result);
    for (const Access& read : ConsumerReads(after, buffer)) {
      if (read.block && read.block->name == copy.name) RequireWritten(step, after, read);
    }
  }
  return WithAllocations(step, result, buffer, cache);
}

Stmt CopyOut(const Step& step, const Stmt& body, const Block& copy, const Buffer& buffer,
             const Buffer& cache) {
  std::vector<Access> accesses = step.Accesses(body);
  const Access& write = *std::ranges::find_if(accesses, [&](const Access& access) {
    return access.is_write && access.buffer.same_as(cache);
  });
  size_t depth = 0;
  for (const Buffer& either : {buffer, cache}) {
    for (const Access& read : ConsumerReads(accesses, either)) {
      depth = std::max(depth, arith::SharedDepth(write, read));
    }
  }
  std::vector<const For*> outer = write.OuterLoops(depth).loops;
  std::optional<arith::Region> region = arith::WrittenRegion(write, depth);
  if (!region) step.Refuse("it cannot be shown which elements ", write, " writes.");

  Nest nest(region->box, true);
  Stmt stores = nest.Around(copy, region->ConditionsAt(nest.values()), outer);
  return WithAllocations(step, InsertAfter(body, outer, {write.block->name}, stores), buffer,
                         cache);
}

}  // namespace tvm::schedule
