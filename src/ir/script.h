#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

// Users' names are data: these make them safe to print in TVMScript, which is Python.

namespace tvm::ir {

/// A Python string literal.
std::string Quoted(std::string_view text);

/// Hands out Python identifiers that resemble their hints and differ from one another.
class NameSupply {
 public:
  std::string Fresh(std::string_view hint);

  /// `Release(Mark())` frees the names that were handed out between the two calls.
  size_t Mark() const { return order_.size(); }
  void Release(size_t mark);

 private:
  struct Entry {
    std::string name;
    std::string stem;
    int first_suffix;
  };

  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> next_suffix_;
  std::vector<Entry> order_;
};

}  // namespace tvm::ir
