#pragma once

#include <string>
#include <string_view>

namespace tvm::codegen {

/// A private folder under $TMPDIR, for tools that work on files. It is removed with all it holds.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  std::string Path(const std::string& name) const { return path_ + "/" + name; }
  /// Returns the file's path.
  std::string Write(const std::string& name, std::string_view bytes) const;
  std::string Read(const std::string& name) const;

 private:
  std::string path_;
};

}  // namespace tvm::codegen
