#pragma once

#include <tvm/runtime/ndarray.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Named tensors in Apache TVM's parameter format.

namespace tvm::runtime {

using Params = std::vector<std::pair<std::string, NDArray>>;

std::string SaveParams(const Params& params);
/// If this fails, a file already there is left whole.
void SaveParamsToFile(const Params& params, const std::string& path);

/// The tensors are fresh copies on the CPU, in the order in which they were saved.
Params LoadParams(std::string_view bytes);
Params LoadParamsFromFile(const std::string& path);

}  // namespace tvm::runtime
