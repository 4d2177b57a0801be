#include "schedule/programs.h"

#include "lower/compact_buffers.h"
#include "lower/lower.h"
#include "tir/interpreter.h"
#include "tir/op.h"
#include "tir/traverse.h"
#include "tir/verifier.h"

namespace tvm::schedule {

using namespace tir;
using te::Indices;

namespace {

/// With its GPU loops run in sequence, and local buffers for shared ones.
PrimFunc ForCpu(const PrimFunc& func) {
  return func.WithBody(RewriteStmts(func->body, [](const Stmt& stmt) -> Stmt {
    if (const auto* allocate = stmt.As<Allocate>();
        allocate && allocate->buffer->scope == Scope::kShared) {
      const Buffer& shared = allocate->buffer;
      const Buffer local(shared->name, shared->dtype, shared->shape, Scope::kLocal);
      return Allocate{{}, local, ReplaceBuffer(allocate->body, shared, local)};
    }
    if (!stmt.As<For>() || !IsGpuLoop(stmt.As<For>()->kind)) return stmt;
    For loop = *stmt.As<For>();
    loop.kind = ForKind::kSerial;
    return loop;
  }));
}

}  // namespace

PrimFunc Matmul(const Expr& rows, const Expr& columns, const Expr& depth) {
  te::DefinitionBuilder define;
  Buffer a = define.Placeholder("A", kInt, {rows, depth});
  Buffer b = define.Placeholder("B", kInt, {depth, columns});
  Buffer c = define.Reduce("C", BinaryOp::kAdd, {rows, columns}, {depth},
                           [&](const Indices& i, const Indices& k) {
                             return a({i[0], k[0]}) * b({k[0], i[1]});
                           });
  return te::CreatePrimFunc(define.Finish({c}));
}

PrimFunc Stencil(const Expr& rows, const Expr& columns, int reach) {
  te::DefinitionBuilder define;
  Buffer a = define.Placeholder("A", kInt, {rows + reach, columns});
  Buffer b = define.Compute("B", a->shape, [&](const Indices& i) { return a(i) * 2; });
  Buffer c = define.Compute("C", {rows, columns}, [&](const Indices& i) {
    return b(i) + b({i[0] + reach, i[1]});
  });
  return te::CreatePrimFunc(define.Finish({c}));
}

Arrays RunOnPattern(const PrimFunc& func, const Sizes& sizes) {
  Arrays arrays;
  arrays.reserve(func->params.size());
  std::vector<Argument> arguments;
  uint32_t state = 1;
  for (const Param& param : func->params) {
    std::vector<int64_t> shape;
    int64_t count = 1;
    for (const Expr& extent : std::get<Buffer>(param)->shape) {
      VarMap values;
      for (const Var& var : FreeVars(extent)) values[var] = sizes.at(var->name);
      count *= shape.emplace_back(*AsInt(Substitute(extent, values)));
    }
    for (int32_t& value : arrays.emplace_back(count)) {
      state = state * 1664525 + 1013904223;
      value = static_cast<int32_t>(state >> 26) - 20;
    }
    arguments.emplace_back(ArrayArgument{arrays.back().data(), shape});
  }
  Interpret(func, arguments);
  return arrays;
}

testing::AssertionResult SameResults(const PrimFunc& before, const PrimFunc& after,
                                     const Sizes& sizes) {
  Arrays expected = RunOnPattern(before, sizes);
  const std::vector<std::pair<const char*, std::function<PrimFunc()>>> forms = {
      {"scheduled", [&] { return after; }},
      {"compacted", [&] { return lower::CompactBuffers(after); }},
      {"lowered", [&] { return lower::Lower(ForCpu(after), target::Target{}); }}};
  for (const auto& [name, make] : forms) {
    try {
      PrimFunc func = make();
      Verify(func);
      if (RunOnPattern(func, sizes) == expected) continue;
      return testing::AssertionFailure() << "the " << name << " results differ:\n" << func;
    } catch (const Error& error) {
      return testing::AssertionFailure() << name << ": " << error.what() << "\n" << after;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace tvm::schedule
