#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tvm::target {

/// Hands out a target's options, each once, so that those left over can be refused.
class OptionReader {
 public:
  explicit OptionReader(std::map<std::string, std::string> options)
      : options_(std::move(options)) {}

  /// The option's value, or "" if it was not given.
  std::string Word(const std::string& name);
  std::optional<int64_t> Number(const std::string& name, int64_t least, int64_t most);
  bool Switch(const std::string& name);

  /// Throws if an option was not asked for, listing those that were.
  void RefuseOthers() const;

 private:
  std::map<std::string, std::string> options_;
  std::vector<std::string> known_;
};

}  // namespace tvm::target
