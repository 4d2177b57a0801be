#include "lower/lower.h"

#include "lower/align_storage.h"
#include "lower/chunk_parallel_loops.h"
#include "lower/compact_buffers.h"
#include "lower/expand_math.h"
#include "lower/flatten_indices.h"
#include "lower/hoist_inits.h"
#include "lower/inline_lane_values.h"
#include "lower/legalize_integers.h"
#include "lower/name_shared_values.h"
#include "lower/partition_loops.h"
#include "lower/pass.h"
#include "lower/promote_halves.h"
#include "lower/remove_blocks.h"
#include "lower/start_loops_at_zero.h"
#include "lower/unroll_loops.h"
#include "lower/vectorize_loops.h"
#include "lower/version_vector_loops.h"
#include "support/error.h"
#include "tir/spelling.h"
#include "tir/traverse.h"
#include "tir/verifier.h"

namespace tvm::lower {
namespace {

using tir::PrimFunc;

struct Pass {
  const char* name;
  PrimFunc (*run)(const PrimFunc&);
};

constexpr Pass kPasses[] = {
    {"RemoveOuterBlocks", RemoveOuterBlocks},
    {"CompactBuffers", CompactBuffers},
    {"AlignStorage", AlignStorage},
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

void RefuseGpuCode(const tir::Stmt& stmt) {
  constexpr auto kRemedy = ", which needs a GPU target such as \"cuda\"";
  if (const auto* loop = stmt.As<tir::For>(); loop && IsGpuLoop(loop->kind)) {
    throw InvalidInput("the loop ", loop->var, " is bound to a GPU's blocks or threads", kRemedy);
  }
  if (const auto* allocate = stmt.As<tir::Allocate>();
      allocate && allocate->buffer->scope >= tir::Scope::kShared) {
    throw InvalidInput("the buffer ", allocate->buffer->name, " is shared by a GPU block", kRemedy);
  }
  if (const auto* instruction = stmt.As<tir::Instruction>();
      instruction && instruction->op != tir::InstructionOp::kLaunch) {
    throw InvalidInput("the function has the instruction ", NameOf(instruction->op), kRemedy);
  }
  if (stmt.As<tir::Tile>()) throw InvalidInput("the function has a tile statement", kRemedy);
}

}  // namespace

PrimFunc Lower(const PrimFunc& func, const target::Target&) {
  if (VerifiesEachPass()) tir::Verify(func);
  tir::VisitStmts(func->body, RefuseGpuCode);
  PrimFunc lowered = func;
  for (const auto& [name, run] : kPasses) lowered = Finished(name, run(lowered));
  if (VerifiesEachPass()) tir::VerifyFlat(lowered);
  return lowered;
}

}  // namespace tvm::lower
