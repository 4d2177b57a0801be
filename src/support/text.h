#pragma once

#include <sstream>
#include <string>
#include <string_view>

namespace tvm {

/// The parts written one after another, as a stream prints them.
template <typename... Parts>
std::string Text(const Parts&... parts) {
  std::ostringstream stream;
  (stream << ... << parts);
  return stream.str();
}

/// The items with a separator between them: "1, 64, 56".
template <typename Items>
std::string Join(const Items& items, std::string_view separator = ", ") {
  std::ostringstream stream;
  std::string_view before;
  for (const auto& item : items) {
    stream << before << item;
    before = separator;
  }
  return stream.str();
}

/// The items as messages show a shape: "[1, 64, 56]".
template <typename Items>
std::string ListText(const Items& items) {
  return "[" + Join(items) + "]";
}

}  // namespace tvm
