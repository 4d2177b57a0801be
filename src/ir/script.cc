#include "ir/script.h"

#include <algorithm>

namespace tvm::ir {
namespace {

/// Python's keywords, and the names that TVMScript itself uses.
constexpr std::string_view kReserved[] = {
    "False",   "None",     "True",     "and",    "as",   "assert", "async",  "await",
    "break",   "class",    "continue", "def",    "del",  "elif",   "else",   "except",
    "finally", "for",      "from",     "global", "if",   "import", "in",     "is",
    "lambda",  "nonlocal", "not",      "or",     "pass", "raise",  "return", "try",
    "while",   "with",     "yield",    "range",  "I",    "R",      "T"};

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string Identifier(std::string_view hint) {
  std::string name = hint.empty() || IsDigit(hint[0]) ? "v" : "";
  for (char c : hint) name += IsLetter(c) || IsDigit(c) ? c : '_';
  const bool reserved =
      std::find(std::begin(kReserved), std::end(kReserved), name) != std::end(kReserved);
  return reserved ? name + "_" : name;
}

}  // namespace

std::string Quoted(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string literal = "\"";
  for (char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      literal += {'\\', c};
    } else if (code < ' ' || code == 0x7F) {
      literal += {'\\', 'x', kHexDigits[code / 16], kHexDigits[code % 16]};
    } else {
      literal += c;
    }
  }
  return literal + '"';
}

std::string NameSupply::Fresh(std::string_view hint) {
  const std::string stem = Identifier(hint);
  int& suffix = next_suffix_[stem];
  const int first_suffix = suffix;
  std::string name;
  do {
    name = suffix == 0 ? stem : stem + "_" + std::to_string(suffix);
    ++suffix;
  } while (!taken_.insert(name).second);
  order_.push_back({name, stem, first_suffix});
  return name;
}

void NameSupply::Release(size_t mark) {
  for (; order_.size() > mark; order_.pop_back()) {
    taken_.erase(order_.back().name);
    next_suffix_[order_.back().stem] = order_.back().first_suffix;
  }
}

}  // namespace tvm::ir
