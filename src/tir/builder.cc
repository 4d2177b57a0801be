#include "tir/builder.h"

#include <utility>

#include "tir/op.h"
#include "tir/operand.h"

namespace tvm::tir {
namespace {

/// `stmt` around `rest`, if it is a binding that waits for its body.
template <typename Binding>
Stmt CloseAs(const Stmt& stmt, std::vector<Stmt>& reversed_rest) {
  const auto* open = stmt.As<Binding>();
  if (open == nullptr || open->body.defined()) return stmt;
  Binding closed = *open;
  closed.body = MakeSequence({reversed_rest.rbegin(), reversed_rest.rend()});
  reversed_rest.clear();
  return closed;
}

void AppendFlattened(Stmt stmt, std::vector<Stmt>& stmts) {
  if (const auto* sequence = stmt.As<Sequence>()) {
    for (const Stmt& part : sequence->stmts) AppendFlattened(part, stmts);
  } else if (stmt.defined()) {
    stmts.push_back(std::move(stmt));
  }
}

}  // namespace

void Builder::Loop(ForKind kind, const std::string& name, Expr extent, const LoopBody& body) {
  extent = Conform("a loop's extent", kIndexType, std::move(extent));
  if (const std::optional<int64_t> count = AsInt(extent); count && *count <= 1) {
    if (*count == 1) Append(Scoped([&] { body(0); }));
    return;
  }
  const Var var(name);
  Append(For{{}, var, 0, std::move(extent), kind, Scoped([&] { body(var); })});
}

void Builder::Serial(const std::string& name, Expr extent, const LoopBody& body) {
  Loop(ForKind::kSerial, name, std::move(extent), body);
}

void Builder::Parallel(const std::string& name, Expr extent, const LoopBody& body) {
  Loop(ForKind::kParallel, name, std::move(extent), body);
}

void Builder::Vectorized(const std::string& name, Expr extent, const LoopBody& body) {
  Loop(ForKind::kVectorized, name, std::move(extent), body);
}

void Builder::Unrolled(const std::string& name, Expr extent, const LoopBody& body) {
  Loop(ForKind::kUnrolled, name, std::move(extent), body);
}

void Builder::Nest(const std::string& name, const std::vector<Expr>& extents,
                   const NestBody& body) {
  std::vector<Expr> indices;
  const Body next_level = [&] {
    const size_t level = indices.size();
    if (level == extents.size()) return Append(Scoped([&] { body(indices); }));
    Serial(name + std::to_string(level), extents[level], [&](Expr index) {
      indices.push_back(std::move(index));
      next_level();
    });
  };
  next_level();
}

void Builder::While(Expr condition, const Body& body) {
  condition = Conform("while", DataType::Bool(), std::move(condition));
  if (!IsInt(condition, 0)) Append(tir::While{{}, std::move(condition), Scoped(body)});
}

void Builder::If(Expr condition, const Body& then_case, const Body& else_case) {
  condition = Conform("if", DataType::Bool(), std::move(condition));
  if (const std::optional<int64_t> known = AsInt(condition)) {
    const Body& taken = *known != 0 ? then_case : else_case;
    if (taken) Append(Scoped(taken));
    return;
  }
  Append(
      tir::If{{}, std::move(condition), Scoped(then_case), else_case ? Scoped(else_case) : Stmt()});
}

Expr Builder::Bind(const std::string& name, Expr value) {
  RequireDefined("a binding", value);
  if (AsScalar(value) || value.As<Variable>() != nullptr) return value;
  Var var(name, value.dtype());
  Append(tir::Bind{{}, var, std::move(value), Stmt()});
  return var;
}

Buffer Builder::Allocate(const std::string& name, DataType dtype, std::vector<Expr> shape,
                         Scope scope) {
  Buffer buffer(name, dtype, std::move(shape), scope);
  Append(tir::Allocate{{}, buffer, Stmt()});
  return buffer;
}

void Builder::Store(const Buffer& buffer, std::vector<Expr> indices, Expr value) {
  Append(MakeStore(buffer, std::move(indices), std::move(value)));
}

void Builder::Evaluate(Expr value) { Append(tir::Evaluate{{}, std::move(value)}); }

void Builder::Assert(Expr condition, std::string message, std::vector<Expr> values) {
  condition = Conform("assert", DataType::Bool(), std::move(condition));
  if (IsInt(condition, 1)) return;
  Append(tir::Assert{{}, std::move(condition), std::move(message), std::move(values)});
}

void Builder::Tile(TileOp op, std::vector<TileAxis> layout, const Body& body, int64_t stages) {
  Append(tir::Tile{{}, op, std::move(layout), Scoped(body), stages});
}

void Builder::Instruction(InstructionOp op, std::vector<Expr> args) {
  Append(tir::Instruction{{}, op, std::move(args)});
}

void Builder::Append(Stmt stmt) { stmts_.push_back(std::move(stmt)); }

Stmt Builder::Finish() {
  std::vector<Stmt> reversed;
  for (; !stmts_.empty(); stmts_.pop_back()) {
    Stmt stmt = CloseAs<tir::Bind>(stmts_.back(), reversed);
    stmt = CloseAs<tir::Allocate>(stmt, reversed);
    stmt = CloseAs<View>(stmt, reversed);
    reversed.push_back(std::move(stmt));
  }
  return MakeSequence({reversed.rbegin(), reversed.rend()});
}

Stmt Builder::Scoped(const Body& body) {
  std::vector<Stmt> outer = std::exchange(stmts_, {});
  body();
  Stmt stmt = Finish();
  stmts_ = std::move(outer);
  return stmt;
}

Stmt MakeStore(Buffer buffer, std::vector<Expr> indices, Expr value, Expr mask) {
  const Expr element = MakeLoad(std::move(buffer), std::move(indices), std::move(mask));
  const Load& place = *element.As<Load>();
  value = Conform(place.buffer->name, place.dtype, std::move(value));
  return Store{{}, place.buffer, place.indices, std::move(value), place.mask};
}

Stmt MakeSequence(std::vector<Stmt> stmts) {
  std::vector<Stmt> flat;
  for (Stmt& stmt : stmts) AppendFlattened(std::move(stmt), flat);
  if (flat.size() == 1) return std::move(flat[0]);
  return Sequence{{}, std::move(flat)};
}

}  // namespace tvm::tir
