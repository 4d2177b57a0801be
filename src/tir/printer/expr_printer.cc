#include "tir/printer/expr_printer.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/text.h"
#include "tir/op.h"
#include "tir/spelling.h"
#include "tir/traverse.h"

namespace tvm::tir {
namespace {

/// A recurring subexpression of more nodes than this is written once, as `(t := ...)`. Otherwise
/// the text of a graph could grow exponentially.
constexpr int64_t kLargestRepeated = 32;

/// Python refuses 200 nested brackets, and a level may open two.
constexpr int64_t kMostLevels = 64;

struct NamedParts {
  std::unordered_map<const ExprNode*, std::string> names;
  bool is_too_deep = false;
};

NamedParts FindPartsToName(const Expr& root) {
  struct Usage {
    int64_t size = 1;
    int64_t levels = 1;
    int parents = 0;
  };
  std::unordered_map<const ExprNode*, Usage> usage;
  NamedParts parts;
  VisitExprs(root, [&](const Expr& node) {
    int64_t size = 1;
    int64_t levels = 1;
    ForEachChild(node, [&](const Expr& child) {
      Usage& use = usage[child.get()];
      size += use.size;
      const bool is_too_deep = use.levels == kMostLevels;
      if ((++use.parents > 1 && use.size > kLargestRepeated) || is_too_deep) {
        parts.names[child.get()];
      }
      parts.is_too_deep |= is_too_deep;
      if (!is_too_deep) levels = std::max(levels, use.levels + 1);
    });
    usage[node.get()].size = std::min(size, kLargestRepeated + 1);
    usage[node.get()].levels = levels;
  });
  return parts;
}

bool IsBare(const Expr& expr) { return expr.As<IntImm>() != nullptr && expr.dtype() == kIndexType; }

/// The shortest digits that read back as the same number.
std::string FloatText(DataType dtype, double value) {
  if (std::isnan(value)) return R"("nan")";
  if (std::isinf(value)) return value > 0 ? R"("inf")" : R"("-inf")";
  char digits[32];
  char* end = std::to_chars(digits, std::end(digits), static_cast<float>(value)).ptr;
  // Python reads them as a double, and the second rounding can go astray.
  double read = 0;
  std::from_chars(digits, end, read);
  if (dtype.bits() == 64 || static_cast<float>(read) != value) {
    end = std::to_chars(digits, std::end(digits), value).ptr;
  }
  const std::string text(digits, end);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::string ExprPrinter::Print(const Expr& expr) {
  if (!expr.defined()) return "None";
  NamedParts parts = FindPartsToName(expr);
  named_ = std::move(parts.names);
  steps_ = parts.is_too_deep ? std::optional(std::vector<std::string>()) : std::nullopt;
  const std::string text = Operand(expr);
  return steps_ ? Text("(", Join(*steps_), ", ", text, ")[-1]") : text;
}

std::string ExprPrinter::Typed(const Expr& expr) {
  return IsBare(expr) ? Values({expr}) : Print(expr);
}

std::string ExprPrinter::List(const std::vector<Expr>& exprs) {
  std::vector<std::string> texts;
  for (const Expr& expr : exprs) texts.push_back(Print(expr));
  return Join(texts);
}

std::string ExprPrinter::Tuple(const std::vector<Expr>& exprs) {
  return "(" + List(exprs) + (exprs.size() == 1 ? ",)" : ")");
}

std::string ExprPrinter::Subscripted(const Buffer& buffer, const std::vector<Expr>& indices,
                                     const Expr& mask) {
  const auto is_wide = [](const Expr& index) { return index.dtype().element_of() == kIndexType; };
  if (mask.defined()) return "";
  if (indices.size() == buffer->shape.size() &&
      std::all_of(indices.begin(), indices.end(), is_wide)) {
    return Name(buffer);
  }
  return indices.size() == 1 ? Name(buffer) + ".flat" : "";
}

std::string ExprPrinter::Operand(const Expr& expr, int least_precedence) {
  if (!expr.defined()) return "None";
  const auto named = named_.find(expr.get());
  if (named != named_.end() && !named->second.empty()) return named->second;
  const Fragment fragment = expr.Visit([&](const auto& node) { return Spell(node); });
  if (named == named_.end()) {
    return fragment.precedence < least_precedence ? "(" + fragment.text + ")" : fragment.text;
  }
  named->second = names_.Fresh("t");
  const std::string definition = named->second + " := " + fragment.text;
  if (!steps_) return "(" + definition + ")";
  steps_->push_back(definition);
  return named->second;
}

std::string ExprPrinter::Values(const std::vector<Expr>& exprs) {
  if (!std::all_of(exprs.begin(), exprs.end(), IsBare)) return Operands(exprs);
  std::vector<std::string> texts;
  for (const Expr& expr : exprs) texts.push_back(Text("T.int64(", *AsInt(expr), ")"));
  return Join(texts);
}

std::string ExprPrinter::Operands(const std::vector<Expr>& exprs) {
  std::vector<std::string> texts;
  for (const Expr& expr : exprs) texts.push_back(Operand(expr));
  return Join(texts);
}

ExprPrinter::Fragment ExprPrinter::Spell(const IntImm& node) {
  if (node.dtype == kIndexType) return {std::to_string(node.value)};
  if (node.dtype.is_bool()) return {node.value != 0 ? "T.bool(True)" : "T.bool(False)"};
  if (node.dtype.is_int()) return {Text("T.", node.dtype, "(", node.value, ")")};
  return {Text("T.", node.dtype, "(", static_cast<uint64_t>(node.value), ")")};
}

ExprPrinter::Fragment ExprPrinter::Spell(const FloatImm& node) {
  return {Text("T.", node.dtype, "(", FloatText(node.dtype, node.value), ")")};
}

ExprPrinter::Fragment ExprPrinter::Spell(const StringImm& node) {
  return {"T.StringImm(" + ir::Quoted(node.value) + ")"};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Variable& node) {
  std::string& name = declared_[static_cast<const ExprNode*>(&node)];
  if (name.empty()) name = names_.Fresh(node.name);
  return {name};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Cast& node) {
  return {Text("T.Cast(\"", node.dtype, "\", ", Operand(node.value), ")")};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Binary& node) {
  const auto infix = [&](const char* symbol, Precedence precedence) -> Fragment {
    // Python would read a < b == c as a chain.
    const std::string left = Operand(node.a, precedence + (precedence == kComparison ? 1 : 0));
    return {left + " " + symbol + " " + Operand(node.b, precedence + 1), precedence};
  };
  const bool is_logical = node.dtype.is_bool();
  if (node.op == BinaryOp::kAdd) return infix("+", kSum);
  if (node.op == BinaryOp::kSub) return infix("-", kSum);
  if (node.op == BinaryOp::kMul) return infix("*", kProduct);
  if (node.op == BinaryOp::kDiv && node.dtype.is_floating()) return infix("/", kProduct);
  if (node.op == BinaryOp::kFloorDiv) return infix("//", kProduct);
  if (node.op == BinaryOp::kFloorMod) return infix("%", kProduct);
  if (node.op == BinaryOp::kEqual) return infix("==", kComparison);
  if (node.op == BinaryOp::kNotEqual) return infix("!=", kComparison);
  if (node.op == BinaryOp::kLess) return infix("<", kComparison);
  if (node.op == BinaryOp::kLessEqual) return infix("<=", kComparison);
  if (node.op == BinaryOp::kAnd && is_logical) return infix("and", kAnd);
  if (node.op == BinaryOp::kOr && is_logical) return infix("or", kOr);
  if (node.op == BinaryOp::kXor && is_logical && IsInt(node.b, 1)) {
    return {"not " + Operand(node.a, kNot), kNot};
  }
  return {Text("T.", NameOf(node.op), "(", Operands({node.a, node.b}), ")")};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Select& node) {
  const std::string condition = Operand(node.condition);
  return {"T.Select(" + condition + ", " + Values({node.true_value, node.false_value}) + ")"};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Load& node) {
  const std::string subscripted = Subscripted(node.buffer, node.indices, node.mask);
  const std::string indices = Operands(node.indices);
  if (!subscripted.empty()) return {subscripted + "[" + (indices.empty() ? "()" : indices) + "]"};
  const std::string mask = Operand(node.mask.defined() ? node.mask : BoolConst(true));
  return {Name(node.buffer) + ".vload([" + indices + "], predicate=" + mask + ")"};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Ramp& node) {
  return {Text("T.Ramp(", Values({node.base, node.stride}), ", ", node.dtype.lanes(), ")")};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Broadcast& node) {
  return {Text("T.Broadcast(", Values({node.value}), ", ", node.dtype.lanes(), ")")};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Call& node) {
  if (node.op == Intrinsic::kReinterpret) {
    return {Text("T.reinterpret(\"", node.dtype, "\", ", Values(node.args), ")")};
  }
  if (IsExternal(node.op)) {
    // A bare integer would be an int32 here.
    std::vector<std::string> args;
    if (node.op <= Intrinsic::kCallPureExtern) args.push_back(Text('"', node.dtype, '"'));
    for (const Expr& arg : node.args) {
      const auto* text = arg.As<StringImm>();
      args.push_back(text != nullptr ? ir::Quoted(text->value) : Values({arg}));
    }
    return {Text("T.", NameOf(node.op), "(", Join(args), ")")};
  }
  if (node.op == Intrinsic::kIfThenElse && node.args.size() == 3) {
    const std::string condition = Operand(node.args[0]);
    return {"T.if_then_else(" + condition + ", " + Values({node.args[1], node.args[2]}) + ")"};
  }
  return {Text("T.", NameOf(node.op), "(", Operands(node.args), ")")};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Let& node) {
  const std::string name = Name(node.var);
  const std::string body = Values({node.body});
  return {"T.Let(" + body + ", where={" + name + ": " + Operand(node.value) + "})"};
}

std::ostream& operator<<(std::ostream& stream, const Expr& expr) {
  return stream << ExprPrinter().Print(expr);
}

}  // namespace tvm::tir
