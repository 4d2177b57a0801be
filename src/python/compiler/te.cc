#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "arith/user_analyzer.h"
#include "ops/definition_at.h"
#include "python/compiler/bindings.h"
#include "python/compiler/tir_casters.h"
#include "python/runtime/interruptible.h"
#include "support/error.h"
#include "te/user_definition.h"
#include "tir/op.h"
#include "tir/spelling.h"
#include "tir/traverse.h"
#include "tir/verifier.h"

// What tvm.tir, te, topi and arith are written in. Python promotes and checks operands.

namespace py = pybind11;

namespace tvm::python {
namespace {

using tir::Buffer;
using tir::Expr;
using tir::Stmt;
using tir::Var;
using Exprs = std::vector<Expr>;
template <typename Key, typename Value>
using Pairs = std::vector<std::pair<Key, Value>>;

template <typename Enum>
Enum Named(std::string_view name, Enum last) {
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (tir::NameOf(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
  }
  throw InternalError("there is no operation ", name);
}

tir::BinaryOp BinaryNamed(std::string_view name) { return Named(name, tir::BinaryOp::kShiftRight); }

/// The output, the axes, the value, the reducer's name, and each reduction axis with its extent.
using StageParts =
    std::tuple<Buffer, std::vector<Var>, Expr, std::optional<std::string>, Pairs<Var, Expr>>;

te::Stage ToStage(const StageParts& parts) {
  const auto& [output, axes, value, reducer, reduction_axes] = parts;
  te::Stage stage{output, axes, value};
  if (reducer) stage.reducer = BinaryNamed(*reducer);
  for (const auto& [var, extent] : reduction_axes) stage.reduction_axes.push_back({var, extent});
  return stage;
}

std::vector<te::Stage> ToStages(const std::vector<StageParts>& parts) {
  std::vector<te::Stage> stages;
  std::transform(parts.begin(), parts.end(), std::back_inserter(stages), ToStage);
  return stages;
}

StageParts ToParts(const te::Stage& stage) {
  std::optional<std::string> reducer;
  if (stage.reducer) reducer = tir::NameOf(*stage.reducer);
  Pairs<Var, Expr> reduction_axes;
  for (const te::Axis& axis : stage.reduction_axes)
    reduction_axes.emplace_back(axis.var, axis.extent);
  return {stage.output, stage.axes, stage.value, reducer, reduction_axes};
}

/// Replaces variables by values, and the loads of each stage's output by that stage's value.
Expr Instantiate(const Expr& expr, const Pairs<Var, Expr>& values,
                 const std::vector<StageParts>& inlined) {
  ir::IdentityMap<Buffer, te::Stage> stages;
  for (const te::Stage& stage : ToStages(inlined)) stages[stage.output] = stage;
  const Expr substituted = tir::Substitute(expr, {values.begin(), values.end()});
  return tir::RewriteExprs(substituted, [&](const Expr& node) {
    const auto* load = node.As<tir::Load>();
    if (load == nullptr || !stages.contains(load->buffer)) return node;
    return te::ValueAt(stages.at(load->buffer), load->indices);
  });
}

Stmt Rebind(Stmt body, const Pairs<Var, Expr>& values, const Pairs<Buffer, Buffer>& buffers) {
  for (const auto& [from, to] : buffers) body = tir::ReplaceBuffer(body, from, to);
  return tir::Substitute(body, {values.begin(), values.end()});
}

std::vector<Buffer> WrittenBuffers(const Stmt& body) {
  std::vector<Buffer> written;
  for (const arith::Access& access : arith::CollectAccesses(body)) {
    if (access.is_write) written.push_back(access.buffer);
  }
  return written;
}

Expr MakeExternalCall(std::string_view op, std::string_view dtype, Exprs args) {
  const tir::Call call{
      {DataType::Parse(dtype)}, Named(op, tir::Intrinsic::kPackedTensor), std::move(args)};
  if (tir::IsExternal(call.op) && tir::HasValidTypes(call)) return call;
  throw InvalidInput(op, " cannot take ", ListText(call.args), " and give ", dtype);
}

/// A tuple is `Ints`, a list is `Exprs`, and the string named "dtype" is a `DataType`.
graph::Attribute ToAttribute(const std::string& name, const py::handle& value) {
  if (name == "dtype") return DataType::Parse(value.cast<std::string>());
  if (py::isinstance<py::str>(value)) return value.cast<std::string>();
  if (py::isinstance<py::float_>(value)) return value.cast<double>();
  if (py::isinstance<py::tuple>(value)) return value.cast<graph::Ints>();
  if (py::isinstance<py::list>(value)) return value.cast<Exprs>();
  return value.cast<int64_t>();
}

/// The inputs, the stages, their shapes and the checks.
py::tuple DefineOperator(const std::string& name, const std::vector<Buffer>& inputs,
                         const py::dict& arguments) {
  graph::Attributes attributes;
  for (const auto& [key, value] : arguments)
    attributes.entries[key.cast<std::string>()] = ToAttribute(key.cast<std::string>(), value);
  const ops::AppliedOperator applied = ops::DefinitionAt(name, inputs, std::move(attributes));
  std::vector<StageParts> stages;
  for (const te::Stage& stage : applied.definition.stages) stages.push_back(ToParts(stage));
  return py::make_tuple(applied.definition.inputs, stages, applied.shapes,
                        std::vector<Stmt>(applied.checks.begin(), applied.checks.end()));
}

void BindDefinitions(py::module_& module) {
  using te::UserDefinition;
  using Stages = std::vector<StageParts>;
  py::class_<UserDefinition>(module, "UserDefinition")
      .def(py::init([](std::vector<tir::Param> params) {
        return UserDefinition{{}, std::move(params)};
      }))
      .def("add_stage", [](UserDefinition& self,
                           const StageParts& stage) { self.steps.emplace_back(ToStage(stage)); })
      .def("add_fold",
           [](UserDefinition& self, const std::string& name, const Stages& stages,
              const Exprs& initial) {
             self.steps.emplace_back(te::Fold{name, ToStages(stages), initial});
           })
      .def("add_scan",
           [](UserDefinition& self, const std::string& name,
              const std::vector<std::array<Buffer, 4>>& states, const Stages& cell) {
             te::Scan scan{name, {}, ToStages(cell)};
             for (const auto& [placeholder, init, update, output] : states)
               scan.states.push_back({placeholder, init, update, output});
             self.steps.emplace_back(std::move(scan));
           })
      .def("add_extern",
           [](UserDefinition& self, const std::string& name, const std::vector<Buffer>& outputs,
              const Stmt& body) {
             self.steps.emplace_back(te::Extern{name, outputs, body});
           })
      .def("add_check", [](UserDefinition& self,
                           const Stmt& check) { self.checks.push_back(*check.As<tir::Assert>()); })
      .def(
          "create_prim_func", [](const UserDefinition& self) { return te::CreatePrimFunc(self); },
          py::call_guard<Interruptible>());
  module.def("instantiate", Instantiate);
  module.def("rebind", Rebind);
  module.def("written_buffers", WrittenBuffers);
  module.def("define_operator", DefineOperator);
}

void BindAnalyzer(py::module_& module) {
  using arith::UserAnalyzer;
  py::class_<UserAnalyzer>(module, "UserAnalyzer")
      .def(py::init<std::vector<UserAnalyzer::Range>, Exprs>())
      .def("simplify", &UserAnalyzer::Simplify)
      .def("congruence", &UserAnalyzer::CongruenceOf)
      .def("bounds",
           [](UserAnalyzer& self, const Expr& expr) {
             const arith::Bounds bounds = self.BoundsOf(expr);
             return std::pair(bounds.min, bounds.max);
           })
      .def("relax", [](UserAnalyzer& self, const Expr& expr) {
        const std::optional<arith::Interval> limits = self.Relax(expr);
        return limits ? Exprs{limits->min, limits->max} : Exprs{};
      });
}

}  // namespace

void BindTe(py::module_& module) {
  using Type = std::string_view;
  module.def("make_int", [](Type dtype, int64_t value) {
    return tir::IntConst(DataType::Parse(dtype), value);
  });
  module.def("make_float",
             [](Type dtype, double value) { return tir::Const(DataType::Parse(dtype), value); });
  module.def("make_var", [](std::string name, Type dtype, bool is_size) -> Expr {
    tir::Variable variable{{DataType::Parse(dtype)}, std::move(name)};
    if (is_size) variable.min = 0;
    return variable;
  });
  module.def("make_buffer", [](std::string name, Type dtype, std::vector<Expr> shape) {
    return tir::Buffer(std::move(name), DataType::Parse(dtype), std::move(shape));
  });
  module.def("make_load", [](const tir::Buffer& buffer, std::vector<Expr> indices) {
    return buffer(std::move(indices));
  });
  module.def("make_cast", [](Type dtype, const Expr& value) {
    return tir::CastTo(DataType::Parse(dtype), value);
  });
  module.def("make_reinterpret", [](Type dtype, const Expr& value) {
    return tir::Reinterpret(DataType::Parse(dtype), value);
  });
  module.def("make_binary", [](std::string_view op, const Expr& a, const Expr& b) {
    return tir::MakeBinary(BinaryNamed(op), a, b);
  });
  module.def("make_select", tir::MakeSelect);
  module.def("make_call", [](std::string_view op, std::vector<Expr> args) {
    return tir::MakeCall(Named(op, tir::Intrinsic::kIfThenElse), std::move(args));
  });
  module.def("substitute", [](const Expr& expr, const tir::Var& var, const Expr& value) {
    return tir::Substitute(expr, {{var, value}});
  });
  module.def("reducer_identity", [](std::string_view reducer, Type dtype) {
    return te::IdentityOf(BinaryNamed(reducer), DataType::Parse(dtype));
  });
  module.def("make_text", [](std::string text) -> Expr {
    return tir::StringImm{{DataType::Handle()}, std::move(text)};
  });
  module.def("make_address", tir::AddressOf);
  module.def("make_external_call", MakeExternalCall);
  module.def("make_evaluate", [](const Expr& value) -> Stmt { return tir::Evaluate{{}, value}; });
  BindDefinitions(module);
  BindAnalyzer(module);
}

}  // namespace tvm::python
