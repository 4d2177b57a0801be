#pragma once

#include <string>

#include "graph/graph.h"
#include "runtime/abi.h"
#include "support/text.h"

// Users' names as parts of a check's message, in which braces have a meaning.

namespace tvm::plan {

inline std::string QuotedName(const std::string& name) {
  return '"' + runtime::abi::EscapeMessage(name) + '"';
}

/// `Conv "layer1/conv2": `, or nothing for a node that has no sources.
inline std::string MessagePrefix(const graph::Node& node) {
  return node.sources.empty() ? "" : runtime::abi::EscapeMessage(Join(node.sources)) + ": ";
}

}  // namespace tvm::plan
