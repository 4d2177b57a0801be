#include <algorithm>

#include "support/text.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/printer.h"
#include "tir/printer/expr_printer.h"
#include "tir/spelling.h"
#include "tir/traverse.h"

namespace tvm::tir {
namespace {

bool IsPlain(const For& loop) { return loop.kind == ForKind::kSerial && IsInt(loop.min, 0); }

bool HasStaticShape(const Buffer& buffer) {
  return std::all_of(buffer->shape.begin(), buffer->shape.end(),
                     [](const Expr& extent) { return AsInt(extent).has_value(); });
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
    std::vector<std::string> declarations;
    const std::string params = Signature(func, declarations);
    Line("@T.prim_func");
    Nested(Text("def ", ir::NameSupply().Fresh(name), "(", params, ")"), [&] {
      Attributes(func);
      for (const std::string& declaration : declarations) Line(declaration);
      Print(func->body);
    });
    return Join(lines_, "\n");
  }

 private:
  /// Symbolic shapes cannot be annotations, so they go to `declarations`.
  std::string Signature(const PrimFunc& func, std::vector<std::string>& declarations) {
    ir::IdentitySet<Var> declared;
    for (const Param& param : func->params) {
      std::visit([&](const auto& object) { exprs_.Name(object); }, param);
      if (const auto* var = std::get_if<Var>(&param)) declared.insert(*var);
    }
    std::vector<std::string> params;
    for (const Param& param : func->params) {
      if (const auto* var = std::get_if<Var>(&param)) {
        params.push_back(Text(exprs_.Name(*var), ": T.", var->dtype()));
        continue;
      }
      const Buffer& buffer = std::get<Buffer>(param);
      if (HasStaticShape(buffer)) {
        params.push_back(Text(exprs_.Name(buffer), ": T.Buffer(", Describe(buffer), ")"));
        continue;
      }
      for (const Expr& extent : buffer->shape) {
        for (const Var& var : FreeVars(extent)) {
          if (!declared.insert(var).second) continue;
          declarations.push_back(Text(exprs_.Name(var), " = T.", var.dtype(), "()"));
        }
      }
      const std::string handle = exprs_.names().Fresh("var_" + buffer->name);
      params.push_back(handle + ": T.handle");
      declarations.push_back(
          Text(exprs_.Name(buffer), " = T.match_buffer(", handle, ", ", Describe(buffer), ")"));
    }
    return Join(params);
  }

  void Attributes(const PrimFunc& func) {
    std::vector<std::string> entries;
    for (const auto& [key, value] : func->attrs) {
      const auto* text = std::get_if<std::string>(&value);
      entries.push_back(ir::Quoted(key) + ": " +
                        (text != nullptr ? ir::Quoted(*text) : Text(std::get<int64_t>(value))));
    }
    if (!entries.empty()) Line("T.func_attr({", Join(entries), "})");
  }

  std::string Describe(const Buffer& buffer) {
    const std::string scope =
        buffer->scope == Scope::kGlobal ? "" : ", scope=" + ir::Quoted(NameOf(buffer->scope));
    return Text(exprs_.Tuple(buffer->shape), ", \"", buffer->dtype, '"', scope);
  }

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
    if (!node.mask.defined()) {
      const std::string element = exprs_.Element(node.buffer, node.indices);
      return Line(element, " = ", exprs_.Print(node.value));
    }
    const std::string name = exprs_.Name(node.buffer);
    const std::string indices = exprs_.List(node.indices);
    const std::string value = exprs_.Print(node.value);
    Line(name, ".vstore([", indices, "], ", value, ", predicate=", exprs_.Print(node.mask), ")");
  }

  void Write(const Sequence& node) {
    for (const Stmt& stmt : node.stmts) Print(stmt);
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
    if (!IsInt(node.min, 0)) limits = {node.min, node.min + node.extent};
    const std::string range = nest.size() > 1                 ? "T.grid"
                              : node.kind == ForKind::kSerial ? "range"
                              : IsGpuLoop(node.kind)          ? "T.thread_binding"
                                                              : Text("T.", NameOf(node.kind));
    const std::string axis =
        IsGpuLoop(node.kind) ? ", thread=" + ir::Quoted(NameOf(node.kind)) : "";
    Nested(Text("for ", Join(vars), " in ", range, "(", exprs_.List(limits), axis, ")"),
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
    Line(exprs_.Declare(node.var), ": T.", node.var.dtype(), " = ", value);
    Print(node.body);
  }

  void Write(const Allocate& node) {
    const std::string description = Describe(node.buffer);
    Line(exprs_.Declare(node.buffer), " = T.alloc_buffer(", description, ")");
    Print(node.body);
  }

  void Write(const View& node) {
    const std::string description = Describe(node.buffer);
    const std::string address = exprs_.Print(node.address);
    Line(exprs_.Declare(node.buffer), " = T.decl_buffer(", description, ", data=", address, ")");
    Print(node.body);
  }

  void Write(const Evaluate& node) { Line("T.evaluate(", exprs_.Print(node.value), ")"); }

  void Write(const Assert& node) {
    const std::string condition = exprs_.Print(node.condition);
    const std::string values =
        node.values.empty() ? "" : ".format(" + exprs_.List(node.values) + ")";
    Line("assert ", condition, ", ", ir::Quoted(node.message), values);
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
