#include "codegen/source/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

#include "support/interrupt.h"

namespace tvm::codegen {
namespace {

/// Starts the program as the leader of a process group, so that its children can be ended with it.
pid_t Spawn(std::vector<std::string> command, const std::string& log_path) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_path.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  int error = posix_spawnp(&child, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return child;
}

}  // namespace

bool RunProgram(const std::vector<std::string>& command, const std::string& log_path) {
  pid_t child = Spawn(command, log_path);
  // If the application ignores SIGCHLD there is no status, and missing output tells of a failure.
  int status = 0;
  try {
    while (waitpid(child, &status, WNOHANG) == 0) {
      CheckInterrupt();
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  } catch (const Interrupted&) {
    kill(-child, SIGTERM);
    waitpid(child, nullptr, 0);
    throw;
  }
  return status == 0;
}

}  // namespace tvm::codegen
