#include <dmlc/memory_io.h>
#include <tvm/runtime/params.h>

#include <set>

#include "runtime/binary.h"
#include "runtime/device_api.h"
#include "runtime/os/file.h"
#include "runtime/public_call.h"
#include "support/checked.h"

namespace tvm::runtime {
namespace {

constexpr uint64_t kFileMagic = 0xF7E58D4F05049CB7;
constexpr uint64_t kTensorMagic = 0xDD5E40F096B4A13F;
constexpr uint64_t kReserved = 0;

class FileStream : public dmlc::Stream {
 public:
  explicit FileStream(OutputFile* file) : file_(file) {}

  size_t Read(void* /*data*/, size_t /*size*/) override { return 0; }
  void Write(const void* data, size_t size) override {
    file_->Append({static_cast<const char*>(data), size});
  }

 private:
  OutputFile* file_;
};

void WriteTensor(dmlc::Stream& stream, const NDArray& tensor) {
  const bool as_stored = tensor.IsContiguous() && tensor->device.device_type == kDLCPU;
  const NDArray host = as_stored ? tensor : tensor.CopyTo(kHost);
  stream.Write(kTensorMagic);
  stream.Write(kReserved);
  stream.Write<int32_t>(kHost.device_type);
  stream.Write<int32_t>(kHost.device_id);
  stream.Write<int32_t>(host->ndim);
  stream.Write<uint8_t>(host->dtype.code);
  stream.Write<uint8_t>(host->dtype.bits);
  stream.Write<uint16_t>(host->dtype.lanes);
  stream.WriteArray(host->shape, host->ndim);
  stream.Write<uint64_t>(host.ByteSize());
  stream.Write(host->data, host.ByteSize());
}

void WriteParams(dmlc::Stream& stream, const Params& params) {
  std::vector<std::string> names;
  for (const auto& param : params) names.push_back(param.first);
  stream.Write(kFileMagic);
  stream.Write(kReserved);
  stream.Write(names);
  stream.Write<uint64_t>(params.size());
  for (const auto& param : params) WriteTensor(stream, param.second);
}

// Reading does not go through dmlc, which allocates whatever length a file claims.

NDArray ReadTensor(BinaryReader& reader, const std::string& name) {
  const auto fail = [&](const char* problem) {
    reader.Fail(Text("the tensor \"", name, "\" ", problem));
  };
  if (reader.Read<uint64_t>() != kTensorMagic) fail("has no header");
  reader.ReadBytes(sizeof kReserved + sizeof(Device));
  const auto rank = reader.Read<uint32_t>();
  DataType dtype(
      DLDataType{reader.Read<uint8_t>(), reader.Read<uint8_t>(), reader.Read<uint16_t>()});
  // Apache TVM long wrote its one-byte bool as uint1.
  if (dtype == DataType::UInt(1)) dtype = DataType::Bool();

  ShapeTuple shape;
  std::optional<int64_t> size = dtype.bytes() * dtype.lanes();
  while (shape.size() < rank) {
    shape.push_back(reader.Read<int64_t>());
    size = TryMultiply(*size, shape.back());
    if (!size || shape.back() < 0) fail("has an impossible shape");
  }
  if (reader.Read<int64_t>() != *size) fail("has a size that does not fit its shape");
  const std::string_view bytes = reader.ReadBytes(*size);
  NDArray tensor = NDArray::Empty(shape, dtype);
  tensor.CopyFromBytes(bytes.data(), bytes.size());
  return tensor;
}

Params ReadParams(std::string_view bytes, const std::string& subject) {
  BinaryReader reader(bytes, subject);
  if (bytes.size() < sizeof kFileMagic || reader.Read<uint64_t>() != kFileMagic) {
    throw InvalidInput(subject, " is not in TVM's parameter format.");
  }
  reader.ReadBytes(sizeof kReserved);
  Params params;
  std::set<std::string> names;
  for (size_t count = reader.ReadCount(); count > 0; --count) {
    const std::string name = reader.ReadString();
    if (!names.insert(name).second) reader.Fail(Text("two tensors are named \"", name, "\""));
    params.emplace_back(name, NDArray());
  }
  if (reader.Read<uint64_t>() != params.size())
    reader.Fail("its names and tensors differ in number");
  for (auto& [name, tensor] : params) tensor = ReadTensor(reader, name);
  if (!reader.at_end()) reader.Fail("it goes on after its last tensor");
  return params;
}

}  // namespace

std::string SaveParams(const Params& params) {
  return PublicCall([&] {
    std::string bytes;
    dmlc::MemoryStringStream stream(&bytes);
    WriteParams(stream, params);
    return bytes;
  });
}

void SaveParamsToFile(const Params& params, const std::string& path) {
  PublicCall([&] {
    OutputFile file(path);
    FileStream stream(&file);
    WriteParams(stream, params);
    file.Commit();
  });
}

Params LoadParams(std::string_view bytes) {
  return PublicCall([&] { return ReadParams(bytes, "the parameter data"); });
}

Params LoadParamsFromFile(const std::string& path) {
  return PublicCall([&] { return ReadParams(MappedFile(path).bytes(), path); });
}

}  // namespace tvm::runtime
