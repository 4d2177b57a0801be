#include "tir/interpreter.h"

#include <algorithm>
#include <unordered_set>

#include "support/error.h"
#include "support/interrupt.h"
#include "tir/interpreter/evaluator.h"
#include "tir/op.h"
#include "tir/traverse.h"
#include "tir/verifier.h"

namespace tvm::tir {
namespace interpreter {
namespace {

/// Whether the points of a tile along one of its layout's axes are independent. Those of a
/// reduction are where its result has more than one.
bool IsIndependent(const Tile& tile, size_t axis) {
  bool is_reduced = false;
  if (tile.op == TileOp::kReduce) {
    VisitStmts(tile.body, [&](const Stmt& stmt) {
      const auto* store = stmt.As<Store>();
      if (store == nullptr) return;
      const std::vector<Expr>& shape = store->buffer->shape;
      is_reduced |= axis >= shape.size() || IsInt(shape[axis], 1);
    });
  }
  return !is_reduced;
}

class Executor {
 public:
  void Call(const PrimFunc& func, const std::vector<Argument>& arguments) {
    if (arguments.size() != func->params.size()) {
      throw InvalidInput("expected ", func->params.size(), " arguments, but got ",
                         arguments.size());
    }
    VisitStmts(func->body, [](const Stmt& stmt) { VerifyTypes(stmt); });
    for (size_t i = 0; i < arguments.size(); ++i) {
      std::visit([&](const auto& param) { Pass(param, arguments[i]); }, func->params[i]);
    }
    for (const Param& param : func->params) {
      const auto* buffer = std::get_if<Buffer>(&param);
      if (buffer == nullptr || ShapeOf(*buffer) == values_.ArrayOf(*buffer).shape) continue;
      throw InvalidInput((*buffer)->name, " must have the shape ", ListText(ShapeOf(*buffer)),
                         ", but has ", ListText(values_.ArrayOf(*buffer).shape));
    }
    Run(func->body);
  }

 private:
  void Pass(const Var& var, const Argument& argument) {
    if (const auto* real = std::get_if<double>(&argument);
        real != nullptr && var.dtype().is_floating()) {
      return values_.Bind(var, Scalar::Real(RoundTo(var.dtype(), *real)));
    }
    const auto* integer = std::get_if<int64_t>(&argument);
    if (integer == nullptr) throw InvalidInput(var->name, " must be a scalar of ", var.dtype());
    if (*integer < var->min || *integer > var->max) {
      throw InvalidInput(var->name, " must be from ", var->min, " to ", var->max, ", but is ",
                         *integer);
    }
    values_.Bind(var, ApplyCast(var.dtype(), kIndexType, Scalar::Integer(*integer)));
  }

  void Pass(const Buffer& buffer, const Argument& argument) {
    const auto* array = std::get_if<ArrayArgument>(&argument);
    if (array == nullptr || array->shape.size() != buffer->shape.size()) {
      throw InvalidInput(buffer->name, " must be an array of the shape ", ListText(buffer->shape));
    }
    for (size_t axis = 0; axis < array->shape.size(); ++axis) {
      const Var var = Var::From(buffer->shape[axis]);
      if (var.defined() && !values_.IsBound(var)) Pass(var, array->shape[axis]);
    }
    values_.ArrayOf(buffer) = memory_.Borrow(buffer, array->shape, array->data, array->initialized);
  }

  std::vector<int64_t> ShapeOf(const Buffer& buffer) {
    std::vector<int64_t> shape;
    for (const Expr& extent : buffer->shape) shape.push_back(values_.Integer(extent));
    return shape;
  }

  void Run(const Stmt& stmt) {
    stmt.Visit([&](const auto& node) { Execute(node); });
  }

  void RunWith(const Buffer& buffer, Array array, const Stmt& body) {
    values_.ArrayOf(buffer) = std::move(array);
    Run(body);
    values_.ArrayOf(buffer) = {};
  }

  void Execute(const Store& node) { values_.Execute(node); }

  void Execute(const Sequence& node) {
    for (const Stmt& stmt : node.stmts) Run(stmt);
  }

  /// Runs `body` with accesses in `role` for the open thread loops that `applies` picks.
  template <typename Predicate, typename Body>
  void WithRole(Role role, const Predicate& applies, const Body& body) {
    std::vector<std::pair<Var, Role>> previous;
    for (const For* loop : thread_loops_) {
      if (applies(*loop)) previous.emplace_back(loop->var, memory_.SetRole(loop->var, role));
    }
    body();
    for (const auto& [var, old_role] : previous) memory_.SetRole(var, old_role);
  }

  void Iterate(const For& node, bool concurrent) {
    const int64_t min = values_.Integer(node.min);
    const int64_t extent = values_.Integer(node.extent);
    if (concurrent) memory_.BeginConcurrent(node.var);
    for (int64_t i = 0; i < extent; ++i) {
      CheckInterrupt();
      if (concurrent) memory_.SetIteration(min + i);
      values_.Bind(node.var, Scalar::Integer(min + i));
      Run(node.body);
    }
    values_.Unbind(node.var);
    if (concurrent) memory_.EndConcurrent();
  }

  void Execute(const For& node) {
    if (!IsThreadLoop(node.kind)) {
      const bool ordered = node.kind == ForKind::kSerial || node.kind == ForKind::kUnrolled;
      return Iterate(node, !ordered || tile_loops_.contains(&node));
    }
    const auto is_on_same_axis = [&](const For& outer) { return outer.kind == node.kind; };
    WithRole(Role::kCooperative, is_on_same_axis, [&] {
      thread_loops_.push_back(&node);
      Iterate(node, /*concurrent=*/true);
      thread_loops_.pop_back();
    });
  }

  void Execute(const While& node) {
    while (values_.Integer(node.condition) != 0) {
      CheckInterrupt();
      Run(node.body);
    }
  }

  void Execute(const If& node) {
    const Stmt& taken = values_.Integer(node.condition) != 0 ? node.then_case : node.else_case;
    if (taken.defined()) Run(taken);
  }

  void Execute(const Bind& node) {
    values_.Bind(node.var, values_.Evaluate(node.value));
    Run(node.body);
    values_.Unbind(node.var);
  }

  void Execute(const Allocate& node) {
    RunWith(node.buffer, memory_.Allocate(node.buffer, ShapeOf(node.buffer)), node.body);
    memory_.Free();
  }

  void Execute(const View& node) {
    const int64_t address = values_.Integer(node.address);
    RunWith(node.buffer, memory_.View(node.buffer, ShapeOf(node.buffer), address), node.body);
  }

  void Execute(const Evaluate& node) { values_.Evaluate(node.value); }

  void Execute(const Assert& node) {
    if (values_.Integer(node.condition) != 0) return;
    std::string message = node.message;
    size_t place = 0;
    for (const Expr& expr : node.values) {
      place = message.find("{}", place);
      if (place == std::string::npos) break;
      const Scalar value = values_.Evaluate(expr)[0];
      message.replace(place, 2,
                      expr.dtype().is_floating() ? Text(value.real()) : Text(value.integer()));
    }
    throw Error(node.error, message);
  }

  void Execute(const Block& node) {
    if (values_.Integer(node.predicate) == 0) return;
    bool begins_reduction = true;
    for (const IterVar& iter : node.iters) {
      const int64_t value = values_.Integer(iter.value);
      const int64_t extent = values_.Integer(iter.extent);
      if (value < 0 || value >= extent) {
        throw InternalError("in block \"", node.name, "\", ", iter.var->name, " = ", value,
                            " is out of bounds of its extent ", extent);
      }
      values_.Bind(iter.var, Scalar::Integer(value));
      if (iter.kind == IterKind::kReduce && value != 0) begins_reduction = false;
    }
    const auto is_reduced_over = [&](const For& loop) {
      return std::any_of(node.iters.begin(), node.iters.end(), [&](const IterVar& iter) {
        return iter.kind == IterKind::kReduce && Uses(iter.value, loop.var);
      });
    };
    WithRole(Role::kCombining, is_reduced_over, [&] {
      if (node.init.defined() && begins_reduction) Run(node.init);
      Run(node.body);
    });
    for (const IterVar& iter : node.iters) values_.Unbind(iter.var);
  }

  void Execute(const Tile& node) {
    const For* loop = node.body.As<For>();
    for (size_t axis = 0; axis < node.layout.size() && loop != nullptr; ++axis) {
      if (IsIndependent(node, axis)) tile_loops_.insert(loop);
      loop = loop->body.As<For>();
    }
    Run(node.body);
  }

  static void Execute(const Instruction& node) {
    throw InternalError("the interpreter cannot run ", Stmt(node));
  }

  Memory memory_;
  Evaluator values_{memory_};
  std::vector<const For*> thread_loops_;       ///< Those that are open.
  std::unordered_set<const For*> tile_loops_;  ///< Those over the independent points of a tile.
};

}  // namespace
}  // namespace interpreter

void Interpret(const PrimFunc& func, const std::vector<Argument>& arguments) {
  interpreter::Executor().Call(func, arguments);
}

}  // namespace tvm::tir
