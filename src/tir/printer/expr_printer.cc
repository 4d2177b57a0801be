#include "tir/printer/expr_printer.h"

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

std::unordered_map<const ExprNode*, std::string> FindRecurring(const Expr& root) {
  struct Usage {
    int64_t size = 1;
    int parents = 0;
  };
  std::unordered_map<const ExprNode*, Usage> usage;
  std::unordered_map<const ExprNode*, std::string> recurring;
  VisitExprs(root, [&](const Expr& node) {
    int64_t size = 1;
    ForEachChild(node, [&](const Expr& child) {
      Usage& use = usage[child.get()];
      size += use.size;
      if (++use.parents > 1 && use.size > kLargestRepeated) recurring[child.get()];
    });
    usage[node.get()].size = std::min(size, kLargestRepeated + 1);
  });
  return recurring;
}

/// The shortest digits that read back as the same number.
std::string FloatText(DataType dtype, double value) {
  if (std::isnan(value)) return R"("nan")";
  if (std::isinf(value)) return value > 0 ? R"("inf")" : R"("-inf")";
  char digits[32];
  char* end = dtype.bits() == 64
                  ? std::to_chars(digits, std::end(digits), value).ptr
                  : std::to_chars(digits, std::end(digits), static_cast<float>(value)).ptr;
  const std::string text(digits, end);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::string ExprPrinter::Print(const Expr& expr) {
  if (!expr.defined()) return "None";
  recurring_ = FindRecurring(expr);
  return Operand(expr);
}

std::string ExprPrinter::List(const std::vector<Expr>& exprs) {
  std::vector<std::string> texts;
  for (const Expr& expr : exprs) texts.push_back(Print(expr));
  return Join(texts);
}

std::string ExprPrinter::Tuple(const std::vector<Expr>& exprs) {
  return "(" + List(exprs) + (exprs.size() == 1 ? ",)" : ")");
}

std::string ExprPrinter::Element(const Buffer& buffer, const std::vector<Expr>& indices) {
  const std::string name = Name(buffer);
  return name + "[" + (indices.empty() ? "()" : List(indices)) + "]";
}

std::string ExprPrinter::Operand(const Expr& expr, int least_precedence) {
  if (!expr.defined()) return "None";
  const auto recurring = recurring_.find(expr.get());
  if (recurring != recurring_.end() && !recurring->second.empty()) return recurring->second;
  const Fragment fragment = expr.Visit([&](const auto& node) { return Spell(node); });
  if (recurring != recurring_.end()) {
    recurring->second = names_.Fresh("t");
    return "(" + recurring->second + " := " + fragment.text + ")";
  }
  return fragment.precedence < least_precedence ? "(" + fragment.text + ")" : fragment.text;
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

ExprPrinter::Fragment ExprPrinter::Spell(const StringImm& node) { return {ir::Quoted(node.value)}; }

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
  return {"T.Select(" + Operands({node.condition, node.true_value, node.false_value}) + ")"};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Load& node) {
  const std::string name = Name(node.buffer);
  const std::string indices = node.indices.empty() ? "()" : Operands(node.indices);
  if (!node.mask.defined()) return {name + "[" + indices + "]"};
  return {name + ".vload([" + indices + "], predicate=" + Operand(node.mask) + ")"};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Ramp& node) {
  return {"T.Ramp(" + Operands({node.base, node.stride, node.dtype.lanes()}) + ")"};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Broadcast& node) {
  return {"T.Broadcast(" + Operands({node.value, node.dtype.lanes()}) + ")"};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Call& node) {
  const std::string type = node.op == Intrinsic::kReinterpret ? Text('"', node.dtype, "\", ") : "";
  return {Text("T.", NameOf(node.op), "(", type, Operands(node.args), ")")};
}

ExprPrinter::Fragment ExprPrinter::Spell(const Let& node) {
  const std::string name = Name(node.var);
  const std::string body = Operand(node.body);
  return {"T.Let(" + body + ", where={" + name + ": " + Operand(node.value) + "})"};
}

std::ostream& operator<<(std::ostream& stream, const Expr& expr) {
  return stream << ExprPrinter().Print(expr);
}

}  // namespace tvm::tir
