#include "te/read_definition.h"

#include <algorithm>

#include "arith/summarize.h"
#include "support/error.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

/// Appends the statements that stand outside all loops, without those that only hold others.
void CollectParts(const tir::Stmt& stmt, std::vector<tir::Stmt>& parts) {
  const auto* block = stmt.As<tir::Block>();
  if (stmt.As<tir::Sequence>() != nullptr || stmt.As<tir::Allocate>() != nullptr ||
      (block != nullptr && IsGrouping(*block) && block->body.As<tir::Store>() == nullptr)) {
    tir::ForEachChild(
        stmt, [&](const tir::Stmt& child) { CollectParts(child, parts); }, [](const tir::Expr&) {});
  } else {
    parts.push_back(stmt);
  }
}

std::vector<tir::Stmt> PartsOf(const tir::PrimFunc& func) {
  std::vector<tir::Stmt> parts;
  CollectParts(func->body, parts);
  return parts;
}

bool IsCheck(const tir::Stmt& stmt) {
  const auto* check = stmt.As<tir::Assert>();
  return check != nullptr && !arith::ReadsMemory(check->condition) &&
         std::none_of(check->values.begin(), check->values.end(), arith::ReadsMemory);
}

}  // namespace

bool IsMarkedScheduled(const tir::PrimFunc& func) {
  return std::ranges::any_of(std::array{kIsScheduled, "tirx.is_scheduled"}, [&](const char* name) {
    const auto mark = func->attrs.find(name);
    return mark != func->attrs.end() && mark->second != tir::FunctionAttribute(int64_t{0});
  });
}

bool IsGrouping(const tir::Block& block) {
  return block.iters.empty() && !block.init.defined() && tir::IsInt(block.predicate, 1);
}

std::vector<tir::Buffer> TouchedBuffers(const tir::Stmt& stmt) {
  std::vector<tir::Buffer> buffers;
  ir::IdentitySet<tir::Buffer> seen;
  const auto add = [&](const auto* access) {
    if (access != nullptr && seen.insert(access->buffer).second) buffers.push_back(access->buffer);
  };
  tir::VisitExprs(stmt, [&](const tir::Expr& expr) { add(expr.As<tir::Load>()); });
  tir::VisitStmts(stmt, [&](const tir::Stmt& part) { add(part.As<tir::Store>()); });
  return buffers;
}

std::vector<tir::Buffer> BuffersReadBy(const Stage& stage) {
  return TouchedBuffers(tir::Evaluate{{}, stage.value});
}

std::optional<Definition> PlainDefinition(const tir::PrimFunc& func) {
  if (IsMarkedScheduled(func)) return std::nullopt;
  ir::IdentitySet<tir::Buffer> passed;
  for (const tir::Param& param : func->params) {
    if (const auto* buffer = std::get_if<tir::Buffer>(&param)) passed.insert(*buffer);
  }
  Definition definition;
  ir::IdentitySet<tir::Buffer> read;
  ir::IdentitySet<tir::Buffer> written;
  for (const tir::Stmt& part : PartsOf(func)) {
    if (IsCheck(part)) continue;
    const std::optional<std::vector<Stage>> stages = ReadNest(part);
    if (!stages) return std::nullopt;
    for (const Stage& stage : *stages) {
      for (const tir::Buffer& buffer : BuffersReadBy(stage)) {
        if (!passed.contains(buffer) && !written.contains(buffer)) return std::nullopt;
        read.insert(buffer);
      }
      if (read.contains(stage.output) || !written.insert(stage.output).second) return std::nullopt;
      definition.stages.push_back(stage);
    }
  }
  for (const tir::Param& param : func->params) {
    if (const auto* buffer = std::get_if<tir::Buffer>(&param))
      (written.contains(*buffer) ? definition.outputs : definition.inputs).push_back(*buffer);
  }
  return definition;
}

Definition ReadDefinition(const tir::PrimFunc& func) {
  if (std::optional<Definition> definition = PlainDefinition(func)) return *std::move(definition);
  throw Unsupported(
      "it must be made of te.compute alone, with no scan, external call or reducer of its own");
}

std::vector<tir::Assert> ChecksOf(const tir::PrimFunc& func) {
  std::vector<tir::Assert> checks;
  for (const tir::Stmt& part : PartsOf(func)) {
    if (IsCheck(part)) checks.push_back(*part.As<tir::Assert>());
  }
  return checks;
}

}  // namespace tvm::te
