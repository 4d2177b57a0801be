// run_kernel LIBRARY OUTPUT: calls a kernel on the floats 0 to 4095 and saves its result. Then
// prints what the process has, one NAME=VALUE to a line: the libinfo table, threads and global
// functions.

#include <tvm/runtime/module.h>
#include <tvm/runtime/params.h>
#include <tvm/runtime/registry.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <numeric>

int main(int argc, char** argv) {
  using tvm::runtime::Array;
  using tvm::runtime::NDArray;
  using tvm::runtime::Registry;
  if (argc != 3) return 2;

  constexpr int64_t kSize = 4096;
  const NDArray input = NDArray::Empty({kSize}, tvm::DataType::Float(32));
  const NDArray output = NDArray::Empty({kSize}, tvm::DataType::Float(32));
  auto* elements = static_cast<float*>(input->data);
  std::iota(elements, elements + kSize, 0.0F);
  tvm::runtime::Module::LoadFromFile(argv[1]).GetFunction("main")(input, output);
  tvm::runtime::SaveParamsToFile({{"output", output}}, argv[2]);

  const Array table = (*Registry::Get("support.GetLibInfo"))();
  for (const auto& row : table) {
    const auto& pair = row.As<Array>();
    std::cout << pair[0].As<std::string>() << "=" << pair[1].As<std::string>() << "\n";
  }
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::cout << "thread=" << std::ifstream(thread.path() / "comm").rdbuf();
  }
  for (const std::string& name : Registry::ListNames()) std::cout << "function=" << name << "\n";
}
