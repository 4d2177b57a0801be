#include "lower/gpu/lower_gpu.h"

#include "lower/align_storage.h"
#include "lower/flatten_indices.h"
#include "lower/gpu/assign_storage.h"
#include "lower/gpu/find_grid.h"
#include "lower/gpu/hoist_collectives.h"
#include "lower/gpu/kernel_versions.h"
#include "lower/gpu/lower_tiles.h"
#include "lower/gpu/place_allocations.h"
#include "lower/gpu/place_barriers.h"
#include "lower/gpu/record_failures.h"
#include "lower/gpu/scalarize_vectors.h"
#include "lower/gpu/settle_lane_guards.h"
#include "lower/gpu/size_allocations.h"
#include "lower/gpu/split_host.h"
#include "lower/gpu/vectorize_copies.h"
#include "lower/gpu/verify_kernel.h"
#include "lower/hoist_inits.h"
#include "lower/inline_lane_values.h"
#include "lower/lower.h"
#include "lower/pass.h"
#include "lower/promote_halves.h"
#include "lower/remove_blocks.h"
#include "lower/start_loops_at_zero.h"
#include "lower/unroll_loops.h"
#include "lower/version_vector_loops.h"
#include "support/error.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

void RefuseWhatGpusLack(const PrimFunc& func) {
  VisitExprs(func->body, [](const Expr& expr) {
    const auto* load = expr.As<Load>();
    if (expr.dtype().lanes() > 1 || (load && load->mask.defined())) {
      throw Unsupported("GPU code cannot have the vector ", expr, " outside a store or a let.");
    }
  });
  VisitStmts(func->body, [](const Stmt& stmt) {
    if (const auto* view = stmt.As<View>()) {
      throw Unsupported("GPU code cannot declare ", view->buffer->name, " at an address.");
    }
  });
}

/// The passes that do not depend on how large symbolic sizes are.
Grid LowerKernel(PrimFunc kernel, const target::GpuFacts& gpu, FailureReport& report) {
  const auto run = [&](const char* name, const auto& pass) {
    kernel = Finished(name, pass(kernel));
  };
  run("MapThreadsAndStorage", [&](const PrimFunc& func) {
    return func.WithBody(MapThreadsAndStorage(FindGrid(func->body, gpu.limits), gpu).Nest());
  });
  run("AlignStorage", AlignStorage);
  run("HoistInits", HoistInits);
  run("RemoveBlocks", RemoveBlocks);
  run("PlaceBarriers", PlaceBarriers);
  run("RecordFailures", [&](const PrimFunc& func) { return RecordFailures(func, report); });
  run("FlattenIndices", FlattenIndices);
  run("SizeAllocations", SizeAllocations);
  run("StartLoopsAtZero", StartLoopsAtZero);
  run("InlineLaneValues", InlineLaneValues);
  run("Simplify", Simplify);
  // Before unrolling, while a guard's copies can still be one branch.
  run("HoistCollectives", HoistCollectives);
  run("UnrollLoops", UnrollLoops);
  run("SettleLaneGuards", SettleLaneGuards);
  run("Simplify", Simplify);
  run("VersionVectorLoops", VersionVectorLoops);
  run("VectorizeCopies", VectorizeCopies);
  run("UnrollLoops", UnrollLoops);
  run("Simplify", Simplify);
  run("PromoteHalves", PromoteHalves);
  return Grid::Of(kernel->body);
}

}  // namespace

GpuProgram LowerForGpu(const std::string& name, const PrimFunc& func,
                       const target::Target& target) {
  const target::GpuFacts& gpu = *target.gpu;
  PrimFunc whole = ScalarizeVectors(Finished("that made the function", func));
  RefuseWhatGpusLack(whole);
  whole = Finished("LowerTiles", LowerTiles(Finished("ScalarizeVectors", whole), gpu));
  whole = Finished("RemoveOuterBlocks", RemoveOuterBlocks(whole));
  whole = Finished("PlaceAllocations", PlaceAllocations(whole));

  GpuProgram program;
  whole = SplitHost(whole, [&](const PrimFunc& kernel) {
    FailureReport report;
    const Grid grid =
        LowerKernel(PrimFuncNode{kernel->params, kernel->body, func->attrs}, gpu, report);
    return LaunchVersions(grid, report, gpu.limits, program.kernels);
  });
  program.host = Lower(whole, target);

  const auto no_alias = func->attrs.find(kNoAlias);
  for (size_t i = 0; i < program.kernels.size(); ++i) {
    DeviceKernel& kernel = program.kernels[i];
    kernel.name = Text(name, "_kernel", i);
    kernel.unaliased =
        no_alias != func->attrs.end() && no_alias->second == FunctionAttribute(int64_t{1});
    if (VerifiesEachPass()) VerifyKernel(kernel);
  }
  return program;
}

}  // namespace tvm::lower
