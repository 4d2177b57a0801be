// cache_read("B", 0, "local") and cache_write("B", 0, "local")
//
//   for i in range(n):           for ax0 in range(n):
//       B[i] = A[i] + 1              A_local[ax0] = A[ax0]
//                                for i in range(n):
//                                    B_local[i] = A_local[i] + 1
//                                for ax0 in range(n):
//                                    B[ax0] = B_local[ax0]
//
// A cache has the shape of its buffer until lowering shrinks it to the part that is in use.

#include <algorithm>

#include "schedule/allocation.h"
#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "schedule/nest.h"
#include "tir/spelling.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

Buffer BufferAt(const Step& step, const std::vector<Buffer>& buffers, int64_t index,
                const char* verb) {
  if (index >= 0 && index < std::ssize(buffers)) return buffers[index];
  std::vector<std::string> names;
  for (const Buffer& buffer : buffers) names.push_back(buffer->name);
  step.Refuse("there is no buffer ", index, ": the block ", verb, " ", ListText(names), ".");
}

Buffer MakeCache(const Stmt& body, const Buffer& buffer, Scope scope) {
  std::string name = Text(buffer->name, "_", NameOf(scope));
  return Buffer(UnusedBlockName(body, name), buffer->dtype, buffer->shape, scope);
}

/// Those of `reads` that are in one of `consumers`.
std::vector<Access> ReadsIn(const Step& step, std::vector<Access> reads, const Buffer& buffer,
                            const std::vector<BlockRef>& consumers) {
  std::vector<BlockRef> readers = BlocksOf(reads);
  for (const BlockRef& consumer : consumers) {
    if (!std::count(readers.begin(), readers.end(), consumer)) {
      step.Refuse("block \"", consumer, "\" is not a consumer of ", buffer->name, ".");
    }
  }
  std::erase_if(reads, [&](const Access& read) {
    return !read.block || !std::count(consumers.begin(), consumers.end(), read.block->name);
  });
  return reads;
}

void Commit(const Step& step, PrimFunc& func, Stmt body, const Buffer& buffer,
            const Buffer& cache) {
  if (IsAllocated(body, buffer)) body = PlaceAllocation(body, buffer);
  body = PlaceAllocation(body, cache);
  RequireFinalValues(step, step.Accesses(body), {buffer, cache});
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
}

}  // namespace

BlockRef CacheRead(PrimFunc& func, const BlockRef& name, int64_t index, Scope scope,
                   const std::vector<BlockRef>& consumers) {
  Step step("cache_read", name);
  const Block& block = *step.Find(func->body, name).back().As<Block>();
  step.RequireBlockForm(func->body);
  std::vector<Access> accesses = step.Accesses(func->body);
  Buffer buffer = BufferAt(step, BuffersOf(accesses, block, false), index, "reads");
  RequireFinalValues(step, accesses, {buffer});
  std::vector<Access> reads = ConsumerReads(accesses, buffer);
  std::vector<BlockRef> readers = BlocksOf(reads);
  if (!std::count(readers.begin(), readers.end(), name)) {
    step.Refuse("the block also writes ", buffer->name, ".");
  }
  reads = ReadsIn(step, reads, buffer, consumers.empty() ? readers : consumers);

  // The copy goes as far out as the buffer's writers allow.
  size_t depth = 0;
  for (const Access& access : arith::AccessesOf(accesses, buffer)) {
    if (access.is_write) depth = std::max(depth, arith::SharedDepth(access, reads[0]));
  }
  for (const Access& read : reads) depth = std::min(depth, arith::SharedDepth(read, reads[0]));
  std::vector<const For*> outer = reads[0].OuterLoops(depth).loops;

  Buffer cache = MakeCache(func->body, buffer, scope);
  Stmt copy = Nest(arith::TouchedBox(reads, depth), true)
                  .Around(CopyBlock(cache->name, buffer, cache), {}, outer);
  Stmt body = Redirect(func->body, BlocksOf(reads), buffer, cache);
  body = InsertBefore(body, outer, BlocksOf(reads), copy);
  if (IsAllocated(body, buffer)) {
    std::vector<Access> after = step.Accesses(body);
    for (const Access& read : ReadsIn(step, ConsumerReads(after, buffer), buffer, {cache->name})) {
      RequireWritten(step, after, read);
    }
  }
  Commit(step, func, body, buffer, cache);
  return cache->name;
}

BlockRef CacheWrite(PrimFunc& func, const BlockRef& name, int64_t index, Scope scope,
                    const std::vector<BlockRef>& consumers) {
  Step step("cache_write", name);
  const Block& block = *step.Find(func->body, name).back().As<Block>();
  step.RequireBlockForm(func->body);
  std::vector<Access> accesses = step.Accesses(func->body);
  Buffer buffer = BufferAt(step, BuffersOf(accesses, block, true), index, "writes");
  Producer producer = RequireProducer(step, accesses, block);
  RequireFinalValues(step, accesses, {buffer});
  std::vector<Access> reads = ConsumerReads(accesses, buffer);
  for (const Access& read : ReadsIn(step, reads, buffer, consumers)) {
    RequireWritten(step, accesses, read);
  }

  // The copy goes as far out as the buffer's readers allow.
  size_t depth = 0;
  for (const Access& read : reads) {
    depth = std::max(depth, arith::SharedDepth(producer.first_write, read));
  }
  std::vector<const For*> outer = producer.first_write.OuterLoops(depth).loops;
  std::optional<arith::Region> region = arith::WrittenRegion(producer.first_write, depth);
  if (!region) {
    step.Refuse("it cannot be shown which elements ", producer.first_write, " writes.");
  }

  Buffer cache = MakeCache(func->body, buffer, scope);
  Nest nest(region->box, true);
  Stmt copy = nest.Around(CopyBlock(cache->name, cache, buffer),
                          region->ConditionsAt(nest.values()), outer);
  std::vector<BlockRef> users = consumers;
  users.push_back(name);
  Stmt body = InsertAfter(Redirect(func->body, users, buffer, cache), outer, {name}, copy);
  Commit(step, func, body, buffer, cache);
  return cache->name;
}

}  // namespace tvm::schedule
