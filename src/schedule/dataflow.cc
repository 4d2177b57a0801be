#include "schedule/dataflow.h"

#include <algorithm>
#include <variant>

#include "arith/inverse.h"
#include "arith/region.h"
#include "schedule/reduction.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

/// Why something does not hold, or nothing if it does.
using Objection = std::optional<std::string>;

std::vector<Access> WritesOf(const std::vector<Access>& accesses, const Buffer& buffer) {
  std::vector<Access> writes = arith::AccessesOf(accesses, buffer);
  std::erase_if(writes, [](const Access& access) { return !access.is_write; });
  return writes;
}

std::optional<std::vector<std::optional<size_t>>> IterOfEachDimension(const Block& block,
                                                                      const Store& store) {
  std::vector<std::optional<size_t>> result;
  for (const Expr& index : store.indices) {
    if (IsInt(index, 0) && IsInt(store.buffer->shape[result.size()], 1)) {
      result.emplace_back();
      continue;
    }
    auto iter = std::find_if(block.iters.begin(), block.iters.end(), [&](const IterVar& iter) {
      return iter.kind == IterKind::kSpatial && iter.var.same_as(index);
    });
    size_t position = iter - block.iters.begin();
    if (iter == block.iters.end() || std::count(result.begin(), result.end(), position)) {
      return std::nullopt;
    }
    result.push_back(position);
  }
  for (size_t position = 0; position < block.iters.size(); ++position) {
    if (block.iters[position].kind == IterKind::kSpatial &&
        !IsInt(block.iters[position].extent, 1) &&
        !std::count(result.begin(), result.end(), position)) {
      return std::nullopt;
    }
  }
  return result;
}

std::variant<Producer, std::string> MatchProducer(const std::vector<Access>& accesses,
                                                  const Block& block) {
  const auto* store = block.body.As<Store>();
  if (!store || store->mask.defined()) {
    return Text("the body of block \"", block.name, "\" is not one store");
  }
  std::vector<Access> writes = WritesOf(accesses, store->buffer);
  for (const Access& write : writes) {
    if (write.block != &block) {
      return Text("block \"", block.name, "\" is not the only writer of ", write);
    }
  }
  auto iters = IterOfEachDimension(block, *store);
  if (!iters) return Text("the indices of ", writes[0], " are not its spatial axes");
  std::vector<Buffer> inputs = BuffersOf(accesses, block, false);
  bool reduces = std::any_of(block.iters.begin(), block.iters.end(),
                             [](const IterVar& iter) { return iter.kind == IterKind::kReduce; });
  bool updates = std::any_of(inputs.begin(), inputs.end(),
                             [&](const Buffer& input) { return input.same_as(store->buffer); });
  if ((reduces || updates || block.init.defined()) &&
      !(block.init.defined() && MatchReduction(block))) {
    return Text(writes[0], " depends on its earlier value, but is no reduction with an init");
  }
  Block detached = block;
  detached.predicate = BoolConst(true);
  for (IterVar& iter : detached.iters) iter.value = 0;
  for (const Var& var : FreeVars(Stmt(detached))) {
    if (std::any_of(writes[0].loops.begin(), writes[0].loops.end(),
                    [&](const For* loop) { return loop->var.same_as(var); })) {
      return Text("block \"", block.name, "\" uses the loop ", var, " and not an axis of its own");
    }
  }
  return Producer{&block, store, writes[0], *iters, inputs};
}

Objection WhyNotFinal(const std::vector<Access>& accesses, const Access& read);

/// Whether all that `read` loads is written in its own iteration of the shared loops, and no other.
bool IsWrittenOnce(const std::vector<Access>& writes, const Access& read, size_t depth) {
  return std::any_of(writes.begin(), writes.end(), [&](const Access& nearest) {
    if (arith::SharedDepth(nearest, read) != depth) return false;
    auto agrees = [&](const Access& write) {
      std::vector<bool> pinned = arith::PinnedLoops(nearest, write, 0);
      pinned.resize(arith::SharedDepth(write, read));
      return std::count(pinned.begin(), pinned.end(), false) == 0;
    };
    return std::all_of(writes.begin(), writes.end(), agrees) && arith::Covers(nearest, read, depth);
  });
}

/// Whether each iteration of the shared loops computes what `read` loads afresh, to the same value.
bool IsRecomputed(const std::vector<Access>& accesses, const Access& write, const Access& read,
                  size_t depth) {
  if (!write.block || arith::ReductionDepth(write) < depth) return false;
  auto match = MatchProducer(accesses, *write.block);
  const auto* producer = std::get_if<Producer>(&match);
  if (!producer || !arith::Covers(producer->first_write, read, depth)) return false;
  return std::none_of(accesses.begin(), accesses.end(), [&](const Access& input) {
    return input.block == write.block && !input.buffer.same_as(write.buffer) &&
           WhyNotFinal(accesses, input);
  });
}

Objection WhyNotFinal(const std::vector<Access>& accesses, const Access& read) {
  std::vector<Access> writes = WritesOf(accesses, read.buffer);
  size_t depth = 0;
  for (const Access& write : writes) {
    if (write.position > read.position) return Text(read, " is read before ", write, " is written");
    depth = std::max(depth, arith::SharedDepth(write, read));
  }
  if (depth == 0 || read.IsDead() || IsWrittenOnce(writes, read, depth) ||
      IsRecomputed(accesses, writes[0], read, depth)) {
    return std::nullopt;
  }
  return Text("in one iteration of ", read.loops[depth - 1]->var->name, ", ", read,
              " may read an element that ", writes.back(), " has not finished");
}

}  // namespace

std::vector<Buffer> Producer::Buffers() const {
  std::vector<Buffer> buffers = inputs;
  buffers.push_back(output());
  return buffers;
}

std::vector<Expr> Producer::Domain() const {
  std::vector<Expr> extents;
  for (std::optional<size_t> iter : iter_of_dimension) {
    extents.push_back(iter ? block->iters[*iter].extent : 1);
  }
  return extents;
}

bool IsProducer(const std::vector<Access>& accesses, const Block& block) {
  return std::holds_alternative<Producer>(MatchProducer(accesses, block));
}

Producer RequireProducer(const Step& step, const std::vector<Access>& accesses,
                         const Block& block) {
  auto match = MatchProducer(accesses, block);
  if (const auto* objection = std::get_if<std::string>(&match)) step.Refuse(*objection, ".");
  return std::get<Producer>(match);
}

std::vector<Buffer> BuffersOf(const std::vector<Access>& accesses, const Block& block,
                              bool written) {
  std::vector<Buffer> buffers;
  ir::IdentitySet<Buffer> seen;
  for (const Access& access : accesses) {
    if (access.block != &block) continue;
    if (access.is_write == written && seen.insert(access.buffer).second) {
      buffers.push_back(access.buffer);
    }
    if (access.is_write && access.in_init) seen.insert(access.buffer);
  }
  return buffers;
}

Buffer BufferAt(const Step& step, const std::vector<Access>& accesses, const Block& block,
                BufferRef ref) {
  std::vector<Buffer> buffers = BuffersOf(accesses, block, ref.is_written);
  if (ref.index >= 0 && ref.index < std::ssize(buffers)) return buffers[ref.index];
  std::vector<std::string> names;
  for (const Buffer& buffer : buffers) names.push_back(buffer->name);
  step.Refuse("there is no buffer ", ref.index, ": the block ",
              ref.is_written ? "writes " : "reads ", ListText(names), ".");
}

std::vector<Access> ConsumerReads(const std::vector<Access>& accesses, const Buffer& buffer) {
  std::vector<Access> writes = WritesOf(accesses, buffer);
  std::vector<Access> reads = arith::AccessesOf(accesses, buffer);
  std::erase_if(reads, [&](const Access& read) {
    return read.is_write || std::any_of(writes.begin(), writes.end(), [&](const Access& write) {
             return write.block && write.block == read.block;
           });
  });
  return reads;
}

void RequireFinalValues(const Step& step, const std::vector<Access>& accesses,
                        const std::vector<Buffer>& buffers) {
  for (const Buffer& buffer : buffers) {
    for (const Access& read : ConsumerReads(accesses, buffer)) {
      if (Objection objection = WhyNotFinal(accesses, read)) step.Refuse(*objection, ".");
    }
  }
}

void RequireWritten(const Step& step, const std::vector<Access>& accesses, const Access& read) {
  for (const Access& write : WritesOf(accesses, read.buffer)) {
    if (write.position < read.position &&
        arith::Covers(write, read, arith::SharedDepth(write, read))) {
      return;
    }
  }
  if (!read.IsDead()) step.Refuse(read, " may read an element that nothing has written.");
}

void RequireWholeDomain(const Step& step, const Producer& producer) {
  if (!arith::Fills(producer.first_write, producer.Domain())) {
    step.Refuse("it cannot be shown that ", producer.first_write, " is written for all of ",
                ListText(producer.Domain()), ".");
  }
}

}  // namespace tvm::schedule
