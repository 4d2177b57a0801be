#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tir/stmt.h"

namespace tvm::tir {

/// Writes statements in the order in which they run. Nested scopes are lambdas:
///
///   Builder code;
///   code.Serial("i", n, [&](Expr i) { code.Store(y, {i}, x({i}) + 1); });
///   Stmt body = code.Finish();
///
/// A loop whose extent is the constant 1 or 0, or a branch on a constant, leaves no node.
class Builder {
 public:
  using Body = std::function<void()>;
  using LoopBody = std::function<void(Expr)>;
  using NestBody = std::function<void(const std::vector<Expr>&)>;

  void Loop(ForKind kind, const std::string& name, Expr extent, const LoopBody& body);
  void Serial(const std::string& name, Expr extent, const LoopBody& body);
  void Parallel(const std::string& name, Expr extent, const LoopBody& body);
  void Vectorized(const std::string& name, Expr extent, const LoopBody& body);
  void Unrolled(const std::string& name, Expr extent, const LoopBody& body);
  /// One serial loop for each extent, the first outermost.
  void Nest(const std::string& name, const std::vector<Expr>& extents, const NestBody& body);
  void While(Expr condition, const Body& body);
  void If(Expr condition, const Body& then_case, const Body& else_case = nullptr);
  /// A tile statement. `body` writes its loop nest.
  void Tile(TileOp op, std::vector<TileAxis> layout, const Body& body, int64_t stages = 1);

  /// Names a value until the end of the scope. A constant or a variable is returned as it is.
  Expr Bind(const std::string& name, Expr value);
  /// Storage that lasts until the end of the scope.
  Buffer Allocate(const std::string& name, DataType dtype, std::vector<Expr> shape,
                  Scope scope = Scope::kLocal);

  void Store(const Buffer& buffer, std::vector<Expr> indices, Expr value);
  void Evaluate(Expr value);
  void Assert(Expr condition, std::string message, std::vector<Expr> values = {});
  void Instruction(InstructionOp op, std::vector<Expr> args = {});
  void Append(Stmt stmt);

  /// All that was written. The builder is then empty.
  Stmt Finish();

 private:
  Stmt Scoped(const Body& body);

  /// The open scope. A `Bind` or `Allocate` here has no body yet: it takes all that follows it.
  std::vector<Stmt> stmts_;
};

/// A checked store. An integer constant takes the buffer's type, and a scalar is broadcast.
Stmt MakeStore(Buffer buffer, std::vector<Expr> indices, Expr value, Expr mask = {});

/// The statements in order, with nested sequences flattened and undefined ones left out.
Stmt MakeSequence(std::vector<Stmt> stmts);

}  // namespace tvm::tir
