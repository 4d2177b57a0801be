#include "ir/module.h"

#include <sstream>
#include <vector>

#include "ir/script.h"
#include "support/error.h"

namespace tvm::ir {

const Function& IRModule::Lookup(const std::string& name) const {
  if (const auto found = functions.find(name); found != functions.end()) return found->second;
  std::vector<std::string> names;
  for (const auto& [other, function] : functions) names.push_back(Quoted(other));
  throw InvalidInput("the module has no function ", Quoted(name), ". It has ", ListText(names));
}

std::string IRModule::Script() const {
  std::string script = "@I.ir_module\nclass Module:";
  if (functions.empty()) return script + "\n    pass";
  NameSupply names;
  for (const auto& [name, function] : functions) {
    if (names.Mark() > 0) script += '\n';
    std::istringstream lines(function.Script(names.Fresh(name)));
    for (std::string line; std::getline(lines, line);) script += "\n    " + line;
  }
  return script;
}

}  // namespace tvm::ir
