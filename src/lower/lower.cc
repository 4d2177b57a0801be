#include "lower/lower.h"

#include <atomic>

#include "arith/simplify_stmt.h"
#include "lower/chunk_parallel_loops.h"
#include "lower/compact_buffers.h"
#include "lower/expand_math.h"
#include "lower/flatten_indices.h"
#include "lower/hoist_inits.h"
#include "lower/inline_lane_values.h"
#include "lower/legalize_integers.h"
#include "lower/name_shared_values.h"
#include "lower/partition_loops.h"
#include "lower/promote_halves.h"
#include "lower/remove_blocks.h"
#include "lower/start_loops_at_zero.h"
#include "lower/unroll_loops.h"
#include "lower/vectorize_loops.h"
#include "lower/version_vector_loops.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "tir/verifier.h"

namespace tvm::lower {
namespace {

using tir::PrimFunc;

PrimFunc Simplify(const PrimFunc& func) { return func.WithBody(arith::Simplify(func->body)); }

struct Pass {
  const char* name;
  PrimFunc (*run)(const PrimFunc&);
};

constexpr Pass kPasses[] = {
    {"CompactBuffers", CompactBuffers},
    {"HoistInits", HoistInits},
    {"RemoveBlocks", RemoveBlocks},
    {"FlattenIndices", FlattenIndices},
    {"StartLoopsAtZero", StartLoopsAtZero},
    {"InlineLaneValues", InlineLaneValues},
    {"Simplify", Simplify},
    {"PartitionLoops", PartitionLoops},
    // Unrolling first lets each copy's guards and alignment be decided before they become vectors.
    {"UnrollLoops", UnrollLoops},
    {"Simplify", Simplify},
    {"VersionVectorLoops", VersionVectorLoops},
    {"VectorizeLoops", VectorizeLoops},
    {"StartLoopsAtZero", StartLoopsAtZero},
    {"ChunkParallelLoops", ChunkParallelLoops},
    {"LegalizeIntegers", LegalizeIntegers},
    {"PromoteHalves", PromoteHalves},
    {"ExpandMath", ExpandMath},
    {"NameSharedValues", NameSharedValues},
};

std::atomic<bool> verifies = false;

void VerifyResult(const Pass& pass, const PrimFunc& func) {
  try {
    tir::Verify(func);
  } catch (const Error& error) {
    throw Error(error.kind(), Text(error.what(), "\nafter the pass ", pass.name));
  }
}

}  // namespace

PrimFunc Lower(const PrimFunc& func, const target::Target&) {
  if (verifies) tir::Verify(func);
  PrimFunc lowered = func;
  for (const Pass& pass : kPasses) {
    CheckInterrupt();
    lowered = pass.run(lowered);
    if (verifies) VerifyResult(pass, lowered);
  }
  if (verifies) tir::VerifyFlat(lowered);
  return lowered;
}

void VerifyAfterEachPass(bool enabled) { verifies = enabled; }

}  // namespace tvm::lower
