#pragma once

#include <optional>
#include <vector>

#include "te/definition.h"

// The inverse of `CreatePrimFunc`: finds what plain loops compute, where that is all that they do.

namespace tvm::te {

/// With a value other than 0, says that a function's loops are to be compiled as they stand.
inline constexpr auto kIsScheduled = "tir.is_scheduled";
/// Also knows the attribute's later name.
bool IsMarkedScheduled(const tir::PrimFunc& func);

/// The stages of serial loops over the axes of one block, which sets every element of one buffer.
/// The last stage gives that buffer, and any other a new one. A stage may read the buffer, but only
/// at its own element, and then means what was there before the loops.
std::optional<std::vector<Stage>> ReadNest(const tir::Stmt& nest);

/// The definition of a function that is not marked as scheduled, and holds only such nests, each
/// writing a buffer that none has touched yet, and `ChecksOf`. The outputs are the parameters that
/// it writes, and the inputs are its other buffers.
std::optional<Definition> PlainDefinition(const tir::PrimFunc& func);
/// The same, but throws Unsupported for any other function.
Definition ReadDefinition(const tir::PrimFunc& func);
/// The assertions on sizes and scalars that stand outside all loops.
std::vector<tir::Assert> ChecksOf(const tir::PrimFunc& func);

/// The buffers that `stmt` loads, stores or takes an address in, in order of first use.
std::vector<tir::Buffer> TouchedBuffers(const tir::Stmt& stmt);
/// The buffers that the stage reads, likewise.
std::vector<tir::Buffer> BuffersReadBy(const Stage& stage);

/// Whether the block only groups and names its statements.
bool IsGrouping(const tir::Block& block);

}  // namespace tvm::te
