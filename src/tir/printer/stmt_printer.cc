#include <algorithm>

#include "support/text.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/printer.h"
#include "tir/printer/expr_printer.h"
#include "tir/printer/signature.h"
#include "tir/spelling.h"
#include "tir/traverse.h"

namespace tvm::tir {
namespace {

bool HasPlainVariable(const For& loop) {
  return loop.var.dtype() == kIndexType && !HasRange(loop.var);
}

bool IsPlain(const For& loop) {
  return loop.kind == ForKind::kSerial && IsInt(loop.min, 0) && HasPlainVariable(loop);
}

/// The parser takes `start + x` to mean the extent x, and any other end to mean `end - start`.
Expr EndOf(const For& loop) {
  const auto* difference = loop.extent.As<Binary>();
  if (difference != nullptr && difference->op == BinaryOp::kSub &&
      StructuralEqual(difference->b, loop.min) && difference->a.As<Variable>() != nullptr &&
      !StructuralEqual(difference->a, loop.min)) {
    return difference->a;
  }
  return loop.min + loop.extent;
}

/// Whether the statement's text would also take in the statements after it.
bool IsOpenEnded(const Stmt& stmt) {
  return stmt.As<Bind>() != nullptr || stmt.As<Allocate>() != nullptr || stmt.As<View>() != nullptr;
}

class StmtPrinter {
 public:
  std::string Fragment(const Stmt& stmt) {
    if (!stmt.defined()) return "None";
    for (const Var& var : FreeVars(stmt)) exprs_.Name(var);
    Print(stmt);
    return Join(lines_, "\n");
  }

  std::string Function(const PrimFunc& func, std::string_view name) {
    const Signature signature = SpellSignature(func, name, exprs_);
    Line(signature.decorator);
    Nested(signature.header, [&] {
      for (const std::string& declaration : signature.declarations) Line(declaration);
      Print(func->body);
    });
    return Join(lines_, "\n");
  }

 private:
  template <typename... Parts>
  void Line(const Parts&... parts) {
    lines_.push_back(Text(std::string(4 * depth_, ' '), parts...));
  }

  template <typename Body>
  void Nested(const std::string& header, const Body& body) {
    Line(header, ":");
    const size_t line_count = lines_.size();
    const size_t mark = exprs_.names().Mark();
    ++depth_;
    body();
    if (lines_.size() == line_count) Line("T.evaluate(0)");
    --depth_;
    exprs_.names().Release(mark);
  }

  void Print(const Stmt& stmt) {
    if (stmt.defined()) stmt.Visit([&](const auto& node) { Write(node); });
  }

  void Write(const Store& node) {
    const std::string subscripted = exprs_.Subscripted(node.buffer, node.indices, node.mask);
    const std::string indices = exprs_.List(node.indices);
    const std::string value = exprs_.Print(node.value);
    if (!subscripted.empty()) {
      return Line(subscripted, "[", indices.empty() ? "()" : indices, "] = ", value);
    }
    const std::string mask = exprs_.Print(node.mask.defined() ? node.mask : BoolConst(true));
    Line(exprs_.Name(node.buffer), ".vstore([", indices, "], ", value, ", predicate=", mask, ")");
  }

  void Write(const Sequence& node) {
    for (const Stmt& stmt : node.stmts) {
      if (IsOpenEnded(stmt) && &stmt != &node.stmts.back()) {
        Nested("with T.scope()", [&] { Print(stmt); });
      } else {
        Print(stmt);
      }
    }
  }

  void Write(const For& node) {
    std::vector<const For*> nest{&node};
    for (const For* inner = node.body.As<For>();
         IsPlain(node) && inner != nullptr && IsPlain(*inner); inner = inner->body.As<For>()) {
      const auto bounds_inner = [&](const For* outer) { return Uses(inner->extent, outer->var); };
      if (std::any_of(nest.begin(), nest.end(), bounds_inner)) break;
      nest.push_back(inner);
    }
    const size_t mark = exprs_.names().Mark();
    std::vector<Expr> limits;
    std::vector<std::string> vars;
    for (const For* loop : nest) {
      limits.push_back(loop->extent);
      vars.push_back(exprs_.Declare(loop->var));
      if (IsInt(loop->min, 0)) extents_[loop->var] = loop->extent;
    }
    if (!IsInt(node.min, 0)) limits = {node.min, EndOf(node)};
    const std::string range = nest.size() > 1        ? "T.grid"
                              : IsGpuLoop(node.kind) ? "T.thread_binding"
                              : node.kind == ForKind::kSerial && HasPlainVariable(node)
                                  ? "range"
                                  : Text("T.", NameOf(node.kind));
    std::string arguments = exprs_.List(limits);
    if (IsGpuLoop(node.kind)) arguments += ", thread=" + ir::Quoted(NameOf(node.kind));
    if (!HasPlainVariable(node)) arguments += ", var=" + SpellVariable(node.var);
    Nested(Text("for ", Join(vars), " in ", range, "(", arguments, ")"),
           [&] { Print(nest.back()->body); });
    exprs_.names().Release(mark);
  }

  void Write(const While& node) {
    Nested("while " + exprs_.Print(node.condition), [&] { Print(node.body); });
  }

  void Write(const If& node) {
    Nested("if " + exprs_.Print(node.condition), [&] { Print(node.then_case); });
    if (node.else_case.defined()) Nested("else", [&] { Print(node.else_case); });
  }

  void Write(const Bind& node) {
    const std::string value = exprs_.Print(node.value);
    Line(exprs_.Declare(node.var), ": ", SpellAnnotation(node.var), " = ", value);
    Print(node.body);
  }

  void Write(const Allocate& node) {
    const std::string description = SpellBufferType(node.buffer, exprs_);
    Line(exprs_.Declare(node.buffer), " = T.alloc_buffer(", description, ")");
    Print(node.body);
  }

  void Write(const View& node) {
    const std::string description = SpellBufferType(node.buffer, exprs_);
    const std::string address = exprs_.Print(node.address);
    Line(exprs_.Declare(node.buffer), " = T.decl_buffer(", description, ", data=", address, ")");
    Print(node.body);
  }

  void Write(const Evaluate& node) { Line("T.evaluate(", exprs_.Typed(node.value), ")"); }

  void Write(const Assert& node) {
    const std::string condition = exprs_.Print(node.condition);
    std::string message = ir::Quoted(node.message);
    if (!node.values.empty() || node.message.find('{') != std::string::npos) {
      message += ".format(" + exprs_.List(node.values) + ")";
    }
    if (node.error == ErrorKind::kInvalidInput) return Line("assert ", condition, ", ", message);
    Line("assert ", condition, ", (", ir::Quoted(NameOf(node.error)), ", ", message, ")");
  }

  void Write(const Block& node) {
    Nested("with T.block(" + ir::Quoted(node.name) + ")", [&] {
      Axes(node.iters);
      if (!IsInt(node.predicate, 1)) Line("T.where(", exprs_.Print(node.predicate), ")");
      if (node.init.defined()) Nested("with T.init()", [&] { Print(node.init); });
      Print(node.body);
    });
  }

  void Write(const Tile& node) {
    std::vector<std::string> axes;
    for (const TileAxis& axis : node.layout) {
      axes.push_back(Text("(", axis.groups, ", ", axis.lanes, ", ", axis.run, ")"));
    }
    const std::string detail =
        node.op == TileOp::kPipeline ? Text("stages=", node.stages) : "layout=" + ListText(axes);
    Nested(Text("with T.tile(\"", NameOf(node.op), "\", ", detail, ")"), [&] { Print(node.body); });
  }

  void Write(const Instruction& node) {
    Line("T.", NameOf(node.op), "(", exprs_.List(node.args), ")");
  }

  void Axes(const std::vector<IterVar>& iters) {
    const auto is_whole_loop = [&](const IterVar& iter) {
      const auto loop = extents_.find(Var::From(iter.value));
      return loop != extents_.end() && StructuralEqual(loop->second, iter.extent);
    };
    if (iters.size() < 2 || !std::all_of(iters.begin(), iters.end(), is_whole_loop)) {
      for (const IterVar& iter : iters) {
        const std::string range = exprs_.List({iter.extent, iter.value});
        Line(exprs_.Declare(iter.var), " = T.axis.", NameOf(iter.kind), "(", range, ")");
      }
      return;
    }
    std::vector<std::string> vars;
    std::vector<Expr> loops;
    std::string kinds;
    for (const IterVar& iter : iters) {
      vars.push_back(exprs_.Declare(iter.var));
      loops.push_back(iter.value);
      kinds += iter.kind == IterKind::kSpatial ? 'S' : 'R';
    }
    Line(Join(vars), " = T.axis.remap(\"", kinds, "\", [", exprs_.List(loops), "])");
  }

  ExprPrinter exprs_;
  VarMap extents_;  ///< Of the loops that start at 0.
  std::vector<std::string> lines_;
  size_t depth_ = 0;
};

}  // namespace

std::string Script(const PrimFunc& func, std::string_view name) {
  return func.defined() ? StmtPrinter().Function(func, name) : "None";
}

std::ostream& operator<<(std::ostream& stream, const Stmt& stmt) {
  return stream << StmtPrinter().Fragment(stmt);
}

std::ostream& operator<<(std::ostream& stream, const PrimFunc& func) {
  return stream << Script(func);
}

}  // namespace tvm::tir
