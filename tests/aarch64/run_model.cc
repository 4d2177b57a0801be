// Runs an exported model once. Its inputs and outputs are parameter files, by position.

#include <tvm/runtime/module.h>
#include <tvm/runtime/params.h>

#include <iostream>

namespace tvm::runtime {
namespace {

Params Run(const Module& library, const Params& inputs) {
  const Module executor = library.GetFunction("default")(Device{kDLCPU, 0});
  int position = 0;
  for (const auto& input : inputs) executor.GetFunction("set_input")(position++, input.second);
  executor.GetFunction("run")();

  Params outputs;
  const int count = executor.GetFunction("get_num_outputs")();
  for (position = 0; position < count; ++position) {
    outputs.emplace_back(std::to_string(position), executor.GetFunction("get_output")(position));
  }
  return outputs;
}

}  // namespace
}  // namespace tvm::runtime

int main(int argc, char** argv) {
  using namespace tvm::runtime;
  if (argc != 4) {
    std::cerr << "usage: run_model LIBRARY INPUTS OUTPUTS\n";
    return 2;
  }
  try {
    SaveParamsToFile(Run(Module::LoadFromFile(argv[1]), LoadParamsFromFile(argv[2])), argv[3]);
  } catch (const tvm::Error& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
  return 0;
}
