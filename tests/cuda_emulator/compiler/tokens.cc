#include "cuda_emulator/compiler/tokens.h"

#include <algorithm>
#include <cctype>

namespace cuda_emulator {
namespace {

bool IsWordLetter(unsigned char letter) { return std::isalnum(letter) || letter == '_'; }

size_t LengthThrough(std::string_view text, std::string_view end) {
  const size_t position = text.find(end, 2);
  return position == text.npos ? text.size() : position + end.size();
}

size_t TokenLength(std::string_view text) {
  size_t length = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (length < text.size() && text[length] != text[0]) length += text[length] == '\\' ? 2 : 1;
    return std::min(length + 1, text.size());
  }
  while (IsWordLetter(text[0]) && length < text.size() && IsWordLetter(text[length])) ++length;
  return length;
}

}  // namespace

std::vector<std::string_view> Tokenize(std::string_view source) {
  std::vector<std::string_view> tokens;
  while (!source.empty()) {
    size_t length = 1;
    if (source.starts_with("//")) {
      length = LengthThrough(source, "\n");
    } else if (source.starts_with("/*")) {
      length = LengthThrough(source, "*/");
    } else if (!std::isspace(static_cast<unsigned char>(source[0]))) {
      length = TokenLength(source);
      tokens.push_back(source.substr(0, length));
    }
    source.remove_prefix(length);
  }
  return tokens;
}

std::string_view TextOf(Tokens tokens) {
  if (tokens.empty()) return {};
  return {tokens.front().begin(), tokens.back().end()};
}

Tokens Before(Tokens tokens, std::string_view mark) {
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (depth == 0 && tokens[i] == mark) return tokens.first(i);
    if (tokens[i] == "(" || tokens[i] == "[" || tokens[i] == "{") ++depth;
    if (tokens[i] == ")" || tokens[i] == "]" || tokens[i] == "}") --depth;
  }
  return tokens;
}

std::vector<Tokens> Split(Tokens tokens, std::string_view mark) {
  std::vector<Tokens> parts;
  while (!tokens.empty()) {
    parts.push_back(Before(tokens, mark));
    tokens = tokens.subspan(std::min(parts.back().size() + 1, tokens.size()));
  }
  return parts;
}

Tokens Parenthesized(Tokens tokens) {
  const size_t start = std::min(Before(tokens, "(").size() + 1, tokens.size());
  return Before(tokens.subspan(start), ")");
}

}  // namespace cuda_emulator
