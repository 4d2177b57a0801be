#pragma once

#include <tvm/runtime/packed_func.h>

// The values that C code holds. A handle is looked up in one table, and never followed before that,
// so a wrong one is an error rather than a crash. In each function `subject` is for messages, and
// names a C function and its parameter.

namespace tvm::runtime::c_api {

/// What a handle may stand for. A result is a `void*` that points to a callback's result.
enum class Kind { kObject, kModule, kFunction, kTensor, kResult };

/// A new handle, with one reference. A tensor's points to a DLTensor that describes it.
void* NewHandle(const Value& value);
/// The one handle of a registered function. Freeing it does nothing.
void* GlobalHandle(const PackedFunc* function);

Value ValueOf(const void* handle, Kind kind, const char* subject);
void Retain(const void* handle, const char* subject);
/// Does nothing for null.
void Release(const void* handle, Kind kind, const char* subject);

/// What any DLTensor now describes. Unless it is a handle, the elements are only borrowed.
NDArray TensorOf(const DLTensor* tensor, const char* subject);

/// Whether C has left a tensor's description as it was when `array` was made of it.
bool StillDescribes(const DLTensor& tensor, const NDArray& array);

/// Apache TVM 0.19 spells bool as uint1, which also takes a byte.
DataType FromCType(DLDataType type);
DLDataType ToCType(DataType type);

}  // namespace tvm::runtime::c_api
