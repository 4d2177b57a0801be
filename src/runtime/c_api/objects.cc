// The C API's references to, and types of, any handle.

#include <tvm/runtime/c_runtime_api.h>

#include <cstring>
#include <new>

#include "runtime/c_api/boundary.h"
#include "runtime/c_api/handles.h"
#include "support/error.h"

namespace tvm::runtime::c_api {
namespace {

struct ObjectType {
  unsigned index;
  const char* key;
};

constexpr ObjectType kRoot{0, "runtime.Object"};
constexpr ObjectType kModule{1, "runtime.Module"};
constexpr ObjectType kTensor{2, "runtime.NDArray"};
constexpr ObjectType kSequence{4, "Array"};
constexpr ObjectType kFunction{7, "runtime.PackedFunc"};
constexpr ObjectType kTypes[] = {kRoot, kModule, kTensor, kSequence, kFunction};

const ObjectType& TypeAt(unsigned index) {
  for (const ObjectType& type : kTypes) {
    if (type.index == index) return type;
  }
  throw InvalidInput("no type of object has the index ", index, ".");
}

const ObjectType& TypeNamed(const char* key) {
  for (const ObjectType& type : kTypes) {
    if (std::strcmp(type.key, key) == 0) return type;
  }
  throw InvalidInput("no type of object has the key \"", key, "\".");
}

const ObjectType& TypeOf(const Value& value) {
  if (value.Is<Module>()) return kModule;
  if (value.Is<NDArray>()) return kTensor;
  return value.Is<PackedFunc>() ? kFunction : kSequence;
}

}  // namespace

extern "C" {

int TVMObjectRetain(TVMObjectHandle obj) {
  return Guarded([&] {
    if (obj != nullptr) Retain(obj, "TVMObjectRetain: obj");
  });
}

int TVMObjectFree(TVMObjectHandle obj) {
  return Guarded([&] { Release(obj, Kind::kObject, "TVMObjectFree: obj"); });
}

int TVMObjectGetTypeIndex(TVMObjectHandle obj, unsigned* out_tindex) {
  return Guarded([&] {
    *NotNull(out_tindex, "TVMObjectGetTypeIndex: out_tindex") =
        TypeOf(ValueOf(obj, Kind::kObject, "TVMObjectGetTypeIndex: obj")).index;
  });
}

int TVMObjectTypeKey2Index(const char* type_key, unsigned* out_tindex) {
  return Guarded([&] {
    *NotNull(out_tindex, "TVMObjectTypeKey2Index: out_tindex") =
        TypeNamed(NotNull(type_key, "TVMObjectTypeKey2Index: type_key")).index;
  });
}

int TVMObjectTypeIndex2Key(unsigned tindex, char** out_type_key) {
  return Guarded([&] {
    NotNull(out_type_key, "TVMObjectTypeIndex2Key: out_type_key");
    *out_type_key = strdup(TypeAt(tindex).key);
    if (*out_type_key == nullptr) throw std::bad_alloc();
  });
}

int TVMObjectDerivedFrom(uint32_t child_type_index, uint32_t parent_type_index, int* is_derived) {
  return Guarded([&] {
    const unsigned child = TypeAt(child_type_index).index;
    const unsigned parent = TypeAt(parent_type_index).index;
    *NotNull(is_derived, "TVMObjectDerivedFrom: is_derived") =
        parent == child || parent == kRoot.index;
  });
}

}  // extern "C"

}  // namespace tvm::runtime::c_api
