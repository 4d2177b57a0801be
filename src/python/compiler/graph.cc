// The graph builder, for importers. Operators are named by strings, so none has a binding.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "graph/control_flow.h"
#include "graph/respell.h"
#include "ops/narrow.h"
#include "ops/ops.h"
#include "ops/prim_func_call.h"
#include "ops/user_operator.h"
#include "python/compiler/bindings.h"
#include "python/compiler/graph_sizes.h"
#include "python/compiler/tir_casters.h"
#include "tir/op.h"

namespace tvm::python {
namespace {

namespace py = pybind11;
using graph::Builder;
using graph::Value;
using Values = std::vector<Value>;

/// A tuple is `Ints`, a list is `Exprs`, and the string named "dtype" is a `DataType`.
graph::Attribute ToAttribute(const std::string& name, const py::handle& value) {
  if (name == "dtype") return DataType::Parse(value.cast<std::string>());
  if (py::isinstance<py::str>(value)) return value.cast<std::string>();
  if (py::isinstance<py::float_>(value)) return value.cast<double>();
  if (py::isinstance<py::tuple>(value)) return value.cast<graph::Ints>();
  if (py::isinstance<py::list>(value)) return ToExprs(value.cast<Sizes>());
  if (py::isinstance<tir::PrimFunc>(value)) return value.cast<tir::PrimFunc>();
  return value.cast<int64_t>();
}

Values Emit(Builder& builder, const std::string& name, const Values& inputs,
            const py::kwargs& arguments) {
  graph::Attributes attributes;
  for (const auto& [key, value] : arguments) {
    const auto attribute = key.cast<std::string>();
    attributes.entries[attribute] = ToAttribute(attribute, value);
  }
  Values outputs = ops::EmitOnAnyType(builder, ops::Get(name), inputs, std::move(attributes));
  for (Value& output : outputs) output = graph::WithShortSizes(builder, output);
  return outputs;
}

Values EmitPrimFunc(Builder& builder, const tir::PrimFunc& func, const Values& inputs,
                    const std::vector<std::pair<tir::Var, tir::Expr>>& values,
                    std::optional<size_t> updated_input, bool has_effect) {
  return ops::EmitPrimFuncCall(builder, {func, inputs, values, updated_input, has_effect});
}

/// The message may show both sizes, each at a `{}`.
template <tir::Expr (*kCompare)(tir::Expr, tir::Expr)>
void Require(Builder& builder, const Size& a, const Size& b, const std::string& message) {
  builder.Require(kCompare(ToExpr(a), ToExpr(b)), message, ToExprs({a, b}));
}

graph::Branch ToBranch(const py::function& write) {
  return [&write](Builder& nested) { return write(&nested).cast<Values>(); };
}

Values EmitLoop(Builder& builder, const Value& max_trips, const Value& condition,
                const Values& carried, const py::function& body,
                const std::vector<graph::Ints>& changing_axes) {
  const auto write = [&](Builder& nested, const Values& params) {
    return body(&nested, params).cast<Values>();
  };
  return graph::EmitLoop(builder, max_trips, condition, carried, write, changing_axes);
}

/// `states` holds each state's first value. States come last among the parameters and the results.
graph::Function Finish(Builder& builder, const Values& results,
                       std::vector<std::string> input_names, std::vector<std::string> output_names,
                       const Values& weights, const Values& states) {
  graph::Function function{builder.Finish(results), std::move(input_names),
                           std::move(output_names)};
  function.weights = weights;
  for (const Value& initial : states) function.states.push_back({initial});
  graph::Verify(function);
  return function;
}

void BindBuilder(py::module_& module) {
  py::class_<Builder>(module, "GraphBuilder")
      .def(py::init<>())
      .def(
          "parameter",
          [](Builder& self, const std::string& name, const std::string& dtype, const Sizes& shape) {
            return self.Parameter(name, {DataType::Parse(dtype), ToExprs(shape)});
          })
      .def("set_sources", &Builder::SetSources)
      .def("emit", Emit)
      .def("emit_function",
           [](Builder& self, const tir::PrimFunc& func, const Values& inputs, const Sizes& sizes) {
             return ops::EmitUserOperator(self, func, inputs, ToExprs(sizes));
           })
      .def("emit_prim_func", EmitPrimFunc)
      .def(
          "elements",
          [](Builder& self, const Value& value, int64_t min, int64_t max) {
            return ToSizes(self.Elements(value, min, max));
          },
          py::arg(), py::arg(), py::arg("maximum") = tir::Var::kMaxSize)
      .def("from_elements",
           [](Builder& self, const Sizes& elements, const graph::Ints& shape) {
             return self.FromElements(ToExprs(elements), tir::kIndexType, shape);
           })
      .def("require",
           [](Builder& self, const tir::Expr& condition, const std::string& message,
              const Sizes& values) { self.Require(condition, message, ToExprs(values)); })
      .def("require_equal", Require<tir::Equal>)
      .def("require_different", Require<tir::NotEqual>)
      .def("require_less", Require<(tir::operator<)>)
      .def("require_at_most", Require<(tir::operator<=)>)
      .def("emit_if",
           [](Builder& self, const Value& condition, const py::function& then_case,
              const py::function& else_case) {
             return graph::EmitIf(self, condition, ToBranch(then_case), ToBranch(else_case));
           })
      .def("emit_written_if",
           [](Builder& self, const Value& condition, Builder& then_case, const Values& first,
              Builder& else_case, const Values& second) {
             return graph::EmitIf(self, condition, then_case.Finish(first),
                                  else_case.Finish(second));
           })
      .def("emit_loop", EmitLoop, py::arg(), py::arg(), py::arg(), py::arg(),
           py::arg("changing_axes") = std::vector<graph::Ints>())
      .def("finish", Finish);
}

}  // namespace

void BindGraph(py::module_& module) {
  BindSizes(module);
  BindGraphContents(module);
  BindBuilder(module);
}

}  // namespace tvm::python
