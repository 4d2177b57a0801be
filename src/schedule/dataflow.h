#pragma once

#include <optional>
#include <vector>

#include "schedule/step.h"

// When a block may be moved, cached or inlined. A block that defines a buffer, from inputs that no
// longer change, gives the same values wherever and however often it runs. So such a step checks
// that every read of the buffers involved sees their final values, before the step and after it.

namespace tvm::schedule {

/// A block that is the only writer of a buffer, and stores to it at its own spatial axes. It reads
/// that buffer only as a reduction that has an init.
struct Producer {
  const tir::Block* block;
  const tir::Store* store;
  /// The first store to each element: the init's, if there is one.
  arith::Access first_write;
  /// Nothing for the index 0 in a dimension of 1. An axis of extent 1 need have no dimension.
  std::vector<std::optional<size_t>> iter_of_dimension;
  std::vector<tir::Buffer> inputs;  ///< In order of first use.

  const tir::Buffer& output() const { return store->buffer; }
  /// The inputs, and then the output.
  std::vector<tir::Buffer> Buffers() const;
  /// The extent of the axis of each dimension.
  std::vector<tir::Expr> Domain() const;
};

bool IsProducer(const std::vector<arith::Access>& accesses, const tir::Block& block);
Producer RequireProducer(const Step& step, const std::vector<arith::Access>& accesses,
                         const tir::Block& block);

/// The buffers that a block reads, or writes, in order of first use. A reduction with an init does
/// not count as reading its result.
std::vector<tir::Buffer> BuffersOf(const std::vector<arith::Access>& accesses,
                                   const tir::Block& block, bool written);

tir::Buffer BufferAt(const Step& step, const std::vector<arith::Access>& accesses,
                     const tir::Block& block, BufferRef ref);

/// The loads of `buffer` outside the blocks that write it.
std::vector<arith::Access> ConsumerReads(const std::vector<arith::Access>& accesses,
                                         const tir::Buffer& buffer);

/// Refuses unless each of the `ConsumerReads` of each buffer sees the element's last value.
void RequireFinalValues(const Step& step, const std::vector<arith::Access>& accesses,
                        const std::vector<tir::Buffer>& buffers);

/// Refuses unless one store before `read` writes all that it loads.
void RequireWritten(const Step& step, const std::vector<arith::Access>& accesses,
                    const arith::Access& read);

/// Refuses unless the producer runs for every value of its spatial axes.
void RequireWholeDomain(const Step& step, const Producer& producer);

}  // namespace tvm::schedule
