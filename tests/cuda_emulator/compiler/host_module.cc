#include "cuda_emulator/compiler/host_module.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <vector>

#include "cuda_emulator/compiler/translate.h"
#include "cuda_emulator/failure.h"

namespace cuda_emulator {
namespace {

namespace fs = std::filesystem;

/// Without optimization, each access in the source is one call of the sanitizer's hooks, and the
/// chain of frames tells one call site from another. It also compiles several times faster.
std::vector<std::string> CompilerCommand(int arch) {
  return {HOST_COMPILER_PATH,
          "-std=gnu++17",  // In the strict dialect, the hooks would not take their labels.
          "-O0",
          "-fsanitize=thread",
          "--param=tsan-instrument-func-entry-exit=0",
          "-ffp-contract=off",
          "-fno-strict-aliasing",
          "-fno-exceptions",
          "-fno-asynchronous-unwind-tables",
          "-fno-plt",
          "-fvisibility=hidden",
          "-fmax-errors=3",
          "-w",
          "-pipe",
          "-fPIC",
          "-shared",
          "-nostdlib",
          Join("-D__CUDA_ARCH__=", arch * 10),
          "-include",
          KERNEL_HEADER_FOLDER "/builtins.h"};
}

std::string ReadFile(const fs::path& path) { return Join(std::ifstream(path).rdbuf()); }

/// A name for all that the compiler reads.
std::string CacheKey(const std::vector<std::string>& command, std::string source) {
  for (const std::string& word : command) source += word;
  for (const char* header : {"arithmetic.h", "builtins.h", "interface.h"}) {
    source += ReadFile(fs::path(KERNEL_HEADER_FOLDER) / header);
  }
  return Join(std::hex, std::hash<std::string>{}(source), '-', source.size());
}

bool Run(std::vector<std::string> command, const fs::path& log) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0644);
  pid_t process = 0;
  const int error = posix_spawn(&process, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  return error == 0 && TEMP_FAILURE_RETRY(waitpid(process, &status, 0)) == process && status == 0;
}

/// Other processes may be making the same library, so it appears only once it is whole.
void Compile(std::vector<std::string> command, const std::string& source, const fs::path& library) {
  const std::string draft = Join(library.string(), '.', getpid());
  fs::create_directories(library.parent_path());
  std::ofstream(draft + ".cc") << source;
  command.insert(command.end(), {draft + ".cc", "-o", draft, DRIVER_LIBRARY_PATH, "-lm", "-lc"});
  const bool compiled = Run(command, draft + ".log");
  const std::string log = ReadFile(draft + ".log");
  fs::remove(draft + ".log");
  Require(compiled, CUDA_ERROR_INVALID_SOURCE, HOST_COMPILER_PATH " failed:\n", log);
  fs::remove(draft + ".cc");
  fs::rename(draft, library);
}

}  // namespace

HostModule::HostModule(const Program& program) {
  const std::string source = TranslateForHost(program);
  const std::vector<std::string> command = CompilerCommand(program.arch);
  const fs::path library = fs::path(CACHE_FOLDER) / (CacheKey(command, source) + ".so");
  if (!fs::exists(library)) Compile(command, source, library);
  library_ = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library_ == nullptr) throw Failure{CUDA_ERROR_INVALID_SOURCE, dlerror()};
}

const KernelEntry* HostModule::Find(const std::string& name) const {
  return static_cast<const KernelEntry*>(dlsym(library_, ("cuda_emulator_entry_" + name).c_str()));
}

}  // namespace cuda_emulator
