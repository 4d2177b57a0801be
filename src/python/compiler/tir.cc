#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <mutex>

#include "lower/pass.h"
#include "python/compiler/bindings.h"
#include "python/compiler/tir_casters.h"
#include "python/compiler/tir_construction.h"
#include "support/error.h"
#include "tir/admit.h"
#include "tir/closure.h"
#include "tir/equality.h"
#include "tir/printer.h"
#include "tir/spelling.h"

namespace py = pybind11;

namespace tvm::python {
namespace {

template <typename T>
py::object ToPython(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return py::cast(tir::NameOf(value));
  } else if constexpr (std::is_same_v<T, DataType>) {
    return py::cast(value.ToString());
  } else if constexpr (std::is_same_v<T, tir::IterVar>) {
    return WrapNode({value});
  } else if constexpr (std::is_same_v<T, tir::TileAxis>) {
    return py::make_tuple(value.groups, value.lanes, value.run);
  } else {
    return py::cast(value);
  }
}

template <typename T>
py::object ToPython(const std::vector<T>& values) {
  py::tuple items(values.size());
  for (size_t i = 0; i < values.size(); ++i) items[i] = ToPython(values[i]);
  return items;
}

/// Calls `visit` with the struct that has the node's fields.
template <typename Visitor>
auto VisitFields(const Node& node, const Visitor& visit) {
  return std::visit(
      [&]<typename T>(const T& value) {
        if constexpr (ir::HasFields<T>) {
          return visit(value);
        } else {
          return value.Visit(visit);
        }
      },
      node.value);
}

py::object FieldOf(const Node& node, std::string_view name) {
  py::object result;
  VisitFields(node, [&](const auto& fields) {
    ir::ForEachField(fields, [&](const char* field, const auto& value) {
      if (field == name) result = ToPython(value);
    });
  });
  if (!result) throw py::attribute_error(std::string(name));
  return result;
}

/// Appends (kind, family, names of the fields) for each kind.
template <typename... Kinds>
void DescribeKinds(const char* family, const std::tuple<Kinds...>*, py::list& descriptions) {
  const auto names = [](auto... field) { return py::make_tuple(field.name...); };
  (descriptions.append(py::make_tuple(Kinds::kName, family, std::apply(names, Kinds::Fields()))),
   ...);
}

py::list NodeKinds() {
  py::list descriptions;
  DescribeKinds("PrimExpr", static_cast<tir::Expr::KindList*>(nullptr), descriptions);
  DescribeKinds("Stmt", static_cast<tir::Stmt::KindList*>(nullptr), descriptions);
  DescribeKinds("Object", static_cast<std::tuple<tir::BufferNode, tir::IterVar>*>(nullptr),
                descriptions);
  return descriptions;
}

/// Equal for two nodes if they are one object. A block's axis goes by its variable.
uintptr_t IdentityOf(const Node& node) {
  if (const auto* iter = std::get_if<tir::IterVar>(&node.value)) return IdentityOf({iter->var});
  return VisitFields(node, [](const auto& fields) { return reinterpret_cast<uintptr_t>(&fields); });
}

std::string ScriptOf(const Node& node) {
  if (const auto* expr = std::get_if<tir::Expr>(&node.value)) return Text(*expr);
  if (const auto* stmt = std::get_if<tir::Stmt>(&node.value)) return Text(*stmt);
  if (const auto* iter = std::get_if<tir::IterVar>(&node.value)) return Text(iter->var);
  const auto& buffer = std::get<tir::Buffer>(node.value);
  return Text("T.Buffer(", ListText(buffer->shape), ", \"", buffer->dtype, "\")");
}

using Attributes = decltype(tir::PrimFuncNode::attrs);

/// Python's tvm.tir._function gives the class the rest of its interface.
void BindPrimFunc(py::module_& module) {
  py::class_<tir::PrimFunc>(module, "PrimFunc", "A function of the loop IR.")
      .def(py::init([](std::vector<tir::Param> params, tir::Stmt body, Attributes attrs) {
        return tir::Admit(tir::PrimFuncNode{std::move(params), std::move(body), std::move(attrs)});
      }))
      .def_property_readonly("params",
                             [](const tir::PrimFunc& func) { return ToPython(func->params); })
      .def_property_readonly("body", [](const tir::PrimFunc& func) { return func->body; })
      .def_property_readonly("_attrs", [](const tir::PrimFunc& func) { return func->attrs; })
      .def("_with_attrs",
           [](const tir::PrimFunc& func, Attributes attrs) -> tir::PrimFunc {
             return tir::PrimFuncNode{func->params, func->body, std::move(attrs)};
           })
      .def("_script", tir::Script)
      .def("same_as", [](const tir::PrimFunc& a, const tir::PrimFunc& b) { return a.same_as(b); })
      .attr("__module__") = "tvm.tir";
}

using PassResults = std::vector<std::pair<std::string, tir::PrimFunc>>;

/// For tests: starts or stops keeping the result of each lowering pass, and gives those kept.
PassResults ObservePasses(bool enabled) {
  static std::mutex mutex;
  static PassResults results;
  void (*keep)(const char*, const tir::PrimFunc&) = [](const char* pass, const tir::PrimFunc& f) {
    const std::lock_guard lock(mutex);
    results.emplace_back(pass, f);
  };
  lower::ObservePasses(enabled ? keep : nullptr);
  const std::lock_guard lock(mutex);
  return std::exchange(results, {});
}

template <typename T>
void BindEquality(py::module_& module) {
  module.def("structural_equal", [](const T& a, const T& b) { return tir::StructuralEqual(a, b); });
  module.def("structural_hash", [](const T& value) { return tir::StructuralHash(value); });
}

}  // namespace

py::object WrapNode(Node node) {
  return py::module_::import("tvm.tir._node").attr("wrap")(std::move(node));
}

const Node* UnwrapNode(py::handle object) {
  if (!py::hasattr(object, "_node")) return nullptr;
  const py::object node = object.attr("_node");
  return py::isinstance<Node>(node) ? node.cast<const Node*>() : nullptr;
}

void BindTir(py::module_& module) {
  py::class_<Node>(module, "Node")
      .def("kind",
           [](const Node& node) {
             return VisitFields(node, []<typename T>(const T&) { return T::kName; });
           })
      .def("field", FieldOf)
      .def("identity", IdentityOf)
      .def("script", ScriptOf);
  module.def("node_kinds", NodeKinds);
  BindPrimFunc(module);
  BindTirConstruction(module);
  module.def("observe_passes", ObservePasses);
  module.def("closure", tir::Closure);
  BindEquality<tir::Expr>(module);
  BindEquality<tir::Stmt>(module);
  BindEquality<tir::PrimFunc>(module);
}

}  // namespace tvm::python
