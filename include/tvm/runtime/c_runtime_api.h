#pragma once

/* The runtime's C interface, with the names, layouts and codes of Apache TVM 0.19.
 *
 * A function that returns an int gives 0, or else -1 and a message for TVMGetLastError. Any thread
 * may call any of them. A handle is checked before it is used, so one that is null, freed or of
 * another kind is an error. The functions that free also take null, and then do nothing. */

#include <dlpack/dlpack.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** The release of Apache TVM whose interface this is. libtvm's own version is in its libinfo. */
#define TVM_VERSION "0.19.0"

#define TVM_WEAK __attribute__((weak))
#ifndef TVM_DLL
#define TVM_DLL __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef int64_t tvm_index_t;

/** Kinds of device beyond DLPack's, for programs that mention them. libtvm runs on none. */
typedef enum {
  kDLAOCL = 32,
  kDLSDAccel = 33,
  kOpenGL = 34,
  kDLMicroDev = 35,
  TVMDeviceExtType_End = 36
} TVMDeviceExtType;

/** What a TVMValue holds, and in which member. */
typedef enum {
  kTVMArgInt = 0,              /**< v_int64 */
  kTVMArgFloat = 2,            /**< v_float64 */
  kTVMOpaqueHandle = 3,        /**< v_handle: any pointer */
  kTVMNullptr = 4,             /**< No value */
  kTVMDataType = 5,            /**< v_type */
  kDLDevice = 6,               /**< v_device */
  kTVMDLTensorHandle = 7,      /**< v_handle: any DLTensor*, which is only borrowed */
  kTVMObjectHandle = 8,        /**< v_handle: a TVMObjectHandle */
  kTVMModuleHandle = 9,        /**< v_handle: a TVMModuleHandle */
  kTVMPackedFuncHandle = 10,   /**< v_handle: a TVMFunctionHandle */
  kTVMStr = 11,                /**< v_str */
  kTVMBytes = 12,              /**< v_handle: a TVMByteArray* */
  kTVMNDArrayHandle = 13,      /**< v_handle: a TVMArrayHandle */
  kTVMObjectRValueRefArg = 14, /**< v_handle: a TVMObjectHandle*, which is left as it is */
  kTVMArgBool = 15,            /**< v_int64 */
  /* Set aside for extensions. No call takes them. */
  kTVMExtBegin = 16,
  kTVMNNVMFirst = 16,
  kTVMNNVMLast = 20,
  kTVMExtReserveEnd = 64,
  kTVMExtEnd = 128
} TVMArgTypeCode;

typedef union {
  int64_t v_int64;
  double v_float64;
  void* v_handle;
  const char* v_str;
  DLDataType v_type;
  DLDevice v_device;
} TVMValue;

typedef struct {
  const char* data;
  size_t size;
} TVMByteArray;

/** A tensor that keeps its elements alive. */
typedef DLTensor* TVMArrayHandle;
typedef void* TVMModuleHandle;
typedef void* TVMFunctionHandle;
/** Any of those three, or a sequence of values. */
typedef void* TVMObjectHandle;
/** Where a callback's result goes. */
typedef void* TVMRetValueHandle;
/** A CUDA or HIP stream. Null is the default one, and the only one that other devices have. */
typedef void* TVMStreamHandle;

/* Errors */

/** The message of this thread's last failure, until its next one. It is never null. */
TVM_DLL const char* TVMGetLastError(void);
/** How a callback says why it fails. */
TVM_DLL void TVMAPISetLastError(const char* msg);

/* Modules */

/** Loads an exported library. They all have one format, so `format` is not read. */
TVM_DLL int TVMModLoadFromFile(const char* file_name, const char* format, TVMModuleHandle* out);
/** Always fails: a library holds its own device code, and can import nothing. */
TVM_DLL int TVMModImport(TVMModuleHandle mod, TVMModuleHandle dep);
/** If there is no such function, this succeeds and `*out` is null. */
TVM_DLL int TVMModGetFunction(TVMModuleHandle mod, const char* func_name, int query_imports,
                              TVMFunctionHandle* out);
/** The module's functions, and the tensors that they have returned, stay usable. */
TVM_DLL int TVMModFree(TVMModuleHandle mod);

/* Functions */

/** The arguments stay the caller's. A result that is a module, function, array or object is the
 * caller's to free. A string or bytes lasts until this thread's next call that returns one, and a
 * data type comes back as its name. A result that is not wanted may have null for both pointers. */
TVM_DLL int TVMFuncCall(TVMFunctionHandle func, TVMValue* arg_values, int* type_codes, int num_args,
                        TVMValue* ret_val, int* ret_type_code);
TVM_DLL int TVMFuncFree(TVMFunctionHandle func);
/** Takes the bytes that TVMFuncCall gave this thread. Calling it is optional. */
TVM_DLL int TVMByteArrayFree(TVMByteArray* arr);

/** A callback, whose arguments last until it returns. It gives 0, or else calls TVMAPISetLastError
 * and gives -1. */
typedef int (*TVMPackedCFunc)(TVMValue* args, int* type_codes, int num_args, TVMRetValueHandle ret,
                              void* resource_handle);
typedef void (*TVMPackedCFuncFinalizer)(void* resource_handle);
/** The type of a plug-in's entry point, for programs that have plug-ins. */
typedef int (*TVMExtensionFuncDeclarer)(TVMFunctionHandle register_func_handle);

/** `fin`, unless null, is called once nothing refers to the function any more. */
TVM_DLL int TVMFuncCreateFromCFunc(TVMPackedCFunc func, void* resource_handle,
                                   TVMPackedCFuncFinalizer fin, TVMFunctionHandle* out);
/** Gives a callback its result, which stays the callback's to free. `num_ret` must be 1. */
TVM_DLL int TVMCFuncSetReturn(TVMRetValueHandle ret, TVMValue* value, int* type_code, int num_ret);
/** Lets a callback keep a handle that is among its arguments. It must then free that. */
TVM_DLL int TVMCbArgToReturn(TVMValue* value, int* code);

/* Global functions, which C++ and Python share */

/** The function then lasts as long as the process. The handle stays the caller's. */
TVM_DLL int TVMFuncRegisterGlobal(const char* name, TVMFunctionHandle f, int override);
/** If there is no such function, this succeeds and `*out` is null. Freeing it is optional. */
TVM_DLL int TVMFuncGetGlobal(const char* name, TVMFunctionHandle* out);
/** The names last until this thread asks again. */
TVM_DLL int TVMFuncListGlobalNames(int* out_size, const char*** out_array);
TVM_DLL int TVMFuncRemoveGlobal(const char* name);

/* Tensors. The copies take any DLTensor, with any strides. */

/** A new row-major tensor, aligned to 64 bytes, whose elements are not initialized. */
TVM_DLL int TVMArrayAlloc(const tvm_index_t* shape, int ndim, int dtype_code, int dtype_bits,
                          int dtype_lanes, int device_type, int device_id, TVMArrayHandle* out);
TVM_DLL int TVMArrayFree(TVMArrayHandle handle);
/** `data` is row-major host memory, and `nbytes` must be the tensor's whole size. */
TVM_DLL int TVMArrayCopyFromBytes(TVMArrayHandle handle, void* data, size_t nbytes);
TVM_DLL int TVMArrayCopyToBytes(TVMArrayHandle handle, void* data, size_t nbytes);
/** Copies bytes in row-major order, so only the tensors' sizes in bytes must agree. */
TVM_DLL int TVMArrayCopyFromTo(TVMArrayHandle from, TVMArrayHandle to, TVMStreamHandle stream);

/** Takes over the tensor without copying. If this fails, the tensor is still the caller's. */
TVM_DLL int TVMArrayFromDLPack(DLManagedTensor* from, TVMArrayHandle* out);
/** Shares the elements until the result's deleter is called. The handle stays the caller's. */
TVM_DLL int TVMArrayToDLPack(TVMArrayHandle from, DLManagedTensor** out);
TVM_DLL void TVMDLManagedTensorCallDeleter(DLManagedTensor* dltensor);

/* Devices */

/** Memory for a DLTensor's `data`. `alignment` is 0 or a power of two. */
TVM_DLL int TVMDeviceAllocDataSpace(DLDevice dev, size_t nbytes, size_t alignment,
                                    DLDataType type_hint, void** out_data);
/** `mem_scope` must be null, empty or "global". */
TVM_DLL int TVMDeviceAllocDataSpaceWithScope(DLDevice dev, int ndim, const int64_t* shape,
                                             DLDataType dtype, const char* mem_scope,
                                             void** out_data);
TVM_DLL int TVMDeviceFreeDataSpace(DLDevice dev, void* ptr);
/** The same as TVMArrayCopyFromTo. */
TVM_DLL int TVMDeviceCopyDataFromTo(DLTensor* from, DLTensor* to, TVMStreamHandle stream);

/** Gives null on a device that has no streams. */
TVM_DLL int TVMStreamCreate(int device_type, int device_id, TVMStreamHandle* out);
TVM_DLL int TVMStreamFree(int device_type, int device_id, TVMStreamHandle stream);
/** Sends this thread's later work on the device to the stream, which may be another library's. */
TVM_DLL int TVMSetStream(int device_type, int device_id, TVMStreamHandle handle);
/** Waits for the stream and for all our work on the device. Fails if a kernel of this thread did.
 */
TVM_DLL int TVMSynchronize(int device_type, int device_id, TVMStreamHandle stream);
/** The later work of `dst` runs after all that `src` has been given so far. */
TVM_DLL int TVMStreamStreamSynchronize(int device_type, int device_id, TVMStreamHandle src,
                                       TVMStreamHandle dst);

/* Objects. The type keys are "runtime.Module", "runtime.NDArray", "runtime.PackedFunc" and "Array",
 * which derive from "runtime.Object". */

/** The handle then takes one more free. */
TVM_DLL int TVMObjectRetain(TVMObjectHandle obj);
TVM_DLL int TVMObjectFree(TVMObjectHandle obj);
TVM_DLL int TVMObjectGetTypeIndex(TVMObjectHandle obj, unsigned* out_tindex);
TVM_DLL int TVMObjectTypeKey2Index(const char* type_key, unsigned* out_tindex);
/** The key is the caller's, to give to `free`. */
TVM_DLL int TVMObjectTypeIndex2Key(unsigned tindex, char** out_type_key);
TVM_DLL int TVMObjectDerivedFrom(uint32_t child_type_index, uint32_t parent_type_index,
                                 int* is_derived);

#ifdef __cplusplus
}
#endif
