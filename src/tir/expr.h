#pragma once

#include <tvm/runtime/data_type.h>

#include <cstdint>
#include <iosfwd>
#include <limits>
#include <string>
#include <vector>

#include "ir/node.h"

// The expressions of the loop IR. docs/semantics.md gives their meaning, and tir/op.h builds them.
// Operands have the type of their result unless a node says otherwise: nothing converts silently.

namespace tvm::tir {

using ir::Field;

/// The type of indices, extents and dimensions.
inline constexpr DataType kIndexType = DataType::Int(64);

struct ExprNode {
  DataType dtype;
};

class Expr
    : public ir::Handle<ExprNode, struct IntImm, struct FloatImm, struct StringImm, struct Variable,
                        struct Cast, struct Binary, struct Select, struct Load, struct Ramp,
                        struct Broadcast, struct Call, struct Let> {
 public:
  using Handle::Handle;
  /// An index constant. Beside an operand of another type, tir/op.h gives it that type.
  Expr(int64_t value);                       // NOLINT
  Expr(int value) : Expr(int64_t{value}) {}  // NOLINT
  /// Floats have no default width: use `Const`.
  Expr(double) = delete;

  DataType dtype() const { return get()->dtype; }
};

/// Prints as TVMScript.
std::ostream& operator<<(std::ostream& stream, const Expr& expr);

/// An integer or a bool. A uint64 keeps its bits.
struct IntImm : ExprNode {
  int64_t value;

  static constexpr auto kName = "IntImm";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &IntImm::dtype}, Field{"value", &IntImm::value}};
  }
};

struct FloatImm : ExprNode {
  double value;  ///< Already rounded to `dtype`.

  static constexpr auto kName = "FloatImm";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &FloatImm::dtype}, Field{"value", &FloatImm::value}};
  }
};

/// The address of a constant text.
struct StringImm : ExprNode {
  std::string value;

  static constexpr auto kName = "StringImm";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &StringImm::dtype}, Field{"value", &StringImm::value}};
  }
};

/// A value that never changes once bound. Its identity is this object, and its name only a hint.
struct Variable : ExprNode {
  std::string name;
  int64_t min = std::numeric_limits<int64_t>::min();  ///< Whoever binds it promises this range.
  int64_t max = std::numeric_limits<int64_t>::max();

  static constexpr auto kName = "Variable";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &Variable::dtype}, Field{"name", &Variable::name},
                      Field{"min", &Variable::min}, Field{"max", &Variable::max}};
  }
};

/// An expression that is known to be a variable.
class Var : public Expr {
 public:
  Var() = default;
  explicit Var(std::string name, DataType dtype = kIndexType);

  /// The largest dimension of any tensor.
  static constexpr int64_t kMaxSize = int64_t{1} << 40;
  /// A symbolic dimension.
  static Var Size(std::string name, int64_t min = 0, int64_t max = kMaxSize);
  /// `expr` as a variable, or an undefined one if it is something else.
  static Var From(const Expr& expr);

  const Variable* operator->() const { return As<Variable>(); }
};

enum class Scope {
  kGlobal,
  kLocal,   ///< Private to the enclosing task or GPU thread: registers or the stack if it is small.
  kShared,  ///< One for each GPU block, which all of its threads see.
  /// One for each GPU block, spread over its threads' registers. Only a `Tile` may touch it.
  kFragment,
};

struct BufferNode {
  std::string name;
  DataType dtype;  ///< Always a scalar type.
  std::vector<Expr> shape;
  Scope scope = Scope::kGlobal;

  static constexpr auto kName = "BufferNode";
  static constexpr auto Fields() {
    return std::tuple{Field{"name", &BufferNode::name}, Field{"dtype", &BufferNode::dtype},
                      Field{"shape", &BufferNode::shape}, Field{"scope", &BufferNode::scope}};
  }
};

/// A dense row-major array, aligned only to its element. Its identity is this object.
class Buffer : public ir::Handle<BufferNode, BufferNode> {
 public:
  using Handle::Handle;
  Buffer(std::string name, DataType dtype, std::vector<Expr> shape, Scope scope = Scope::kGlobal);

  const BufferNode* operator->() const { return get(); }
  /// A load of one element.
  Expr operator()(std::vector<Expr> indices) const;
};

struct Cast : ExprNode {
  Expr value;

  static constexpr auto kName = "Cast";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &Cast::dtype}, Field{"value", &Cast::value}};
  }
};

enum class BinaryOp {
  kAdd,
  kSub,
  kMul,
  kDiv,  ///< Truncates integers.
  kMod,  ///< Has the sign of the dividend, as `fmod`.
  kFloorDiv,
  kFloorMod,  ///< Has the sign of the divisor.
  kMin,       ///< NaN if either operand is.
  kMax,
  kEqual,  ///< This and the next three give bool.
  kNotEqual,
  kLess,
  kLessEqual,
  kAnd,  ///< Bitwise on integers, logical on bool. Both operands are evaluated.
  kOr,
  kXor,
  kShiftLeft,
  kShiftRight,
};

struct Binary : ExprNode {
  BinaryOp op;
  Expr a;
  Expr b;

  static constexpr auto kName = "Binary";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &Binary::dtype}, Field{"op", &Binary::op},
                      Field{"a", &Binary::a}, Field{"b", &Binary::b}};
  }
};

/// May evaluate both values. `Intrinsic::kIfThenElse` evaluates only one.
struct Select : ExprNode {
  Expr condition;
  Expr true_value;
  Expr false_value;

  static constexpr auto kName = "Select";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &Select::dtype}, Field{"condition", &Select::condition},
                      Field{"true_value", &Select::true_value},
                      Field{"false_value", &Select::false_value}};
  }
};

/// In a vector load the last index is a vector.
struct Load : ExprNode {
  Buffer buffer;
  std::vector<Expr> indices;
  Expr mask;  ///< If defined, lanes where it is false touch no memory and give zero.

  static constexpr auto kName = "Load";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &Load::dtype}, Field{"buffer", &Load::buffer},
                      Field{"indices", &Load::indices}, Field{"mask", &Load::mask}};
  }
};

/// The vector base, base + stride, ...
struct Ramp : ExprNode {
  Expr base;
  Expr stride;

  static constexpr auto kName = "Ramp";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &Ramp::dtype}, Field{"base", &Ramp::base},
                      Field{"stride", &Ramp::stride}};
  }
};

struct Broadcast : ExprNode {
  Expr value;

  static constexpr auto kName = "Broadcast";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &Broadcast::dtype}, Field{"value", &Broadcast::value}};
  }
};

enum class Intrinsic {
  // Lane by lane, on operands of the result's type.
  kAbs,
  kFloor,
  kCeil,
  kTrunc,
  kRound,  ///< Ties go to even.
  kSqrt,
  kExp,
  kLog,
  kTanh,
  kErf,
  kPow,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kMulAdd,  ///< a * b + c, with one rounding where the machine has that.
  // (a, b, c), all int32: c plus the products of the narrow integers that a and b are made of, the
  // lowest with the lowest. The sum wraps.
  kDotHalves,      ///< Two int16 in each.
  kDotBytes,       ///< Four int8 in each.
  kDotMixedBytes,  ///< Four uint8 in a, and four int8 in b.
  /// The same, with a promise that the two products in each half of the word sum to an int16, so
  /// that an instruction which saturates there is exact.
  kDotSmallBytes,
  kReinterpret,  ///< The operand's bits, as another type of the same width.
  kIfThenElse,   ///< (condition, a, b), evaluating only the chosen one.
  /// (load, fill): the load, or `fill` if any of its indices is outside its buffer. It is how a
  /// compute definition says padding, and te::ExpandPadding removes it.
  kLoadOr,
  /// (index, extent): an index that came from data. A negative one counts from the end. One
  /// outside [-extent, extent) is never used, and the function fails with both values.
  kCheckedIndex,
  kPrefetch,   ///< (load): a hint to bring the element near the core. Its index may be anything.
  kAddressOf,  ///< (load): the element's address, as a handle.
  // Calls that leave the generated code. They take scalars, from which their type does not follow.
  /// (name, arguments...): the C function of that name, which returns the call's type or void. It
  /// may touch any buffer whose address it is given.
  kCallExtern,
  /// The same, for a function with no effects, which may be called more or less often than written.
  kCallPureExtern,
  /// (name, arguments...): the packed function that is registered under that name when the call
  /// runs. Gives its integer result as an int32, or 0 if it has none. If it throws, the function
  /// fails.
  kCallPacked,
  /// (address_of(first element), is_written, extents...): a dense tensor, as a handle. It is only
  /// ever an argument of `kCallPacked`, and `is_written` is a constant.
  kPackedTensor,
};

constexpr bool IsExternal(Intrinsic op) { return op >= Intrinsic::kCallExtern; }

struct Call : ExprNode {
  Intrinsic op;
  std::vector<Expr> args;

  static constexpr auto kName = "Call";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &Call::dtype}, Field{"op", &Call::op},
                      Field{"args", &Call::args}};
  }
};

/// Null, unless `expr` is a call of `op`.
inline const Call* AsCallOf(const Expr& expr, Intrinsic op) {
  const auto* call = expr.As<Call>();
  return call != nullptr && call->op == op ? call : nullptr;
}

struct Let : ExprNode {
  Var var;
  Expr value;
  Expr body;

  static constexpr auto kName = "Let";
  static constexpr auto Fields() {
    return std::tuple{Field{"dtype", &Let::dtype}, Field{"var", &Let::var},
                      Field{"value", &Let::value}, Field{"body", &Let::body}};
  }
};

}  // namespace tvm::tir
