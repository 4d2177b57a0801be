#include <pybind11/numpy.h>

#include <vector>

#include "python/runtime/gil.h"
#include "python/runtime/interchange.h"
#include "runtime/narrow_type.h"
#include "support/error.h"

namespace py = pybind11;

namespace tvm::python {
namespace {

using runtime::NDArray;

DataType FromNumPyType(const py::dtype& dtype) {
  const int bits = static_cast<int>(dtype.itemsize()) * 8;
  if (dtype.kind() == 'b') return DataType::Bool();
  if (dtype.kind() == 'i' && bits >= 8) return DataType::Int(bits);
  if (dtype.kind() == 'u' && bits >= 8) return DataType::UInt(bits);
  if (dtype.kind() == 'f' && bits >= 16 && bits <= 64) return DataType::Float(bits);
  const std::string name = py::str(dtype);
  if (name == "bfloat16") return DataType::BFloat(16);
  for (const runtime::NarrowType& narrow : runtime::kNarrowTypes)
    if (narrow.name == name) return narrow.dtype;
  throw InvalidInput("a NumPy array of type ", name, " cannot be a tensor. Convert it to a bool, ",
                     "integer or floating type with astype().");
}

py::dtype ToNumPyType(DataType dtype) {
  if (dtype == DataType::BFloat(16) || runtime::IsNarrow(dtype)) {
    return py::dtype::from_args(py::module_::import("ml_dtypes").attr(dtype.ToString().c_str()));
  }
  // A file or another library may claim any width.
  const int bits = dtype.bits();
  const bool is_wide = bits == 16 || bits == 32 || bits == 64;
  if (dtype == DataType::Bool() || (dtype.is_integer() && (bits == 8 || is_wide)) ||
      (dtype.code() == DataType::kFloat && is_wide)) {
    return py::dtype(dtype.ToString());
  }
  throw Unsupported("NumPy has no type for ", dtype, ".");
}

bool FitsDLPack(const py::array& array) {
  if (array.dtype().byteorder() == '>') return false;
  for (py::ssize_t axis = 0; axis < array.ndim(); ++axis) {
    if (array.shape(axis) > 1 && array.strides(axis) % array.itemsize() != 0) return false;
  }
  return true;
}

NDArray View(const py::array& array, DataType dtype, bool read_only) {
  static_assert(std::is_same_v<py::ssize_t, int64_t>);
  DLTensor tensor{const_cast<void*>(array.data()),
                  {kDLCPU, 0},
                  static_cast<int>(array.ndim()),
                  dtype,
                  const_cast<int64_t*>(array.shape())};
  std::vector<int64_t> strides;
  if ((array.flags() & py::array::c_style) == 0) {
    for (int axis = 0; axis < tensor.ndim; ++axis) {
      strides.push_back(array.strides(axis) / dtype.bytes());
    }
    tensor.strides = strides.data();
  }
  return NDArray::FromExternalDLTensor(tensor, Share(array), read_only);
}

}  // namespace

std::optional<NDArray> ViewOfNumPy(py::handle object) {
  if (!py::isinstance<py::array>(object)) return std::nullopt;
  const auto array = py::reinterpret_borrow<py::array>(object);
  const DataType dtype = FromNumPyType(array.dtype());
  if (FitsDLPack(array)) return View(array, dtype, !array.writeable());
  return View(array.attr("astype")(ToNumPyType(dtype), "C"), dtype, /*read_only=*/true);
}

py::object NumPyView(const NDArray& tensor) {
  if (tensor->device.device_type != kDLCPU) {
    throw InvalidInput("NumPy can only view tensors on the CPU. Copy this one with numpy().");
  }
  // A vector type's lanes become a last axis.
  const DataType dtype = tensor.DataType();
  std::vector<int64_t> shape = tensor.Shape();
  std::vector<int64_t> strides;
  for (int axis = 0; tensor->strides != nullptr && axis < tensor->ndim; ++axis) {
    strides.push_back(tensor->strides[axis] * dtype.bytes() * dtype.lanes());
  }
  if (!dtype.is_scalar()) {
    shape.push_back(dtype.lanes());
    if (!strides.empty()) strides.push_back(dtype.bytes());
  }
  py::array view(ToNumPyType(dtype.element_of()), shape, strides, tensor->data, py::cast(tensor));
  if (tensor.IsReadOnly()) view.attr("flags").attr("writeable") = false;
  return view;
}

}  // namespace tvm::python
