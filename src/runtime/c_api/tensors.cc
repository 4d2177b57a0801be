// The C API's tensors, copies and device memory.

#include <tvm/runtime/c_runtime_api.h>

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <new>
#include <tuple>
#include <utility>

#include "runtime/c_api/boundary.h"
#include "runtime/c_api/devices.h"
#include "runtime/c_api/handles.h"
#include "runtime/os/turn_lock.h"
#include "support/checked.h"

namespace tvm::runtime::c_api {
namespace {

/// What NDArray::Empty gives.
constexpr size_t kTensorAlignment = 64;

NDArray NewTensor(const int64_t* shape, int ndim, DLDataType dtype, Device device,
                  const char* shape_subject) {
  if (ndim < 0) throw InvalidInput("a tensor cannot have ", ndim, " axes.");
  if (ndim > 0) NotNull(shape, shape_subject);
  return NDArray::Empty(ShapeTuple(shape, shape + ndim), FromCType(dtype), device);
}

void CopyBytes(NDArray source, const NDArray& target, TVMStreamHandle stream) {
  if (source.ByteSize() != target.ByteSize()) {
    throw InvalidInput("cannot copy a tensor of ", source.ByteSize(), " bytes into one of ",
                       target.ByteSize(), " bytes.");
  }
  const bool is_from_host = source->device.device_type == kDLCPU;
  const StreamScope scope(is_from_host ? target->device : source->device, stream);
  if (source.Shape() != target.Shape() || source.DataType() != target.DataType()) {
    if (!source.IsContiguous()) source = source.CopyTo(source->device);
    source = source.CreateView(target.Shape(), target.DataType());
  }
  target.CopyFrom(source);
}

/// The memory that C holds by its address alone.
class DataSpaces {
 public:
  /// It is never destroyed, so that memory may be freed as the process exits.
  static DataSpaces& Global() {
    static auto* spaces = new DataSpaces();
    return *spaces;
  }

  void* Allocate(Device device, size_t bytes, size_t alignment) {
    if (alignment != 0 && !std::has_single_bit(alignment)) {
      throw InvalidInput("the alignment ", alignment, " is not a power of two.");
    }
    // Even an empty space needs an address of its own.
    const size_t slack = alignment > kTensorAlignment ? alignment : size_t{bytes == 0};
    if (!std::in_range<int64_t>(bytes | slack)) throw std::bad_alloc();
    const int64_t size = CheckedAdd(static_cast<int64_t>(bytes), static_cast<int64_t>(slack));
    const NDArray memory = NDArray::Empty({size}, DataType::UInt(8), device);
    const auto first = reinterpret_cast<uintptr_t>(memory->data);
    return Keep(memory, static_cast<char*>(memory->data) + -first % std::max<size_t>(alignment, 1));
  }

  void* Keep(const NDArray& memory, void* address) {
    const std::lock_guard turn(lock_);
    spaces_[{memory->device.device_type, memory->device.device_id, address}] = memory;
    return address;
  }

  void Free(Device device, const void* address) {
    NDArray memory;  // To be freed outside the lock.
    const std::lock_guard turn(lock_);
    const auto found = spaces_.find({device.device_type, device.device_id, address});
    if (found == spaces_.end()) {
      throw InvalidInput("TVMDeviceFreeDataSpace: ptr was not allocated on this device, or has ",
                         "been freed.");
    }
    memory = std::move(found->second);
    spaces_.erase(found);
  }

 private:
  TurnLock lock_;
  std::map<std::tuple<DLDeviceType, int, const void*>, NDArray> spaces_;
};

}  // namespace

extern "C" {

int TVMArrayAlloc(const tvm_index_t* shape, int ndim, int dtype_code, int dtype_bits,
                  int dtype_lanes, int device_type, int device_id, TVMArrayHandle* out) {
  return Guarded([&] {
    NotNull(out, "TVMArrayAlloc: out");
    const DLDataType dtype{static_cast<uint8_t>(dtype_code), static_cast<uint8_t>(dtype_bits),
                           static_cast<uint16_t>(dtype_lanes)};
    if (dtype.code != dtype_code || dtype.bits != dtype_bits || dtype.lanes != dtype_lanes) {
      throw InvalidInput("TVMArrayAlloc: there is no data type with the code ", dtype_code, ", ",
                         dtype_bits, " bits and ", dtype_lanes, " lanes.");
    }
    const Device device = DeviceOf(device_type, device_id);
    *out = static_cast<DLTensor*>(
        NewHandle(NewTensor(shape, ndim, dtype, device, "TVMArrayAlloc: shape")));
    (*out)->dtype = dtype;  // Either spelling of bool.
  });
}

int TVMArrayFree(TVMArrayHandle handle) {
  return Guarded([&] { Release(handle, Kind::kTensor, "TVMArrayFree: handle"); });
}

int TVMArrayCopyFromBytes(TVMArrayHandle handle, void* data, size_t nbytes) {
  return Guarded([&] {
    if (nbytes > 0) NotNull(data, "TVMArrayCopyFromBytes: data");
    TensorOf(handle, "TVMArrayCopyFromBytes: handle").CopyFromBytes(data, nbytes);
  });
}

int TVMArrayCopyToBytes(TVMArrayHandle handle, void* data, size_t nbytes) {
  return Guarded([&] {
    if (nbytes > 0) NotNull(data, "TVMArrayCopyToBytes: data");
    TensorOf(handle, "TVMArrayCopyToBytes: handle").CopyToBytes(data, nbytes);
  });
}

int TVMArrayCopyFromTo(TVMArrayHandle from, TVMArrayHandle to, TVMStreamHandle stream) {
  return Guarded([&] {
    CopyBytes(TensorOf(from, "the source of a copy"), TensorOf(to, "the target of a copy"), stream);
  });
}

int TVMArrayFromDLPack(DLManagedTensor* from, TVMArrayHandle* out) {
  return Guarded([&] {
    const char* subject = "TVMArrayFromDLPack: from";
    NotNull(out, "TVMArrayFromDLPack: out");
    const NDArray view = TensorOf(&NotNull(from, subject)->dl_tensor, subject);
    // The owner is empty until nothing more can fail.
    using Owner = std::unique_ptr<DLManagedTensor, void (*)(DLManagedTensor*)>;
    const auto owner = std::make_shared<Owner>(nullptr, TVMDLManagedTensorCallDeleter);
    *out =
        static_cast<DLTensor*>(NewHandle(NDArray::FromExternalDLTensor(*view.operator->(), owner)));
    (*out)->dtype = from->dl_tensor.dtype;
    owner->reset(from);
  });
}

int TVMArrayToDLPack(TVMArrayHandle from, DLManagedTensor** out) {
  return Guarded([&] {
    NotNull(out, "TVMArrayToDLPack: out");
    *out = ValueOf(from, Kind::kTensor, "TVMArrayToDLPack: from").As<NDArray>().ToDLPack();
  });
}

void TVMDLManagedTensorCallDeleter(DLManagedTensor* dltensor) {
  Guarded([&] {
    if (dltensor != nullptr && dltensor->deleter != nullptr) dltensor->deleter(dltensor);
  });
}

int TVMDeviceAllocDataSpace(DLDevice dev, size_t nbytes, size_t alignment, DLDataType /*type_hint*/,
                            void** out_data) {
  return Guarded([&] {
    NotNull(out_data, "TVMDeviceAllocDataSpace: out_data");
    *out_data = DataSpaces::Global().Allocate(dev, nbytes, alignment);
  });
}

int TVMDeviceAllocDataSpaceWithScope(DLDevice dev, int ndim, const int64_t* shape, DLDataType dtype,
                                     const char* mem_scope, void** out_data) {
  return Guarded([&] {
    NotNull(out_data, "TVMDeviceAllocDataSpaceWithScope: out_data");
    const std::string_view scope = mem_scope != nullptr ? mem_scope : "";
    if (!scope.empty() && scope != "global") {
      throw Unsupported("libtvm allocates only in the memory scope \"global\", not \"", scope,
                        "\".");
    }
    const NDArray memory =
        NewTensor(shape, ndim, dtype, dev, "TVMDeviceAllocDataSpaceWithScope: shape");
    DataSpaces& spaces = DataSpaces::Global();
    *out_data = memory.ByteSize() > 0 ? spaces.Keep(memory, memory->data)
                                      : spaces.Allocate(dev, 0, kTensorAlignment);
  });
}

int TVMDeviceFreeDataSpace(DLDevice dev, void* ptr) {
  return Guarded([&] {
    if (ptr != nullptr) DataSpaces::Global().Free(dev, ptr);
  });
}

int TVMDeviceCopyDataFromTo(DLTensor* from, DLTensor* to, TVMStreamHandle stream) {
  return TVMArrayCopyFromTo(from, to, stream);
}

}  // extern "C"

}  // namespace tvm::runtime::c_api
