#include <tvm/runtime/registry.h>

#include <deque>
#include <map>
#include <mutex>

#include "runtime/public_call.h"
#include "support/error.h"
#include "support/libinfo.h"

namespace tvm::runtime {
namespace {

/// The libinfo table as a sequence of (name, value) pairs.
Array GetLibInfo() {
  Array table;
  for (const LibInfoEntry& entry : LibInfo()) table.emplace_back(Array{entry.name, entry.value});
  return table;
}

class FunctionTable {
 public:
  /// It is never destroyed, because it may hold Python functions, and Python shuts down first.
  static FunctionTable& Global() {
    static auto* table = new FunctionTable();
    return *table;
  }

  void Add(const std::string& name, PackedFunc function, bool can_override) {
    const std::lock_guard lock(mutex_);
    if (!can_override && by_name_.contains(name)) {
      throw InvalidInput("a global function named \"", name, "\" is already registered. Ask to ",
                         "override it, or choose another name.");
    }
    by_name_[name] = &functions_.emplace_back(std::move(function));
  }

  const PackedFunc* Find(const std::string& name) {
    const std::lock_guard lock(mutex_);
    const auto entry = by_name_.find(name);
    return entry == by_name_.end() ? nullptr : entry->second;
  }

  bool Remove(const std::string& name) {
    const std::lock_guard lock(mutex_);
    return by_name_.erase(name) == 1;
  }

  std::vector<std::string> Names() {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> names;
    for (const auto& entry : by_name_) names.push_back(entry.first);
    return names;
  }

 private:
  FunctionTable() {
    Add("support.GetLibInfo", PackedFunc::FromTyped(GetLibInfo, "support.GetLibInfo"), false);
  }

  std::mutex mutex_;
  /// Every function ever registered, since callers may keep pointers to them.
  std::deque<PackedFunc> functions_;
  std::map<std::string, const PackedFunc*> by_name_;
};

}  // namespace

Registry Registry::set_body(PackedFunc function) const {
  PublicCall([&] { FunctionTable::Global().Add(name_, std::move(function), can_override_); });
  return *this;
}

const PackedFunc* Registry::Get(const std::string& name) {
  return FunctionTable::Global().Find(name);
}

bool Registry::Remove(const std::string& name) { return FunctionTable::Global().Remove(name); }

std::vector<std::string> Registry::ListNames() { return FunctionTable::Global().Names(); }

}  // namespace tvm::runtime
