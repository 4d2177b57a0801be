#include "codegen/scratch_folder.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "runtime/os/file.h"
#include "support/error.h"

namespace tvm::codegen {

ScratchFolder::ScratchFolder() {
  const char* variable = std::getenv("TMPDIR");
  std::string parent = variable && *variable ? variable : "/tmp";
  path_ = parent + "/libtvm-XXXXXX";
  if (!mkdtemp(path_.data())) {
    throw DeviceError("cannot make a folder in ", parent, ": ", std::strerror(errno),
                      ". Set TMPDIR to a folder that can be written.");
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::Write(const std::string& name, std::string_view bytes) const {
  std::ofstream file(Path(name), std::ios::binary);
  file << bytes << std::flush;
  if (!file) throw DeviceError("cannot write ", Path(name), ": ", std::strerror(errno));
  return Path(name);
}

std::string ScratchFolder::Read(const std::string& name) const {
  return std::string(runtime::MappedFile(Path(name)).bytes());
}

}  // namespace tvm::codegen
