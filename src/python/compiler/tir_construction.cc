#include "python/compiler/tir_construction.h"

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "python/compiler/tir_casters.h"
#include "runtime/narrow_type.h"
#include "support/error.h"
#include "tir/admit.h"
#include "tir/spelling.h"

namespace py = pybind11;

namespace tvm::python {
namespace {

using namespace tir;

constexpr std::tuple kLastMembers{BinaryOp::kShiftRight, Intrinsic::kPackedTensor,
                                  ForKind::kThreadZ,     IterKind::kReduce,
                                  Scope::kFragment,      TileOp::kPipeline,
                                  ErrorKind::kInternal,  InstructionOp::kMultiplyMatrices};

template <typename Enum>
std::vector<std::string_view> NamesOf() {
  std::vector<std::string_view> names;
  for (int i = 0; i <= static_cast<int>(std::get<Enum>(kLastMembers)); ++i) {
    names.push_back(NameOf(static_cast<Enum>(i)));
  }
  return names;
}

bool IsOptional(std::string_view field) {
  return field == "mask" || field == "else_case" || field == "init";
}

/// Throws `py::cast_error` if `source` is not what tir.cc's `ToPython` makes of a `T`.
template <typename T>
void Read(py::handle source, T& value) {
  if constexpr (std::is_enum_v<T>) {
    const std::vector<std::string_view> names = NamesOf<T>();
    const auto found = std::find(names.begin(), names.end(), source.cast<std::string>());
    if (found == names.end()) throw py::cast_error();
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::is_same_v<T, DataType>) {
    value = DataType::Parse(source.cast<std::string>());
    if (runtime::IsNarrow(value)) throw py::cast_error();
  } else if constexpr (std::is_same_v<T, IterVar>) {
    const Node* node = UnwrapNode(source);
    if (node == nullptr || !std::holds_alternative<IterVar>(node->value)) throw py::cast_error();
    value = std::get<IterVar>(node->value);
  } else if constexpr (std::is_same_v<T, TileAxis>) {
    const auto [groups, lanes, run] = source.cast<std::array<int64_t, 3>>();
    value = {groups, lanes, run};
  } else if constexpr (std::is_same_v<T, std::string>) {
    if (!py::isinstance<py::str>(source)) throw py::cast_error();
    value = source.cast<T>();
  } else {
    value = source.cast<T>();
  }
}

template <typename T>
void Read(py::handle source, std::vector<T>& values) {
  if (!py::isinstance<py::list>(source) && !py::isinstance<py::tuple>(source)) {
    throw py::cast_error();
  }
  for (const py::handle item : source) Read(item, values.emplace_back());
}

/// A field that is left out keeps the default of a number or a type, and None is no node.
template <typename Kind>
Kind FromFields(const py::dict& fields) {
  Kind node{};
  ir::ForEachField(node, [&]<typename T>(const char* name, T& value) {
    constexpr bool kHasDefault = std::is_arithmetic_v<T> || std::is_same_v<T, DataType>;
    const py::object source = fields.contains(name) ? py::object(fields[name]) : py::none();
    if (source.is_none() && (kHasDefault || IsOptional(name))) return;
    try {
      Read(source, value);
    } catch (const py::cast_error&) {
      throw InvalidInput("the ", name, " of a ", Kind::kName, " cannot be this ",
                         std::string(py::str(py::type::of(source).attr("__name__"))));
    }
  });
  return node;
}

template <typename H, typename... Kinds>
void MakeIfAmong(const std::tuple<Kinds...>*, std::string_view kind, const py::dict& fields,
                 py::object& result) {
  ((kind == Kinds::kName ? result = WrapNode({Admit(H(FromFields<Kinds>(fields)))}) : result), ...);
}

py::object MakeNode(std::string_view kind, const py::dict& fields) {
  if (kind == IterVar::kName) return WrapNode({FromFields<IterVar>(fields)});
  py::object result;
  MakeIfAmong<Expr>(static_cast<Expr::KindList*>(nullptr), kind, fields, result);
  MakeIfAmong<Stmt>(static_cast<Stmt::KindList*>(nullptr), kind, fields, result);
  MakeIfAmong<Buffer>(static_cast<Buffer::KindList*>(nullptr), kind, fields, result);
  if (!result) throw InvalidInput("there is no kind of node called ", kind);
  return result;
}

template <typename H>
std::pair<int64_t, int64_t> MeasureAsPair(const H& node) {
  const Measure measure = MeasureOf(node);
  return {measure.levels, measure.statements};
}

}  // namespace

void BindTirConstruction(py::module_& module) {
  module.def("make_node", MakeNode);
  module.def("measure", MeasureAsPair<Expr>);
  module.def("measure", MeasureAsPair<Stmt>);
  module.def("intrinsic_names", NamesOf<Intrinsic>);
  module.def("instruction_names", NamesOf<InstructionOp>);
}

}  // namespace tvm::python
