#include "python/runtime/value.h"

#include "python/runtime/gil.h"
#include "python/runtime/interchange.h"
#include "support/error.h"

namespace py = pybind11;

namespace tvm::python {
namespace {

using runtime::Array;
using runtime::Module;
using runtime::NDArray;
using runtime::PackedFunc;
using runtime::TVMArgs;
using runtime::Value;

/// Deeper than any real argument, and reached soon by a list that contains itself.
constexpr int kDeepestNesting = 64;

py::tuple ToTuple(TVMArgs values) {
  py::tuple tuple(values.size());
  for (int index = 0; index < values.size(); ++index) tuple[index] = FromValue(values[index]);
  return tuple;
}

/// An exception of the callable passes through C++ and reaches Python with its own type.
PackedFunc WrapCallable(py::handle callable) {
  return PackedFunc([shared = Share(py::reinterpret_borrow<py::object>(callable))](
                        TVMArgs arguments, Value* result) {
    const py::gil_scoped_acquire gil;
    *result = ToValue(py::handle(shared.get())(*ToTuple(arguments)));
  });
}

int64_t ToInteger(py::handle object) {
  int overflow = 0;
  const int64_t integer = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow != 0) throw InvalidInput("an integer does not fit in 64 bits.");
  return integer;
}

Value Convert(py::handle object, int depth) {
  if (depth > kDeepestNesting) throw InvalidInput("a sequence is nested too deeply.");
  if (auto array = ViewOfNumPy(object)) return *std::move(array);
  if (object.is_none()) return {};
  if (py::isinstance<py::bool_>(object)) return object.cast<bool>();
  if (py::isinstance<py::int_>(object)) return ToInteger(object);
  if (py::isinstance<py::float_>(object)) return object.cast<double>();
  if (py::isinstance<py::bytes>(object) || py::isinstance<py::bytearray>(object)) {
    return runtime::Bytes{object.cast<std::string>()};
  }
  if (PyUnicode_Check(object.ptr())) return std::string(py::reinterpret_borrow<py::str>(object));
  if (auto tensor = AsTensor(object)) return *std::move(tensor);
  if (py::isinstance<Device>(object)) return object.cast<Device>();
  if (py::isinstance<Module>(object)) return object.cast<Module>();
  if (py::isinstance<PackedFunc>(object)) return object.cast<PackedFunc>();
  if (py::isinstance<py::tuple>(object) || py::isinstance<py::list>(object)) {
    Array items;
    for (py::handle item : object) items.push_back(Convert(item, depth + 1));
    return {std::move(items)};
  }
  if (py::isinstance(object, py::module_::import("numpy").attr("generic"))) {
    return Convert(object.attr("item")(), depth + 1);
  }
  if (py::isinstance(object, py::module_::import("ctypes").attr("c_void_p"))) {
    const py::object address = object.attr("value");
    return address.is_none() ? nullptr : PyLong_AsVoidPtr(address.ptr());
  }
  if (PyCallable_Check(object.ptr()) != 0) return WrapCallable(object);
  throw InvalidInput("an object of type ", Py_TYPE(object.ptr())->tp_name,
                     " cannot be passed to a packed function.");
}

struct ToPython {
  py::object operator()(std::monostate /*none*/) const { return py::none(); }
  py::object operator()(DataType dtype) const { return py::str(dtype.ToString()); }
  py::object operator()(const runtime::Bytes& bytes) const { return py::bytes(bytes.data); }
  py::object operator()(const Array& items) const { return ToTuple(items); }
  py::object operator()(void* address) const {
    return py::module_::import("ctypes").attr("c_void_p")(reinterpret_cast<uintptr_t>(address));
  }
  template <typename Plain>
  py::object operator()(const Plain& plain) const {
    if constexpr (requires { plain.defined(); }) {
      if (!plain.defined()) return py::none();
    }
    return py::cast(plain, py::return_value_policy::copy);
  }
};

}  // namespace

std::optional<NDArray> AsTensor(py::handle object) {
  if (py::isinstance<NDArray>(object)) return object.cast<NDArray>();
  if (auto array = ViewOfNumPy(object)) return array;
  return ImportDLPack(object);
}

Value ToValue(py::handle object) { return Convert(object, 0); }

Array ToArguments(const py::tuple& arguments) {
  Array values;
  values.reserve(arguments.size());
  try {
    for (py::handle argument : arguments) values.push_back(ToValue(argument));
  } catch (const Error& error) {
    throw Error(error.kind(), Text("argument ", values.size(), ": ", error.what()));
  }
  return values;
}

py::object FromValue(const Value& value) { return std::visit(ToPython(), value.variant()); }

}  // namespace tvm::python
