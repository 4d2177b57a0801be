#include "codegen/llvm/link.h"

#include <lld/Common/Driver.h>
#include <llvm/Support/Signals.h>

#include <mutex>

#include "support/error.h"

LLD_HAS_DRIVER(elf)

namespace tvm::codegen {
namespace {

std::shared_mutex linker_mutex;

}  // namespace

std::shared_lock<std::shared_mutex> KeepLinkerOut() { return std::shared_lock(linker_mutex); }

void RunLinker(const std::vector<std::string>& arguments) {
  std::vector<const char*> command = {"ld.lld", "--threads=1"};
  for (const std::string& argument : arguments) command.push_back(argument.c_str());
  std::string log;
  llvm::raw_string_ostream stream(log);

  std::unique_lock lock(linker_mutex);
  lld::Result result = lld::lldMain(command, stream, stream, {{lld::Gnu, &lld::elf::link}});
  // To clean up its output the linker takes over signals, which belong to the application.
  llvm::sys::unregisterHandlers();
  if (result.retCode != 0) throw DeviceError("linking failed: ", log);
}

}  // namespace tvm::codegen
