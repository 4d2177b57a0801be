#include <memory>
#include <vector>

#include "python/runtime/dlpack_versioned.h"
#include "python/runtime/interchange.h"
#include "python/runtime/streams.h"
#include "support/error.h"

namespace py = pybind11;

namespace tvm::python {
namespace {

using runtime::NDArray;

constexpr DLPackVersion kVersion{1, 0};

template <typename Managed>
constexpr bool kIsVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

/// A capsule is renamed when its tensor is taken, which tells its destructor to leave that alone.
template <typename Managed>
constexpr const char* kFreshName = kIsVersioned<Managed> ? "dltensor_versioned" : "dltensor";
template <typename Managed>
constexpr const char* kUsedName =
    kIsVersioned<Managed> ? "used_dltensor_versioned" : "used_dltensor";

/// DLPack packs elements of less than a byte, and our tensors do not.
void ExpectWholeBytes(DLDataType dtype) {
  if (dtype.bits % 8 == 0) return;
  throw Unsupported("a tensor of ", DataType(dtype), " cannot pass through DLPack.");
}

template <typename Managed>
Managed* Peek(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kFreshName<Managed>) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, kFreshName<Managed>));
}

template <typename Managed>
NDArray Take(PyObject* capsule, Managed* managed, bool read_only) {
  ExpectWholeBytes(managed->dl_tensor.dtype);
  PyCapsule_SetName(capsule, kUsedName<Managed>);
  const std::shared_ptr<Managed> owner(managed, [](Managed* taken) {
    if (taken->deleter != nullptr) taken->deleter(taken);
  });
  return NDArray::FromExternalDLTensor(managed->dl_tensor, owner, read_only);
}

NDArray FromCapsule(PyObject* capsule) {
  if (auto* managed = Peek<DLManagedTensor>(capsule)) return Take(capsule, managed, false);
  auto* managed = Peek<DLManagedTensorVersioned>(capsule);
  if (managed == nullptr) {
    throw InvalidInput("this capsule holds no DLPack tensor, or its tensor was already taken.");
  }
  if (managed->version.major != kVersion.major) {
    throw Unsupported("this tensor uses DLPack ", managed->version.major, ", and we know only 1.");
  }
  // Writing to a copy would never reach the caller's array.
  constexpr uint64_t kNotWritable = DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED;
  return Take(capsule, managed, (managed->flags & kNotWritable) != 0);
}

py::object AskForCapsule(py::handle object, const py::dict& keywords) {
  const py::object method = object.attr("__dlpack__");
  try {
    return method(py::arg("max_version") = py::make_tuple(kVersion.major, kVersion.minor),
                  **keywords);
  } catch (py::error_already_set& error) {
    // This is how the protocol says that a library predates versions.
    if (!error.matches(PyExc_TypeError)) throw;
    return method(**keywords);
  }
}

template <typename Managed>
struct Exported {
  Managed managed{};
  NDArray tensor;
  std::vector<int64_t> strides;
};

template <typename Managed>
py::capsule ToCapsule(const NDArray& tensor, uint64_t flags) {
  ExpectWholeBytes(tensor->dtype);
  auto* exported = new Exported<Managed>{{}, tensor, std::vector<int64_t>(tensor->ndim)};
  Managed& managed = exported->managed;
  managed.dl_tensor = *tensor.operator->();
  managed.manager_ctx = exported;
  managed.deleter = [](Managed* self) {
    delete static_cast<Exported<Managed>*>(self->manager_ctx);
  };
  if constexpr (kIsVersioned<Managed>) {
    managed.version = kVersion;
    managed.flags = flags;
  }
  // Later versions of DLPack forbid null strides.
  if (tensor.IsContiguous()) {
    int64_t stride = 1;
    for (int axis = tensor->ndim - 1; axis >= 0; --axis) {
      exported->strides[axis] = stride;
      stride *= std::max<int64_t>(tensor->shape[axis], 1);
    }
    managed.dl_tensor.strides = exported->strides.data();
  }
  return py::capsule(&managed, kFreshName<Managed>, [](PyObject* capsule) {
    if (Managed* untaken = Peek<Managed>(capsule)) untaken->deleter(untaken);
  });
}

}  // namespace

std::optional<NDArray> ImportDLPack(py::handle object) {
  if (py::isinstance<py::capsule>(object)) return FromCapsule(object.ptr());
  if (!py::hasattr(object, "__dlpack__")) return std::nullopt;
  const StreamHandover handover(object);
  return handover.Complete(FromCapsule(AskForCapsule(object, handover.keywords()).ptr()));
}

py::capsule ExportDLPack(const NDArray& tensor, bool versioned, bool is_copy) {
  if (versioned) {
    return ToCapsule<DLManagedTensorVersioned>(
        tensor, (tensor.IsReadOnly() ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) |
                    (is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0));
  }
  if (tensor.IsReadOnly()) throw py::buffer_error("DLPack before 1.0 cannot share read-only data.");
  return ToCapsule<DLManagedTensor>(tensor, 0);
}

}  // namespace tvm::python
