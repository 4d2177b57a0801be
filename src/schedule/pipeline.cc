// annotate(k, "software_pipeline_stage", [0, 1])
//
//   for k in range(n):                   tile = T.alloc_buffer((2, 8))
//       tile = T.alloc_buffer((8,))      for k in range(n + 1):
//       tile[:] = A[k, :]                    if k < n: tile[k % 2, :] = A[k, :]
//       C[:] += tile[:]                      if 1 <= k: C[:] += tile[(k - 1) % 2, :]

#include <algorithm>
#include <numeric>

#include "schedule/allocation.h"
#include "schedule/nest.h"
#include "schedule/shrink.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

/// Each stage costs a copy of the buffers that pass through it.
constexpr int64_t kMaxStage = 63;

struct Part {
  Stmt stmt;
  std::vector<Access> accesses;
  int64_t stage = 0;
  int64_t position = 0;
};

/// A loop's body: the buffers that each iteration has to itself, and the statements.
struct Body {
  Body(const Step& step, const For& loop) {
    Stmt rest = loop.body;
    for (; rest.As<Allocate>(); rest = rest.As<Allocate>()->body) {
      buffers.push_back(rest.As<Allocate>()->buffer);
    }
    for (const Stmt& stmt : rest.As<Sequence>() ? rest.As<Sequence>()->stmts : std::vector{rest}) {
      parts.push_back({stmt, step.Accesses(stmt)});
    }
  }

  std::vector<Buffer> buffers;
  std::vector<Part> parts;
};

void AssignStages(const Step& step, Body& body, const std::vector<int64_t>& stages,
                  const std::vector<int64_t>& order) {
  std::vector<int64_t> positions(body.parts.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (stages.empty() || stages.size() != positions.size() ||
      !std::ranges::is_permutation(order, positions)) {
    step.Refuse("the loop has ", positions.size(), " statements, but the stages are ",
                ListText(stages), " and the order is ", ListText(order), ".");
  }
  for (size_t index = 0; index < stages.size(); ++index) {
    if (stages[index] < 0 || stages[index] > kMaxStage) {
      step.Refuse("the stage ", stages[index], " is not in [0, ", kMaxStage, "].");
    }
    body.parts[index].stage = stages[index];
    body.parts[index].position = order[index];
  }
}

/// Only a buffer that each iteration has to itself can pass from a stage to a later one.
void RequireOrderKept(const Step& step, const Body& body, const Part& first, const Part& second) {
  if (first.stage == second.stage && first.position < second.position) return;
  for (const Access& a : first.accesses) {
    if (first.stage < second.stage && Has(body.buffers, a.buffer)) continue;
    for (const Access& b : arith::AccessesOf(second.accesses, a.buffer)) {
      if (a.is_write || b.is_write) step.Refuse(a, " and ", b, " would not keep their order.");
    }
  }
}

/// Threads that share a reduction must meet in every iteration.
void RequireNoThreadReduction(const Step& step, const Stmt& whole) {
  for (const Access& access : step.Accesses(whole)) {
    for (const For* loop : access.loops) {
      if (access.block && IsThreadLoop(loop->kind) &&
          arith::Feeds(*loop, *access.block, IterKind::kReduce)) {
        step.Refuse("threads share the reduction of ", access, ".");
      }
    }
  }
}

/// Gives the buffer a part for each iteration that is under way at once.
Buffer WithVersions(const Step& step, Body& body, const Buffer& buffer, const Var& iteration) {
  std::vector<int64_t> stages;
  for (const Part& part : body.parts) {
    for (const Access& access : arith::AccessesOf(part.accesses, buffer)) {
      if (access.indices.size() != buffer->shape.size()) step.Refuse(access, " has a flat index.");
      stages.push_back(part.stage);
    }
  }
  if (arith::ReadsMemory(Product(buffer->shape)) || Uses(Product(buffer->shape), iteration)) {
    step.Refuse("the shape of ", buffer->name, " changes with ", iteration->name, ".");
  }
  const int64_t count =
      stages.empty() ? 1 : std::ranges::max(stages) - std::ranges::min(stages) + 1;
  if (count == 1) return buffer;
  std::vector<Expr> shape = buffer->shape;
  shape.insert(shape.begin(), count);
  const Buffer versions(buffer->name, buffer->dtype, shape, buffer->scope);
  for (Part& part : body.parts) {
    part.stmt = Relocate(part.stmt, buffer, versions, [&](std::vector<Expr> indices) {
      indices.insert(indices.begin(), iteration % count);
      return indices;
    });
  }
  return versions;
}

Stmt Staggered(For loop, std::vector<Part> parts) {
  const int64_t last = std::ranges::max(parts, {}, &Part::stage).stage;
  std::ranges::sort(parts, {}, &Part::position);
  Builder code;
  for (const Part& part : parts) {
    const Expr iteration = loop.var - part.stage;
    std::vector<Expr> exists;
    if (part.stage > 0) exists.push_back(loop.min <= iteration);
    if (part.stage < last) exists.push_back(iteration < loop.min + loop.extent);
    code.If(arith::Conjunction(exists), [&] {
      code.Append(Substitute(part.stmt, {{loop.var, iteration}}));
    });
  }
  loop.extent = loop.extent + last;
  loop.body = code.Finish();
  return loop;
}

}  // namespace

void Pipeline(PrimFunc& func, const LoopRef& ref, const std::vector<int64_t>& stages,
              const std::vector<int64_t>& order) {
  Step step("annotate", {ref});
  RequireNoThreadReduction(step, func->body);
  // Once an iteration's buffers outlive it, lowering can no longer shrink them.
  const Stmt sunk = SinkAllocations(func->body);
  const std::vector<Buffer> own = Body(step, *step.Find(sunk, ref).back().As<For>()).buffers;
  const Path path = step.Find(
      ShrinkAllocations(sunk, [&](const Buffer& buffer) { return Has(own, buffer); }), ref);
  const For& loop = *path.back().As<For>();
  if (loop.kind != ForKind::kUnrolled) step.RequireSerial(loop);
  if (arith::ReadsMemory(loop.min + loop.extent)) step.Refuse("the bounds are read from memory.");

  Body body(step, loop);
  AssignStages(step, body, stages, order);
  for (auto first = body.parts.begin(); first != body.parts.end(); ++first) {
    for (auto second = first + 1; second != body.parts.end(); ++second) {
      RequireOrderKept(step, body, *first, *second);
    }
  }
  std::vector<Buffer> buffers;
  for (const Buffer& buffer : body.buffers)
    buffers.push_back(WithVersions(step, body, buffer, ref));
  Stmt result = Staggered(loop, body.parts);
  for (const Buffer& buffer : buffers) result = Allocate{{}, buffer, result};
  func = func.WithBody(Replace(path, result));
}

}  // namespace tvm::schedule
