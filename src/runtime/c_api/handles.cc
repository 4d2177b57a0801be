#include "runtime/c_api/handles.h"

#include <mutex>
#include <unordered_map>

#include "runtime/c_api/boundary.h"
#include "runtime/device_api.h"
#include "runtime/os/turn_lock.h"
#include "runtime/tensor_layout.h"
#include "support/error.h"

namespace tvm::runtime::c_api {
namespace {

constexpr DataType kCBool = DataType::UInt(1);

struct Entry {
  Value value;
  int64_t references = 1;
  bool is_global = false;
  /// Copies of a tensor's own, since C programs write to them: `array->data = buffer`.
  DLTensor tensor{};
  ShapeTuple shape{};
  ShapeTuple strides{};
};

/// An entry must be destroyed outside the lock, because that may run a C finalizer.
struct Table {
  TurnLock lock;
  std::unordered_map<const void*, std::shared_ptr<Entry>> entries;
};

/// It is never destroyed, so that handles may be freed as the process exits.
Table& Handles() {
  static auto* table = new Table();
  return *table;
}

std::shared_ptr<Entry> Find(const void* handle) {
  Table& table = Handles();
  const std::lock_guard turn(table.lock);
  const auto found = table.entries.find(handle);
  return found == table.entries.end() ? nullptr : found->second;
}

void Insert(const void* handle, const std::shared_ptr<Entry>& entry) {
  const std::lock_guard turn(Handles().lock);
  Handles().entries.emplace(handle, entry);
}

Kind KindOf(const Value& value) {
  if (value.Is<Module>()) return Kind::kModule;
  if (value.Is<PackedFunc>()) return Kind::kFunction;
  if (value.Is<NDArray>()) return Kind::kTensor;
  return value.Is<void*>() ? Kind::kResult : Kind::kObject;
}

std::shared_ptr<Entry> Expect(const void* handle, Kind kind, const char* subject) {
  static constexpr const char* kNames[] = {"an object", "a module", "a function", "a tensor",
                                           "a running callback's result"};
  const char* wanted = kNames[static_cast<int>(kind)];
  std::shared_ptr<Entry> entry = Find(NotNull(handle, subject));
  if (entry == nullptr) {
    throw InvalidInput(subject, " is not the handle of ", wanted,
                       ": libtvm did not make it, or it has been freed.");
  }
  const Kind found = KindOf(entry->value);
  if (found == kind || (kind == Kind::kObject && found != Kind::kResult)) return entry;
  throw InvalidInput(subject, " is ", entry->value.Describe(), ", but must be ", wanted, ".");
}

NDArray ViewOf(DLTensor tensor, const std::shared_ptr<Entry>& entry, const char* subject) {
  if (tensor.ndim > 0 && tensor.shape == nullptr) throw InvalidInput(subject, " has a null shape.");
  bool read_only = false;
  if (entry != nullptr) {
    const auto& array = entry->value.As<NDArray>();
    if (StillDescribes(tensor, array)) return array;
    read_only = array.IsReadOnly() && tensor.data == array->data;
  }
  tensor.dtype = FromCType(tensor.dtype);
  return NDArray::FromExternalDLTensor(tensor, entry, read_only);
}

}  // namespace

void* NewHandle(const Value& value) {
  const auto entry = std::make_shared<Entry>(Entry{value});
  DLTensor& tensor = entry->tensor;
  if (value.Is<NDArray>()) {
    const auto& array = value.As<NDArray>();
    tensor = *array.operator->();
    tensor.dtype = ToCType(array.DataType());
    entry->shape = array.Shape();
    tensor.shape = entry->shape.data();
    if (!array.IsContiguous()) {
      entry->strides.assign(array->strides, array->strides + array->ndim);
      tensor.strides = entry->strides.data();
    }
  }
  Insert(&tensor, entry);
  return &tensor;
}

void* GlobalHandle(const PackedFunc* function) {
  Insert(function, std::make_shared<Entry>(Entry{.value = *function, .is_global = true}));
  return const_cast<PackedFunc*>(function);
}

Value ValueOf(const void* handle, Kind kind, const char* subject) {
  const std::shared_ptr<Entry> entry = Expect(handle, kind, subject);
  if (entry->value.Is<NDArray>()) return ViewOf(entry->tensor, entry, subject);
  return entry->value;
}

void Retain(const void* handle, const char* subject) {
  const std::shared_ptr<Entry> entry = Expect(handle, Kind::kObject, subject);
  const std::lock_guard turn(Handles().lock);
  ++entry->references;
}

void Release(const void* handle, Kind kind, const char* subject) {
  if (handle == nullptr) return;
  const std::shared_ptr<Entry> entry = Expect(handle, kind, subject);
  const std::lock_guard turn(Handles().lock);
  if (!entry->is_global && --entry->references == 0) Handles().entries.erase(handle);
}

NDArray TensorOf(const DLTensor* tensor, const char* subject) {
  if (Find(NotNull(tensor, subject)) == nullptr) return ViewOf(*tensor, nullptr, subject);
  return ValueOf(tensor, Kind::kTensor, subject).As<NDArray>();
}

bool StillDescribes(const DLTensor& tensor, const NDArray& array) {
  if (tensor.ndim != array->ndim || FirstElement(tensor) != FirstElement(*array.operator->()) ||
      !IsSameDevice(tensor.device, array->device) || FromCType(tensor.dtype) != array.DataType()) {
    return false;
  }
  int64_t row_major = 1;
  for (int axis = tensor.ndim - 1; axis >= 0; --axis) {
    if (tensor.shape == nullptr || tensor.shape[axis] != array->shape[axis]) return false;
    const int64_t stride = tensor.strides != nullptr ? tensor.strides[axis] : row_major;
    const int64_t old_stride = array.IsContiguous() ? row_major : array->strides[axis];
    if (tensor.shape[axis] > 1 && stride != old_stride) return false;
    row_major *= tensor.shape[axis];
  }
  return true;
}

DataType FromCType(DLDataType type) {
  return DataType(type) == kCBool ? DataType::Bool() : DataType(type);
}

DLDataType ToCType(DataType type) { return type == DataType::Bool() ? kCBool : type; }

}  // namespace tvm::runtime::c_api
