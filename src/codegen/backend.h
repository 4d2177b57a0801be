#pragma once

#include <span>
#include <string>
#include <vector>

#include "codegen/program.h"

namespace tvm::codegen {

/// The machine code of some programs, as a relocatable ELF file.
struct Object {
  std::string elf;
  std::vector<Listing> listings;
};

/// A way from programs to a library. Several threads may call `compile` at once.
struct Backend {
  /// Makes those of the listings that this back end has.
  Object (*compile)(std::span<const Program> programs, const target::Target& target,
                    const std::vector<std::string>& listing_formats);
  /// Makes a shared object that names the C and math libraries as its dependencies.
  std::string (*link)(const std::vector<Object>& objects, const target::Target& target);
  NativeOperations native;
  std::vector<std::string> listing_formats;
};

bool Asks(const std::vector<std::string>& listing_formats, const std::string& format);

/// Exists only in a build with USE_LLVM.
Backend LlvmBackend(const target::Target& target);
/// C source, and the system's compiler.
Backend CBackend();

}  // namespace tvm::codegen
