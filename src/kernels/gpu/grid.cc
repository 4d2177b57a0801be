#include "kernels/gpu/grid.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "arith/analyzer.h"
#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;

namespace {

/// Several blocks of this size fit on any multiprocessor, so one's barriers leave it busy.
constexpr int64_t kMostThreads = 256;
/// A smaller block would leave lanes of the widest subgroup idle.
constexpr int64_t kFewestThreads = 64;

void BoundLoop(tir::Builder& code, tir::ForKind kind, const std::string& name, const Expr& extent,
               const tir::Builder::LoopBody& body) {
  if (!tir::IsInt(extent, 1)) return code.Loop(kind, name, extent, body);
  // The builder would leave out this loop, and with it the launch.
  tir::Builder outer = std::exchange(code, {});
  body(0);
  outer.Append(tir::For{{}, tir::Var(name), 0, extent, kind, code.Finish()});
  code = std::move(outer);
}

}  // namespace

int64_t ThreadsPerBlock(const target::GpuFacts& gpu) {
  int64_t most = std::min({kMostThreads, gpu.limits.threads_per_block, gpu.limits.threads[0]});
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most)));
}

void ForEachBlock(tir::Builder& code, const Expr& count, const tir::Builder::LoopBody& body) {
  BoundLoop(code, tir::ForKind::kBlockX, "block", arith::Simplify(count), body);
}

void ForEachThread(tir::Builder& code, int64_t threads, const tir::Builder::LoopBody& body) {
  BoundLoop(code, tir::ForKind::kThreadX, "thread", threads, body);
}

void ForEachItem(tir::Builder& code, const Expr& count, const target::GpuFacts& gpu,
                 const tir::Builder::LoopBody& body) {
  // Few items go in small blocks, so that every multiprocessor gets some.
  int64_t threads = ThreadsPerBlock(gpu);
  while (tir::AsInt(count) && threads > kFewestThreads &&
         Estimate(count) < threads * gpu.limits.compute_units)
    threads /= 2;
  ForEachBlock(code, tir::CeilDiv(count, threads), [&](const Expr& block) {
    ForEachThread(code, threads, [&](const Expr& thread) {
      Expr item = code.Bind("item", block * threads + thread);
      IfInside(code, item, count, threads, [&] { body(item); });
    });
  });
}

void IfInside(tir::Builder& code, const Expr& index, const Expr& count, const Expr& step,
              const tir::Builder::Body& body) {
  code.If(arith::CanProveEqual(count % step, 0) ? tir::BoolConst(true) : index < count, body);
}

}  // namespace tvm::kernels::gpu
