// The graph builder, for importers. Operators are named by strings, so none has a binding.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <tvm/runtime/ndarray.h>

#include "arith/analyzer.h"
#include "graph/control_flow.h"
#include "graph/limits.h"
#include "graph/mapped_data.h"
#include "graph/respell.h"
#include "ops/narrow.h"
#include "ops/ops.h"
#include "ops/user_operator.h"
#include "python/compiler/bindings.h"
#include "python/runtime/gil.h"
#include "support/checked.h"
#include "tir/op.h"

namespace tvm::python {
namespace {

namespace py = pybind11;
using graph::Builder;
using graph::Value;
using Values = std::vector<Value>;

/// A size that is only known at run time. Arithmetic on it simplifies, and may give a plain int.
struct SymbolicSize {
  tir::Expr expr;
};
using Size = std::variant<int64_t, SymbolicSize>;
using Sizes = std::vector<Size>;

tir::Expr ToExpr(const Size& size) {
  const auto* symbolic = std::get_if<SymbolicSize>(&size);
  return symbolic != nullptr ? symbolic->expr : tir::Expr(std::get<int64_t>(size));
}

Size ToSize(const tir::Expr& expr) {
  if (const std::optional<int64_t> number = tir::AsInt(expr)) return *number;
  return SymbolicSize{expr};
}

graph::Exprs ToExprs(const Sizes& sizes) {
  graph::Exprs exprs;
  for (const Size& size : sizes) exprs.push_back(ToExpr(size));
  return exprs;
}

Sizes ToSizes(const graph::Exprs& exprs) {
  Sizes sizes;
  for (const tir::Expr& expr : exprs) sizes.push_back(ToSize(expr));
  return sizes;
}

Size Apply(tir::BinaryOp op, const Size& a, const Size& b) {
  return ToSize(arith::Simplify(tir::MakeBinary(op, ToExpr(a), ToExpr(b))));
}

/// A tuple is `Ints`, a list is `Exprs`, and the string named "dtype" is a `DataType`.
graph::Attribute ToAttribute(const std::string& name, const py::handle& value) {
  if (name == "dtype") return DataType::Parse(value.cast<std::string>());
  if (py::isinstance<py::str>(value)) return value.cast<std::string>();
  if (py::isinstance<py::float_>(value)) return value.cast<double>();
  if (py::isinstance<py::tuple>(value)) return value.cast<graph::Ints>();
  if (py::isinstance<py::list>(value)) return ToExprs(value.cast<Sizes>());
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

/// `is_mapped` promises that the data lies in a read-only mapping of a file.
Value ShareConstant(const std::string& name, const std::string& dtype, const graph::Ints& shape,
                    const py::buffer& data, bool is_mapped) {
  const graph::TensorType type{DataType::Parse(dtype), {shape.begin(), shape.end()}};
  graph::CheckLimits(type.shape);
  const py::memoryview view(data);
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(view.ptr());
  const int64_t bytes = CheckedMultiply(CheckedProduct(shape), type.dtype.bytes());
  if (buffer.len != bytes || PyBuffer_IsContiguous(&buffer, 'C') == 0)
    throw InvalidInput("the tensor \"", name, "\" is ", type, ", but has ", buffer.len, " bytes");
  if (bytes == 0) return graph::MakeConstant(name, type, std::vector<std::byte>());
  const std::shared_ptr<const std::byte> shared(Share(view),
                                                static_cast<const std::byte*>(buffer.buf));
  return graph::MakeConstant(name, type, is_mapped ? graph::MarkAsMapped(shared) : shared);
}

std::pair<graph::Function, std::vector<runtime::NDArray>> DetachWeights(graph::Function function) {
  std::vector<runtime::NDArray> tensors;
  for (const Value& weight : std::exchange(function.weights, {})) {
    const graph::Ints shape = graph::StaticShape(weight.shape());
    tensors.push_back(runtime::NDArray::Empty(shape, weight.dtype(), {kDLCPU, 0}));
    tensors.back().CopyFromBytes(weight->constant->data.get(),
                                 CheckedProduct(shape) * weight.dtype().bytes());
  }
  return {std::move(function), std::move(tensors)};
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

void BindSize(py::module_& module) {
  py::class_<SymbolicSize> size(module, "SymbolicSize");
  size.def(py::init([](const std::string& name) { return SymbolicSize{tir::Var::Size(name)}; }));
  size.def("__repr__", [](const SymbolicSize& self) { return Text(self.expr); });
  for (const auto& [name, op] :
       {std::pair{"add", tir::BinaryOp::kAdd}, std::pair{"sub", tir::BinaryOp::kSub},
        std::pair{"mul", tir::BinaryOp::kMul}, std::pair{"floordiv", tir::BinaryOp::kFloorDiv}}) {
    size.def(Text("__", name, "__").c_str(),
             [op = op](const Size& self, const Size& other) { return Apply(op, self, other); });
    size.def(Text("__r", name, "__").c_str(),
             [op = op](const Size& self, const Size& other) { return Apply(op, other, self); });
  }
  module.def("larger_size",
             [](const Size& a, const Size& b) { return Apply(tir::BinaryOp::kMax, a, b); });
}

void BindValue(py::module_& module) {
  py::class_<Value>(module, "GraphValue")
      .def_static("constant", ShareConstant, py::arg(), py::arg(), py::arg(), py::arg(),
                  py::arg("is_mapped") = false)
      .def_static("scalar",
                  [](const std::string& dtype, double value) {
                    return graph::ScalarConstant(DataType::Parse(dtype), value);
                  })
      .def_property_readonly("dtype", [](const Value& self) { return self.dtype().ToString(); })
      .def_property_readonly("shape", [](const Value& self) { return ToSizes(self.shape()); })
      .def_property_readonly("rank", [](const Value& self) { return self.rank(); })
      .def_property_readonly("has_elements",
                             [](const Value& self) { return self->elements.has_value(); })
      .def_property_readonly("scalar_value", graph::ScalarValue);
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
      .def("elements", [](Builder& self, const Value& value,
                          int64_t min) { return ToSizes(self.Elements(value, min)); })
      .def("from_elements",
           [](Builder& self, const Sizes& elements, const graph::Ints& shape) {
             return self.FromElements(ToExprs(elements), tir::kIndexType, shape);
           })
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
  BindSize(module);
  BindValue(module);
  py::class_<graph::Function>(module, "GraphFunction")
      .def("_detach_weights", DetachWeights)
      .def("__repr__", [](const graph::Function& self) { return Text(self); });
  BindBuilder(module);
}

}  // namespace tvm::python
