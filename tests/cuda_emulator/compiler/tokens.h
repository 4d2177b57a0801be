#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuda_emulator {

/// Each is a view of the source.
using Tokens = std::span<const std::string_view>;

/// Words, numbers, quoted literals and single marks, without comments.
std::vector<std::string_view> Tokenize(std::string_view source);

/// The source from the first token to the last.
std::string_view TextOf(Tokens tokens);

/// The tokens before the first `mark` that is outside all brackets, or else all of them.
Tokens Before(Tokens tokens, std::string_view mark);

/// The parts between such marks. No tokens have no parts.
std::vector<Tokens> Split(Tokens tokens, std::string_view mark);

/// What is inside the first pair of parentheses.
Tokens Parenthesized(Tokens tokens);

}  // namespace cuda_emulator
