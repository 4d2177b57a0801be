#include "runtime/c_api/values.h"

#include "runtime/c_api/boundary.h"
#include "runtime/c_api/handles.h"
#include "support/error.h"

namespace tvm::runtime::c_api {
namespace {

thread_local const ArgumentsFromC* innermost_call = nullptr;

Bytes BytesOf(const void* pointer, const char* subject) {
  const TVMByteArray& bytes = *NotNull(static_cast<const TVMByteArray*>(pointer), subject);
  if (bytes.size == 0) return {};
  if (bytes.data == nullptr) throw InvalidInput(subject, " has null for its bytes.");
  return {std::string(bytes.data, bytes.size)};
}

/// The code of a value that C holds by a handle. One that is null is no value.
int HandleCode(const Value& value) {
  if (value.Is<NDArray>() && value.As<NDArray>().defined()) return kTVMNDArrayHandle;
  if (value.Is<Module>() && value.As<Module>().defined()) return kTVMModuleHandle;
  if (value.Is<PackedFunc>() && value.As<PackedFunc>().defined()) return kTVMPackedFuncHandle;
  return value.Is<Array>() ? kTVMObjectHandle : kTVMNullptr;
}

}  // namespace

Value FromC(TVMValue value, int code, const char* subject) {
  switch (code) {
    case kTVMArgInt:
      return value.v_int64;
    case kTVMArgBool:
      return value.v_int64 != 0;
    case kTVMArgFloat:
      return value.v_float64;
    case kTVMOpaqueHandle:
      return value.v_handle;
    case kTVMNullptr:
      return {};
    case kTVMDataType:
      return FromCType(value.v_type);
    case kDLDevice:
      return value.v_device;
    case kTVMStr:
      return NotNull(value.v_str, subject);
    case kTVMBytes:
      return BytesOf(value.v_handle, subject);
    case kTVMDLTensorHandle: {
      const auto* tensor = static_cast<const DLTensor*>(value.v_handle);
      const ArgumentsFromC* call = innermost_call;
      for (size_t i = 0; call != nullptr && i < call->converted_.size(); ++i) {
        const bool is_same = call->codes_[i] == code && call->values_[i].v_handle == tensor;
        if (is_same && StillDescribes(*tensor, call->converted_[i].As<NDArray>())) {
          return call->converted_[i];
        }
      }
      return TensorOf(tensor, subject);
    }
    case kTVMNDArrayHandle:
      return ValueOf(value.v_handle, Kind::kTensor, subject);
    case kTVMModuleHandle:
      return ValueOf(value.v_handle, Kind::kModule, subject);
    case kTVMPackedFuncHandle:
      return ValueOf(value.v_handle, Kind::kFunction, subject);
    case kTVMObjectHandle:
      return ValueOf(value.v_handle, Kind::kObject, subject);
    case kTVMObjectRValueRefArg:
      return ValueOf(*NotNull(static_cast<void**>(value.v_handle), subject), Kind::kObject,
                     subject);
    default:
      throw InvalidInput(subject, " has the type code ", code, ", which no call takes.");
  }
}

bool IsHandle(int code) {
  return code == kTVMNDArrayHandle || code == kTVMModuleHandle || code == kTVMPackedFuncHandle ||
         code == kTVMObjectHandle;
}

int ToC(const Value& value, TVMValue* to, TVMByteArray* bytes) {
  to->v_int64 = 0;
  if (value.Is<int64_t>() || value.Is<bool>()) {
    to->v_int64 = value;
    return value.Is<bool>() ? kTVMArgBool : kTVMArgInt;
  }
  if (value.Is<double>()) {
    to->v_float64 = value.As<double>();
    return kTVMArgFloat;
  }
  if (value.Is<void*>()) {
    to->v_handle = value.As<void*>();
    return kTVMOpaqueHandle;
  }
  if (value.Is<DataType>()) {
    to->v_type = ToCType(value.As<DataType>());
    return kTVMDataType;
  }
  if (value.Is<Device>()) {
    to->v_device = value.As<Device>();
    return kDLDevice;
  }
  if (value.Is<std::string>()) {
    to->v_str = value.As<std::string>().c_str();
    return kTVMStr;
  }
  if (value.Is<Bytes>()) {
    *bytes = {value.As<Bytes>().data.data(), value.As<Bytes>().data.size()};
    to->v_handle = bytes;
    return kTVMBytes;
  }
  const int code = HandleCode(value);
  if (code == kTVMNDArrayHandle && innermost_call != nullptr) {
    const ArgumentsFromC& call = *innermost_call;
    for (size_t i = 0; i < call.converted_.size(); ++i) {
      if (call.codes_[i] != kTVMDLTensorHandle && call.codes_[i] != kTVMNDArrayHandle) continue;
      if (!call.converted_[i].As<NDArray>().same_as(value.As<NDArray>())) continue;
      *to = call.values_[i];
      if (IsHandle(call.codes_[i])) Retain(to->v_handle, "TVMFuncCall: an argument");
      return call.codes_[i];
    }
  }
  if (code != kTVMNullptr) to->v_handle = NewHandle(value);
  return code;
}

ArgumentsFromC::ArgumentsFromC(const TVMValue* values, const int* codes, int count)
    : values_(values), codes_(codes), outer_(innermost_call) {
  converted_.reserve(count);
  for (int i = 0; i < count; ++i) {
    try {
      converted_.push_back(FromC(values[i], codes[i], "it"));
    } catch (const Error& error) {
      throw Error(error.kind(), Text("TVMFuncCall, argument ", i, ": ", error.what()));
    }
  }
  innermost_call = this;
}

ArgumentsFromC::~ArgumentsFromC() { innermost_call = outer_; }

LentHandles::~LentHandles() {
  // This fails only if the callback has freed what it was lent.
  for (void* handle : handles_) TVMObjectFree(handle);
  Release(result_, Kind::kResult, "a callback's result");
}

void* LentHandles::AddResult(Value* result) {
  return result_ = NewHandle(static_cast<void*>(result));
}

}  // namespace tvm::runtime::c_api
