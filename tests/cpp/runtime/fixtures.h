#pragma once

#include <gmock/gmock.h>
#include <tvm/runtime/ndarray.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "runtime/os/file.h"

namespace tvm::runtime {

/// Matches a callable that throws an Error whose message has that text in it.
inline auto FailsWith(const std::string& text) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(text));
}

inline std::string ReadFile(const std::string& path) {
  return std::string(MappedFile(path).bytes());
}

/// A folder that is deleted with this object.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(::testing::TempDir() + "libtvm-XXXXXX") {
    EXPECT_NE(mkdtemp(path_.data()), nullptr);
  }
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  /// Makes a file and its parent folders, and returns its path.
  std::string Write(const std::string& name, std::string_view bytes) const {
    const std::filesystem::path file = *this / name;
    create_directories(file.parent_path());
    remove(file);
    std::ofstream(file) << bytes;
    return file;
  }

 private:
  std::string path_;
};

inline NDArray Floats(const std::vector<float>& values) {
  NDArray tensor = NDArray::Empty({static_cast<int64_t>(values.size())}, DataType::Float(32));
  tensor.CopyFromBytes(values.data(), values.size() * sizeof(float));
  return tensor;
}

inline std::vector<float> ValuesOf(const NDArray& tensor) {
  std::vector<float> values(tensor.ByteSize() / sizeof(float));
  tensor.CopyToBytes(values.data(), tensor.ByteSize());
  return values;
}

/// A float32 view of memory that the caller keeps alive.
inline NDArray StridedView(void* data, ShapeTuple shape, ShapeTuple strides,
                           bool read_only = false) {
  const DLTensor tensor{
      data,         {kDLCPU, 0},   static_cast<int>(shape.size()), DataType::Float(32),
      shape.data(), strides.data()};
  return NDArray::FromExternalDLTensor(tensor, {}, read_only);
}

}  // namespace tvm::runtime
