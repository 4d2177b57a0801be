#include "codegen/source/source_writer.h"

#include <iomanip>
#include <map>

#include "support/error.h"
#include "support/interrupt.h"
#include "tir/op.h"

namespace tvm::codegen {
namespace {

/// Longer text gets a name. That keeps lines readable, and nesting within what compilers accept.
constexpr size_t kLongestValue = 120;
constexpr size_t kLongestHint = 40;

const void* NodeOf(const tir::Param& param) {
  return std::visit([](const auto& named) -> const void* { return named.get(); }, param);
}

bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }
char Lowercase(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

void SourceWriter::Line(const std::string& line) {
  text_.append(2 * depth_, ' ').append(line).push_back('\n');
}

void SourceWriter::Braces(const std::string& head, const std::function<void()>& body) {
  Line(head.empty() ? "{" : head + " {");
  ++depth_;
  body();
  --depth_;
  Line("}");
}

std::string SourceWriter::NewName(const std::string& hint) {
  // No keyword or type ends in such a number, and a macro that does has several capitals, as
  // M_PI_2.
  std::string name;
  for (char c : hint.substr(0, kLongestHint) + "_") {
    if (IsLetter(c) || IsDigit(c)) {
      name += name.empty() ? c : Lowercase(c);
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  // These prefixes are ours and GLSL's.
  if (name.empty() || IsDigit(name[0]) || name.starts_with("tvm") || name.starts_with("gl_")) {
    name.insert(0, "v_");
  }
  return name + std::to_string(name_count_++);
}

const std::string& SourceWriter::Introduce(const tir::Param& param) {
  return names_[NodeOf(param)] =
             NewName(std::visit([](const auto& named) { return named->name; }, param));
}

const std::string& SourceWriter::NameOf(const tir::Param& param) const {
  auto name = names_.find(NodeOf(param));
  if (name != names_.end() && !name->second.empty()) return name->second;
  throw InternalError("nothing binds ",
                      std::visit([](const auto& named) { return named->name; }, param));
}

std::string SourceWriter::Declare(DataType dtype, const std::string& hint,
                                  const std::string& value) {
  std::string name = NewName(hint);
  Line(TypeName(dtype) + " " + name + " = " + value + ";");
  return name;
}

std::string SourceWriter::Value(const tir::Expr& expr) {
  if (expr.As<tir::Variable>()) return NameOf(tir::Var::From(expr));
  if (const auto* let = expr.As<tir::Let>()) {
    std::string name = Declare(let->var.dtype(), let->var->name, Value(let->value));
    std::string outer = std::exchange(names_[let->var.get()], name);
    std::string result = Value(let->body);
    names_[let->var.get()] = outer;
    return result;
  }
  const auto* call = expr.As<tir::Call>();
  if (call && call->op == tir::Intrinsic::kIfThenElse) return Choose(*call);
  std::string text = Operation(expr);
  return text.size() > kLongestValue && !expr.dtype().is_void() ? Declare(expr.dtype(), "t", text)
                                                                : text;
}

std::string SourceWriter::Atom(const tir::Expr& expr) {
  std::string text = Value(expr);
  bool simple = expr.As<tir::IntImm>() || expr.As<tir::FloatImm>() ||
                text.find_first_of("([") == std::string::npos;
  return simple ? text : Declare(expr.dtype(), "t", text);
}

std::string SourceWriter::Called(const std::string& function, const tir::Call& call) {
  std::vector<std::string> arguments;
  for (size_t i = 1; i < call.args.size(); ++i) arguments.push_back(Value(call.args[i]));
  const std::string text = function + "(" + Join(arguments) + ")";
  return call.dtype.is_void() ? text : Declare(call.dtype, "result", Converted(call.dtype, text));
}

std::string SourceWriter::Choose(const tir::Call& call) {
  std::string condition = Value(call.args[0]);
  std::string result = NewName("chosen");
  Line(TypeName(call.dtype) + " " + result + ";");
  Braces("if (" + condition + ")", [&] { Line(result + " = " + Value(call.args[1]) + ";"); });
  Braces("else", [&] { Line(result + " = " + Value(call.args[2]) + ";"); });
  return result;
}

std::string SourceWriter::Converted(DataType dtype, const std::string& value) {
  return "((" + TypeName(dtype) + ")" + value + ")";
}

std::string SourceWriter::Infix(tir::BinaryOp op, const std::string& a, const std::string& b) {
  using enum tir::BinaryOp;
  static const std::map<tir::BinaryOp, std::string> kSymbols = {
      {kAdd, "+"},       {kSub, "-"},      {kMul, "*"},        {kDiv, "/"},
      {kMod, "%"},       {kFloorDiv, "/"}, {kFloorMod, "%"},   {kEqual, "=="},
      {kNotEqual, "!="}, {kLess, "<"},     {kLessEqual, "<="}, {kAnd, "&"},
      {kOr, "|"},        {kXor, "^"},      {kShiftLeft, "<<"}, {kShiftRight, ">>"}};
  return "(" + a + " " + kSymbols.at(op) + " " + b + ")";
}

std::string SourceWriter::ScalarBinary(tir::BinaryOp op, DataType dtype, const std::string& a,
                                       const std::string& b) {
  using enum tir::BinaryOp;
  if (op == kMin) return "(" + Infix(kLess, a, b) + " ? " + a + " : " + b + ")";
  if (op == kMax) return "(" + Infix(kLess, a, b) + " ? " + b + " : " + a + ")";
  if (op == kFloorDiv || op == kFloorMod) {
    DataType natural = DataType::UInt(dtype.bits());
    return Converted(dtype, Infix(op, Converted(natural, a), Converted(natural, b)));
  }
  // Arithmetic on a narrow integer gives an int.
  return dtype.is_integer() && dtype.bits() < 32 ? Converted(dtype, Infix(op, a, b))
                                                 : Infix(op, a, b);
}

std::string SourceWriter::Quoted(const std::string& text) {
  std::string literal = "\"";
  for (unsigned char c : text) {
    if (c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?') {
      literal += static_cast<char>(c);
    } else {
      literal += Text("\\", std::oct, std::setw(3), std::setfill('0'), int{c});
    }
  }
  return literal + "\"";
}

void SourceWriter::WriteStmt(const tir::Stmt& stmt) {
  CheckInterrupt();
  stmt.Visit([this](const auto& node) { Write(node); });
}

void SourceWriter::Write(const tir::Sequence& sequence) {
  for (const tir::Stmt& stmt : sequence.stmts) WriteStmt(stmt);
}

void SourceWriter::Write(const tir::For& loop) {
  if (loop.kind == tir::ForKind::kParallel) return WriteParallel(loop);
  std::string extent = Atom(loop.extent);
  std::string zero = Value(tir::IntConst(loop.var.dtype(), 0));
  std::string index = Introduce(loop.var);
  AnnotateLoop(loop);
  Braces(Text("for (", TypeName(loop.var.dtype()), " ", index, " = ", zero, "; ", index, " < ",
              extent, "; ++", index, ")"),
         [&] { WriteStmt(loop.body); });
}

void SourceWriter::Write(const tir::While& loop) {
  Braces("for (;;)", [&] {
    Line("if (!" + Value(loop.condition) + ") break;");
    WriteStmt(loop.body);
  });
}

void SourceWriter::Write(const tir::If& branch) {
  Braces("if (" + Value(branch.condition) + ")", [&] { WriteStmt(branch.then_case); });
  if (branch.else_case.defined()) Braces("else", [&] { WriteStmt(branch.else_case); });
}

void SourceWriter::Write(const tir::Bind& bind) {
  std::string name = Declare(bind.var.dtype(), bind.var->name, Value(bind.value));
  names_[bind.var.get()] = name;
  WriteStmt(bind.body);
}

void SourceWriter::Write(const tir::Evaluate& evaluate) { Line(Value(evaluate.value) + ";"); }

void SourceWriter::Write(const tir::Tile&) { throw InternalError("a tile was not lowered"); }

void SourceWriter::Write(const tir::Block& block) {
  throw InternalError("the block \"", block.name, "\" was not lowered");
}

}  // namespace tvm::codegen
