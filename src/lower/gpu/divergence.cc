#include "lower/gpu/divergence.h"

#include "tir/traverse.h"

namespace tvm::lower {

using namespace tir;

Divergence::Divergence(const Grid& grid) {
  for (size_t axis = 0; axis < 3; ++axis) {
    Define(grid.threads[axis].index, Axes().set(axis) & grid.ThreadAxes());
  }
  do {
    changed_ = false;
    Spread(grid.body, {});
  } while (changed_);
}

Axes Divergence::Of(const Expr& expr) const {
  Axes axes;
  VisitExprs(expr, [&](const Expr& part) {
    if (const auto* load = part.As<Load>()) axes |= Of(load->buffer);
    if (const auto found = axes_.find(part.get()); found != axes_.end()) axes |= found->second;
  });
  return axes;
}

Axes Divergence::Of(const Buffer& buffer) const {
  const auto found = axes_.find(buffer.get());
  return found != axes_.end() ? found->second : Axes();
}

Axes Divergence::OfOperands(const Stmt& stmt) const {
  Axes axes;
  ForEachChild(
      stmt, [](const Stmt&) {}, [&](const Expr& child) { axes |= Of(child); });
  return axes;
}

Axes Divergence::OfControl(const Stmt& stmt) const {
  if (const auto* block = stmt.As<Block>()) {
    Axes axes = Of(block->predicate);
    for (const IterVar& iter : block->iters) {
      if (iter.kind == IterKind::kReduce && block->init.defined()) axes |= Of(iter.value);
    }
    return axes;
  }
  return stmt.As<For>() || stmt.As<While>() || stmt.As<If>() ? OfOperands(stmt) : Axes();
}

void Divergence::Define(const Var& var, Axes axes) {
  if (!axes_.contains(var.get())) defined_.push_back(var);
  Add(var.get(), axes);
}

void Divergence::Add(const void* object, Axes axes) {
  Axes& known = axes_[object];
  changed_ |= (axes & ~known).any();
  known |= axes;
}

void Divergence::Spread(const Stmt& stmt, Axes control) {
  const auto write = [&](const Buffer& buffer, Axes axes) {
    if (buffer->scope == Scope::kLocal) Add(buffer.get(), axes);
  };
  if (const auto* loop = stmt.As<For>()) {
    Axes axes = OfOperands(stmt);
    if (IsThreadLoop(loop->kind)) axes.set(AxisOf(loop->kind));
    Define(loop->var, axes);
  } else if (const auto* bind = stmt.As<Bind>()) {
    Define(bind->var, Of(bind->value));
  } else if (const auto* block = stmt.As<Block>()) {
    for (const IterVar& iter : block->iters) Define(iter.var, Of(iter.value));
  } else if (const auto* store = stmt.As<Store>()) {
    write(store->buffer, control | OfOperands(stmt));
  } else if (const auto* instruction = stmt.As<Instruction>()) {
    for (const Expr& argument : instruction->args) {
      if (const Load* place = PlaceOf(argument)) write(place->buffer, Axes().set());
    }
  }
  control |= OfControl(stmt);
  ForEachChild(
      stmt, [&](const Stmt& child) { Spread(child, control); }, [](const Expr&) {});
}

}  // namespace tvm::lower
