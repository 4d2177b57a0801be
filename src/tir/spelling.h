#pragma once

#include <string_view>

#include "tir/stmt.h"

// What TVMScript calls each member of the IR's enumerations.

namespace tvm::tir {

/// The function in the `T` namespace: "floordiv", "bitwise_and", "exp", "parallel".
std::string_view NameOf(BinaryOp op);
std::string_view NameOf(Intrinsic op);
std::string_view NameOf(ForKind kind);
std::string_view NameOf(IterKind kind);
std::string_view NameOf(Scope scope);
std::string_view NameOf(TileOp op);
std::string_view NameOf(InstructionOp op);
/// The class of Python's exception.
std::string_view NameOf(ErrorKind kind);

inline constexpr int kBinaryOpCount = static_cast<int>(BinaryOp::kShiftRight) + 1;

}  // namespace tvm::tir
