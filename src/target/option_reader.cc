#include "target/option_reader.h"

#include <charconv>

#include "support/error.h"

namespace tvm::target {

std::string OptionReader::Word(const std::string& name) {
  known_.push_back(name);
  const auto option = options_.extract(name);
  if (!option) return "";
  if (option.mapped().empty()) throw InvalidInput("the target option ", name, " is empty");
  return option.mapped();
}

std::optional<int64_t> OptionReader::Number(const std::string& name, int64_t least, int64_t most) {
  const std::string text = Word(name);
  if (text.empty()) return std::nullopt;
  int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (stop != end || error != std::errc() || number < least || number > most) {
    throw InvalidInput(name, " must be from ", least, " to ", most, ", but is \"", text, "\"");
  }
  return number;
}

bool OptionReader::Switch(const std::string& name) {
  const std::string text = Word(name);
  if (text == "1" || text == "true") return true;
  if (text.empty() || text == "0" || text == "false") return false;
  throw InvalidInput(name, " must be true or false, but is \"", text, "\"");
}

void OptionReader::RefuseOthers() const {
  if (options_.empty()) return;
  throw InvalidInput("unknown target option \"", options_.begin()->first, "\". Choose from ",
                     Join(known_), ".");
}

}  // namespace tvm::target
