// Runs the model that export_model.py writes. It needs only libtvm_runtime.

#include <tvm/runtime/module.h>

#include <iostream>
#include <vector>

using tvm::runtime::Module;
using tvm::runtime::NDArray;

namespace {

void Classify(const char* path) {
  const tvm::Device cpu{kDLCPU, 0};
  const Module library = Module::LoadFromFile(path);
  const Module executor = library.GetFunction("default")(cpu);

  const std::vector<float> points = {2, 0, 0, 1, -1, -1};
  const NDArray input = NDArray::Empty({3, 2}, tvm::DataType::Float(32), cpu);
  input.CopyFromBytes(points.data(), points.size() * sizeof(float));

  executor.GetFunction("set_input")("points", input);
  executor.GetFunction("run")();
  const NDArray output = executor.GetFunction("get_output")("scores");

  const auto* scores = static_cast<const float*>(output->data);
  for (int64_t row = 0; row < output->shape[0]; ++row) {
    std::cout << "point " << row << ":";
    for (int64_t column = 0; column < output->shape[1]; ++column) std::cout << " " << *scores++;
    std::cout << "\n";
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: deploy model.so\n";
    return 2;
  }
  try {
    Classify(argv[1]);
  } catch (const tvm::Error& error) {
    std::cerr << "deploy: " << error.what() << "\n";
    return 1;
  }
  return 0;
}
