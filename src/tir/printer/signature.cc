#include "tir/printer/signature.h"

#include <algorithm>
#include <limits>

#include "support/text.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/spelling.h"
#include "tir/traverse.h"

namespace tvm::tir {
namespace {

constexpr auto kGlobalSymbol = "global_symbol";

bool HasStaticShape(const Buffer& buffer) {
  return std::all_of(buffer->shape.begin(), buffer->shape.end(),
                     [](const Expr& extent) { return AsInt(extent).has_value(); });
}

/// The parser reads `T.int32()` and `T.int64()` as indices with these ranges.
std::string SpellSize(const Var& var) {
  if (var.dtype() == kIndexType && var->min == 0) {
    if (var->max == Var::kMaxSize) return "T.int64()";
    if (var->max == std::numeric_limits<int32_t>::max()) return "T.int32()";
  }
  return SpellVariable(var);
}

/// Passes leave such blocks, which in a user's text are mistakes.
bool HasBlockThatUsesLoops(const Stmt& body) {
  ir::IdentitySet<Var> loops;
  std::vector<Var> used;
  VisitStmts(body, [&](const Stmt& stmt) {
    if (const auto* loop = stmt.As<For>()) loops.insert(loop->var);
    if (const auto* block = stmt.As<Block>(); block != nullptr && !block->iters.empty()) {
      const std::vector<Var> vars = FreeVars(MakeSequence({block->init, block->body}));
      used.insert(used.end(), vars.begin(), vars.end());
    }
  });
  return std::any_of(used.begin(), used.end(), [&](const Var& var) { return loops.contains(var); });
}

std::string SpellDecorator(const PrimFunc& func, std::string_view name, bool is_identifier) {
  std::vector<std::string> options;
  if (!func->attrs.contains(kGlobalSymbol)) options.emplace_back("private=True");
  if (func->body.defined() && HasBlockThatUsesLoops(func->body)) {
    options.emplace_back("check_well_formed=False");
  }
  if (!is_identifier) options.push_back("name=" + ir::Quoted(name));
  return options.empty() ? "@T.prim_func" : Text("@T.prim_func(", Join(options), ")");
}

/// The parser gives a function that is not private its name as its symbol.
std::vector<std::string> SpellAttributes(const PrimFunc& func, std::string_view name) {
  std::vector<std::string> entries;
  for (const auto& [key, value] : func->attrs) {
    const auto* text = std::get_if<std::string>(&value);
    if (key == kGlobalSymbol && text != nullptr && *text == name) continue;
    entries.push_back(ir::Quoted(key) + ": " +
                      (text != nullptr ? ir::Quoted(*text) : Text(std::get<int64_t>(value))));
  }
  if (entries.empty()) return {};
  return {Text("T.func_attr({", Join(entries), "})")};
}

}  // namespace

Signature SpellSignature(const PrimFunc& func, std::string_view name, ExprPrinter& exprs) {
  std::vector<std::string> declarations = SpellAttributes(func, name);
  ir::IdentitySet<Var> declared;
  for (const Param& param : func->params) {
    std::visit([&](const auto& object) { exprs.Name(object); }, param);
    if (const auto* var = std::get_if<Var>(&param)) declared.insert(*var);
  }
  const auto declare_let = [&](const Expr& expr) {
    const auto* let = expr.As<Let>();
    if (let == nullptr || !declared.insert(let->var).second) return;
    declarations.push_back(Text(exprs.Name(let->var), " = ", SpellVariable(let->var)));
  };

  std::vector<std::string> params;
  for (const Param& param : func->params) {
    if (const auto* var = std::get_if<Var>(&param)) {
      params.push_back(Text(exprs.Name(*var), ": ", SpellAnnotation(*var)));
      continue;
    }
    const auto& buffer = std::get<Buffer>(param);
    if (HasStaticShape(buffer)) {
      params.push_back(
          Text(exprs.Name(buffer), ": T.Buffer(", SpellBufferType(buffer, exprs), ")"));
      continue;
    }
    // Python evaluates annotations, so a symbolic shape has to be in the body.
    for (const Expr& extent : buffer->shape) {
      VisitExprs(extent, declare_let);
      for (const Var& var : FreeVars(extent)) {
        if (!declared.insert(var).second) continue;
        declarations.push_back(Text(exprs.Name(var), " = ", SpellSize(var)));
      }
    }
    const std::string handle = exprs.names().Fresh("var_" + buffer->name);
    params.push_back(handle + ": T.handle");
    declarations.push_back(Text(exprs.Name(buffer), " = T.match_buffer(", handle, ", ",
                                SpellBufferType(buffer, exprs), ")"));
  }
  if (func->body.defined()) VisitExprs(func->body, declare_let);

  const std::string identifier = ir::NameSupply().Fresh(name);
  return {SpellDecorator(func, name, identifier == name),
          Text("def ", identifier, "(", Join(params), ")"), std::move(declarations)};
}

bool HasRange(const Var& var) { return var->min != Variable{}.min || var->max != Variable{}.max; }

std::string SpellVariable(const Var& var) {
  const std::string range = HasRange(var) ? Text(", min=", var->min, ", max=", var->max) : "";
  return Text("T.Var(", ir::Quoted(var->name), ", \"", var.dtype(), '"', range, ")");
}

std::string SpellAnnotation(const Var& var) {
  return HasRange(var) ? SpellVariable(var) : Text("T.", var.dtype());
}

std::string SpellBufferType(const Buffer& buffer, ExprPrinter& exprs) {
  const std::string scope =
      buffer->scope == Scope::kGlobal ? "" : ", scope=" + ir::Quoted(NameOf(buffer->scope));
  return Text(exprs.Tuple(buffer->shape), ", \"", buffer->dtype, '"', scope);
}

}  // namespace tvm::tir
