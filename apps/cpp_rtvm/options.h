#pragma once

#include <tvm/runtime/device.h>

#include <string>

namespace tvm::rtvm {

extern const char* const kUsage;

struct Options {
  std::string model;
  Device device{kDLCPU, 0};
  std::string input;   ///< Empty for random inputs.
  std::string output;  ///< Empty if the outputs are not to be kept.
  bool help = false;
  bool dump_meta = false;
  bool profile = false;
  bool zero_copy = false;
  int dry_run = 10;
  int run_count = 50;
};

/// Throws, naming the option, if the command line is wrong.
Options ParseOptions(int argc, char** argv);

}  // namespace tvm::rtvm
