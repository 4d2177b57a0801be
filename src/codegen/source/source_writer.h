#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include "codegen/program.h"

namespace tvm::codegen {

/// What C and the languages that descend from it have in common: names, scopes, structured control
/// flow and operators on scalars. A dialect adds its types, its memory, its vectors and its way to
/// fail.
///
/// An expression becomes text with no side effects. Whatever must run first is written as
/// statements before the one that will use the text.
class SourceWriter {
 public:
  virtual ~SourceWriter() = default;

  const std::string& text() const { return text_; }

 protected:
  virtual std::string TypeName(DataType dtype) = 0;
  /// Any expression but a variable, a `Let` or an `Intrinsic::kIfThenElse`.
  virtual std::string Operation(const tir::Expr& expr) = 0;
  virtual void Write(const tir::Store& store) = 0;
  virtual void Write(const tir::Allocate& allocate) = 0;
  virtual void Write(const tir::View& view) = 0;
  virtual void Write(const tir::Assert& check) = 0;
  virtual void WriteInstruction(const tir::Instruction& instruction) = 0;
  virtual void WriteParallel(const tir::For& loop) = 0;
  /// May write a line before a serial loop.
  virtual void AnnotateLoop(const tir::For& /*loop*/) {}
  virtual std::string Converted(DataType dtype, const std::string& value);

  void Line(const std::string& line);
  /// Writes `head { ... }`.
  void Braces(const std::string& head, const std::function<void()>& body);
  void WriteStmt(const tir::Stmt& stmt);

  /// A new identifier. Only the letters and digits of `hint` reach the source.
  std::string NewName(const std::string& hint);
  /// Gives a variable or buffer a new identifier.
  const std::string& Introduce(const tir::Param& param);
  const std::string& NameOf(const tir::Param& param) const;
  /// Declares a constant, and returns its identifier.
  std::string Declare(DataType dtype, const std::string& hint, const std::string& value);

  /// The text of an expression, which may be the operand of any operator.
  std::string Value(const tir::Expr& expr);
  /// As `Value`, for text that will be repeated.
  std::string Atom(const tir::Expr& expr);
  /// The result of `function` on the arguments of an external call. A void one is left to run.
  std::string Called(const std::string& function, const tir::Call& call);
  /// Any operation but the remainder of floats, on atoms if it is `kMin` or `kMax`.
  std::string ScalarBinary(tir::BinaryOp op, DataType dtype, const std::string& a,
                           const std::string& b);

  static std::string Infix(tir::BinaryOp op, const std::string& a, const std::string& b);
  static std::string Quoted(const std::string& text);

 private:
  void Write(const tir::Sequence& sequence);
  void Write(const tir::For& loop);
  void Write(const tir::While& loop);
  void Write(const tir::If& branch);
  void Write(const tir::Bind& bind);
  void Write(const tir::Evaluate& evaluate);
  void Write(const tir::Block& block);
  void Write(const tir::Tile& tile);
  void Write(const tir::Instruction& instruction) { WriteInstruction(instruction); }
  std::string Choose(const tir::Call& call);

  std::string text_;
  size_t depth_ = 0;
  int64_t name_count_ = 0;
  /// By the node of each variable and buffer.
  std::unordered_map<const void*, std::string> names_;
};

}  // namespace tvm::codegen
