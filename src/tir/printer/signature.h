#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tir/function.h"
#include "tir/printer/expr_printer.h"

// How a function, a variable and a buffer are introduced in TVMScript.

namespace tvm::tir {

struct Signature {
  std::string decorator;
  std::string header;                     ///< "def main(...)"
  std::vector<std::string> declarations;  ///< The first lines of the body.
};

Signature SpellSignature(const PrimFunc& func, std::string_view name, ExprPrinter& exprs);

/// Whether the variable promises less than its type's whole range.
bool HasRange(const Var& var);
/// `T.Var("x", "int32")`, with its range if it has one.
std::string SpellVariable(const Var& var);
/// What follows the colon where the variable is bound.
std::string SpellAnnotation(const Var& var);
/// `(4, n), "float32"`, with its scope unless that is global.
std::string SpellBufferType(const Buffer& buffer, ExprPrinter& exprs);

}  // namespace tvm::tir
