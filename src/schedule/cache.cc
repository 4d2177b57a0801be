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

#include "schedule/copies.h"
#include "schedule/dataflow.h"
#include "schedule/nest.h"
#include "tir/spelling.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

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

}  // namespace

BlockRef CacheRead(PrimFunc& func, const BlockRef& name, int64_t index, Scope scope,
                   const std::vector<BlockRef>& consumers) {
  Step step("cache_read", name);
  const Block& block = *step.Find(func->body, name).back().As<Block>();
  step.RequireBlockForm(func->body);
  std::vector<Access> accesses = step.Accesses(func->body);
  Buffer buffer = BufferAt(step, accesses, block, {index, false});
  RequireFinalValues(step, accesses, {buffer});
  std::vector<Access> reads = ConsumerReads(accesses, buffer);
  std::vector<BlockRef> readers = BlocksOf(reads);
  if (!std::count(readers.begin(), readers.end(), name)) {
    step.Refuse("the block also writes ", buffer->name, ".");
  }
  reads = ReadsIn(step, reads, buffer, consumers.empty() ? readers : consumers);

  Buffer cache = MakeCache(func->body, buffer, scope);
  Stmt body = Redirect(func->body, BlocksOf(reads), buffer, cache);
  func = func.WithBody(CopyIn(step, body, CopyBlock(cache->name, buffer, cache), buffer, cache));
  return cache->name;
}

BlockRef CacheWrite(PrimFunc& func, const BlockRef& name, int64_t index, Scope scope,
                    const std::vector<BlockRef>& consumers) {
  Step step("cache_write", name);
  const Block& block = *step.Find(func->body, name).back().As<Block>();
  step.RequireBlockForm(func->body);
  std::vector<Access> accesses = step.Accesses(func->body);
  Buffer buffer = BufferAt(step, accesses, block, {index, true});
  RequireProducer(step, accesses, block);
  RequireFinalValues(step, accesses, {buffer});
  std::vector<Access> reads = ConsumerReads(accesses, buffer);
  for (const Access& read : ReadsIn(step, reads, buffer, consumers)) {
    RequireWritten(step, accesses, read);
  }

  Buffer cache = MakeCache(func->body, buffer, scope);
  std::vector<BlockRef> users = consumers;
  users.push_back(name);
  Stmt body = Redirect(func->body, users, buffer, cache);
  func = func.WithBody(CopyOut(step, body, CopyBlock(cache->name, cache, buffer), buffer, cache));
  return cache->name;
}

}  // namespace tvm::schedule
