#include "kernels/cpu/loops.h"

#include <algorithm>

#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// A fork and join takes about a microsecond, and moves the data to other cores' caches.
constexpr int64_t kFewestParallelInstructions = 32'000;
/// The last task of a phase leaves the other cores idle, so it should be a small share of theirs.
constexpr int64_t kTasksPerCore = 24;

/// As many as a common head of attention has.
constexpr int kUnrolledVectors = 8;

/// The part of [0, extent) that is left after its whole blocks.
void Remainder(tir::Builder& code, const Expr& extent, int size, const BlockBody& body) {
  Expr start = extent / size * size;
  if (std::optional<int64_t> count = tir::AsInt(extent % size)) {
    if (*count > 0) body(start, static_cast<int>(*count));
  } else {
    code.Serial("rest", extent % size, [&](const Expr& i) { body(start + i, 1); });
  }
}

}  // namespace

int LanesOf(DataType dtype, const target::CpuFacts& cpu) {
  return cpu.vector_bytes / std::max(dtype.bytes(), 4);
}

int64_t FewestParallelPoints(int64_t instructions_per_point) {
  return kFewestParallelInstructions / std::max<int64_t>(instructions_per_point, 1);
}

size_t ParallelDepth(const std::vector<Expr>& extents, int64_t instructions_per_point,
                     const target::CpuFacts& cpu) {
  if (EstimateVolume(extents) < FewestParallelPoints(instructions_per_point)) return 0;
  // The first symbolic extent is often a batch of one, so it counts for no tasks.
  auto first_symbolic = std::find_if(extents.begin(), extents.end(),
                                     [](const Expr& extent) { return !tir::AsInt(extent); });
  int64_t tasks = 1;
  size_t depth = 0;
  for (auto extent = extents.begin(); extent != extents.end() && tasks < kTasksPerCore * cpu.cores;
       ++extent, ++depth) {
    if (extent != first_symbolic) tasks *= Estimate(*extent);
  }
  return depth;
}

void TaskNest(tir::Builder& code, const std::vector<Expr>& extents, int64_t instructions_per_point,
              const target::CpuFacts& cpu, const tir::Builder::NestBody& body) {
  auto split = extents.begin() +
               static_cast<std::ptrdiff_t>(ParallelDepth(extents, instructions_per_point, cpu));
  std::vector<Expr> outer(extents.begin(), split);
  code.Parallel("task", tir::Product(outer), [&](const Expr& task) {
    std::vector<Expr> task_point = tir::Unflatten(task, outer);
    for (Expr& index : task_point) index = code.Bind("t", index);
    code.Nest("i", {split, extents.end()}, [&](const std::vector<Expr>& inner) {
      std::vector<Expr> point = task_point;
      point.insert(point.end(), inner.begin(), inner.end());
      body(point);
    });
  });
}

void InBlock(tir::Builder& code, const Expr& block, const Expr& extent, int size,
             const BlockBody& body) {
  if (tir::IsInt(extent % size, 0)) {
    body(block * size, size);
  } else if (tir::IsInt(extent / size, 0)) {
    Remainder(code, extent, size, body);
  } else {
    code.If(
        block < extent / size, [&] { body(block * size, size); },
        [&] { Remainder(code, extent, size, body); });
  }
}

void ForEachBlock(tir::Builder& code, const Expr& extent, int size, const BlockBody& body) {
  code.Serial("block", extent / size, [&](const Expr& block) { body(block * size, size); });
  Remainder(code, extent, size, body);
}

void InVectors(tir::Builder& code, int count, int lanes, const tir::Builder::LoopBody& body) {
  code.Unrolled("vector", count / lanes, [&](const Expr& vector) {
    code.Vectorized("lane", lanes, [&](const Expr& lane) { body(vector * lanes + lane); });
  });
  code.Vectorized("lane", count % lanes,
                  [&](const Expr& lane) { body(count / lanes * lanes + lane); });
}

void AlongRow(tir::Builder& code, const Expr& extent, int lanes,
              const tir::Builder::LoopBody& body) {
  // What is left of a symbolic extent goes one element at a time.
  const int size = tir::AsInt(extent) ? kUnrolledVectors * lanes : lanes;
  ForEachBlock(code, extent, size, [&](const Expr& start, int count) {
    InVectors(code, count, lanes, [&](const Expr& i) { body(start + i); });
  });
}

}  // namespace tvm::kernels::cpu
