#pragma once

#include <tvm/runtime/params.h>

#include <functional>
#include <string>

// NumPy's .npz files: a zip archive with a member NAME.npy for each array.

namespace tvm::rtvm {

/// `type_of` gives the type that the model takes under a name, or throws if it takes none.
runtime::Params ReadNpz(const std::string& path,
                        const std::function<DataType(const std::string&)>& type_of);

/// The tensors are row-major and on the host. If this fails, a file already there is left whole.
void WriteNpz(const std::string& path, const runtime::Params& arrays);

}  // namespace tvm::rtvm
