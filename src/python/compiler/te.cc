#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "python/compiler/bindings.h"
#include "python/compiler/tir_casters.h"
#include "python/runtime/interruptible.h"
#include "support/error.h"
#include "te/user_definition.h"
#include "tir/op.h"
#include "tir/spelling.h"
#include "tir/traverse.h"

// The constructors that tvm.tir and tvm.te are written in. Python promotes and checks operands.

namespace py = pybind11;

namespace tvm::python {
namespace {

using tir::Expr;

template <typename Enum>
Enum Named(std::string_view name, Enum last) {
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (tir::NameOf(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
  }
  throw InternalError("there is no operation ", name);
}

tir::BinaryOp BinaryNamed(std::string_view name) { return Named(name, tir::BinaryOp::kShiftRight); }

/// The output, the axes, the value, the reducer's name, and each reduction axis with its extent.
using StageParts = std::tuple<tir::Buffer, std::vector<tir::Var>, Expr, std::optional<std::string>,
                              std::vector<std::pair<tir::Var, Expr>>>;

tir::PrimFunc CreatePrimFunc(const std::vector<StageParts>& stages,
                             std::vector<tir::Param> params) {
  te::UserDefinition definition{{}, std::move(params)};
  for (const auto& [output, axes, value, reducer, reduction_axes] : stages) {
    te::Stage& stage = definition.stages.emplace_back(te::Stage{output, axes, value});
    if (reducer) stage.reducer = BinaryNamed(*reducer);
    for (const auto& [var, extent] : reduction_axes) stage.reduction_axes.push_back({var, extent});
  }
  const Interruptible interruptible;
  return te::CreatePrimFunc(definition);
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
  module.def("create_prim_func", CreatePrimFunc);
}

}  // namespace tvm::python
