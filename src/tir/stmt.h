#pragma once

#include <tvm/runtime/error.h>

#include <string>
#include <vector>

#include "tir/expr.h"

// The statements of the loop IR. In a node's field list, a variable or buffer that it binds comes
// before the fields that may use it.

namespace tvm::tir {

struct StmtNode {};

class Stmt
    : public ir::Handle<StmtNode, struct Store, struct Sequence, struct For, struct While,
                        struct If, struct Bind, struct Allocate, struct View, struct Evaluate,
                        struct Assert, struct Block, struct Tile, struct Instruction> {
 public:
  using Handle::Handle;
};

std::ostream& operator<<(std::ostream& stream, const Stmt& stmt);

struct Store : StmtNode {
  Buffer buffer;
  std::vector<Expr> indices;
  Expr value;
  Expr mask{};  ///< If defined, only lanes where it is true are written.

  static constexpr auto kName = "Store";
  static constexpr auto Fields() {
    return std::tuple{Field{"buffer", &Store::buffer}, Field{"indices", &Store::indices},
                      Field{"value", &Store::value}, Field{"mask", &Store::mask}};
  }
};

/// An empty one does nothing.
struct Sequence : StmtNode {
  std::vector<Stmt> stmts;

  static constexpr auto kName = "Sequence";
  static constexpr auto Fields() { return std::tuple{Field{"stmts", &Sequence::stmts}}; }
};

enum class ForKind {
  kSerial,
  kParallel,    ///< Iterations are independent, and may run on any threads.
  kVectorized,  ///< Iterations are independent, and become lanes. The extent is a constant.
  kUnrolled,    ///< The extent is a constant.
  // Iterations are independent, and are the blocks of a GPU kernel.
  kBlockX,
  kBlockY,
  kBlockZ,
  // Iterations are independent, and are the threads of a block. Inside another loop of the same
  // kind, the threads share work that each iteration of the outer loop would do alike.
  kThreadX,
  kThreadY,
  kThreadZ,
};

inline bool IsBlockLoop(ForKind kind) {
  return kind >= ForKind::kBlockX && kind <= ForKind::kBlockZ;
}
inline bool IsThreadLoop(ForKind kind) { return kind >= ForKind::kThreadX; }
inline bool IsGpuLoop(ForKind kind) { return kind >= ForKind::kBlockX; }

/// Runs `var` from `min` to `min + extent - 1`, and not at all if the extent is not positive.
struct For : StmtNode {
  Var var;
  Expr min;
  Expr extent;
  ForKind kind;
  Stmt body;

  static constexpr auto kName = "For";
  static constexpr auto Fields() {
    return std::tuple{Field{"var", &For::var}, Field{"min", &For::min},
                      Field{"extent", &For::extent}, Field{"kind", &For::kind},
                      Field{"body", &For::body}};
  }
};

struct While : StmtNode {
  Expr condition;
  Stmt body;

  static constexpr auto kName = "While";
  static constexpr auto Fields() {
    return std::tuple{Field{"condition", &While::condition}, Field{"body", &While::body}};
  }
};

struct If : StmtNode {
  Expr condition;
  Stmt then_case;
  Stmt else_case{};  ///< May be undefined.

  static constexpr auto kName = "If";
  static constexpr auto Fields() {
    return std::tuple{Field{"condition", &If::condition}, Field{"then_case", &If::then_case},
                      Field{"else_case", &If::else_case}};
  }
};

/// Evaluates `value` once, before `body`.
struct Bind : StmtNode {
  Var var;
  Expr value;
  Stmt body;

  static constexpr auto kName = "Bind";
  static constexpr auto Fields() {
    return std::tuple{Field{"var", &Bind::var}, Field{"value", &Bind::value},
                      Field{"body", &Bind::body}};
  }
};

/// Uninitialized storage, aligned to 64 bytes, that lasts for `body`. A local scalar has rank 0.
struct Allocate : StmtNode {
  Buffer buffer;
  Stmt body;

  static constexpr auto kName = "Allocate";
  static constexpr auto Fields() {
    return std::tuple{Field{"buffer", &Allocate::buffer}, Field{"body", &Allocate::body}};
  }
};

/// Gives a shape and a type to memory that something else owns.
struct View : StmtNode {
  Buffer buffer;
  Expr address;
  Stmt body;

  static constexpr auto kName = "View";
  static constexpr auto Fields() {
    return std::tuple{Field{"buffer", &View::buffer}, Field{"address", &View::address},
                      Field{"body", &View::body}};
  }
};

struct Evaluate : StmtNode {
  Expr value;

  static constexpr auto kName = "Evaluate";
  static constexpr auto Fields() { return std::tuple{Field{"value", &Evaluate::value}}; }
};

/// Unless `condition` holds, the function fails. Each `{}` in `message` shows one of `values`.
struct Assert : StmtNode {
  Expr condition;
  std::string message;
  std::vector<Expr> values{};
  ErrorKind error = ErrorKind::kInvalidInput;

  static constexpr auto kName = "Assert";
  static constexpr auto Fields() {
    return std::tuple{Field{"condition", &Assert::condition}, Field{"message", &Assert::message},
                      Field{"values", &Assert::values}, Field{"error", &Assert::error}};
  }
};

enum class IterKind { kSpatial, kReduce };

/// An axis of a block: `var` lies in [0, extent), and `value` gives it from the loops outside.
struct IterVar {
  Var var;
  Expr extent;
  IterKind kind;
  Expr value;

  static constexpr auto kName = "IterVar";
  static constexpr auto Fields() {
    return std::tuple{Field{"var", &IterVar::var}, Field{"extent", &IterVar::extent},
                      Field{"kind", &IterVar::kind}, Field{"value", &IterVar::value}};
  }
};

/// The unit that a schedule moves. Its body sees the loops outside only through `iters`, and the
/// regions that it reads and writes are inferred from its body.
struct Block : StmtNode {
  std::string name;
  std::vector<IterVar> iters;
  Expr predicate;  ///< Over the loops outside. The block runs only where it holds.
  Stmt init;       ///< If defined, runs before the body when every reduction axis is 0.
  Stmt body;

  static constexpr auto kName = "Block";
  static constexpr auto Fields() {
    return std::tuple{Field{"name", &Block::name}, Field{"iters", &Block::iters},
                      Field{"predicate", &Block::predicate}, Field{"init", &Block::init},
                      Field{"body", &Block::body}};
  }
};

/// How a block's threads share one axis of a tile. Its positions are numbered
///
///   ((group * repeats + repeat) * lanes + lane) * run + element
///
/// and a thread has those of one group and one lane. Threads are numbered in row-major order by
/// their groups on each axis, and then by their lanes. The sums of `mma.sync` and of `wgmma` have
/// 8 lanes with runs of 1 along rows, and 4 lanes with runs of 2 along columns.
struct TileAxis {
  int64_t groups = 1;
  int64_t lanes = 1;
  int64_t run = 1;

  bool operator==(const TileAxis&) const = default;

  static constexpr auto kName = "TileAxis";
  static constexpr auto Fields() {
    return std::tuple{Field{"groups", &TileAxis::groups}, Field{"lanes", &TileAxis::lanes},
                      Field{"run", &TileAxis::run}};
  }
};

/// Each comment shows the statement's body.
enum class TileOp {
  kMap,       ///< for i, j: anything, for independent points
  kCopy,      ///< for i, j: shared[...] = a value that reads only global memory
  kMultiply,  ///< for i, j, k: sums[i, j] += left(i, k) * right(k, j)
  kReduce,    ///< for i, j: result[i] = reducer(result[i], value(i, j))
  kPipeline,  ///< for k: copies, and then what reads them
};

/// Work that all threads of a GPU block do together. It means just what its body does, a plain loop
/// nest, and `op` and `layout` say how it is to be carried out.
struct Tile : StmtNode {
  TileOp op;
  std::vector<TileAxis> layout;  ///< For the outer loops of the body. A pipeline has none.
  Stmt body;
  int64_t stages = 1;  ///< How many iterations of a pipeline have their copies under way at once.

  static constexpr auto kName = "Tile";
  static constexpr auto Fields() {
    return std::tuple{Field{"op", &Tile::op}, Field{"layout", &Tile::layout},
                      Field{"body", &Tile::body}, Field{"stages", &Tile::stages}};
  }
};

/// Each comment starts with the arguments. A place is the `Intrinsic::kAddressOf` of the first
/// element that is touched.
enum class InstructionOp {
  /// kernel, blocks along x, y and z, and a place or an int64 for each of the kernel's parameters.
  /// Only the host runs this one, and only GPU threads run the others.
  kLaunch,
  /// Waits for the block's threads, and orders their accesses to shared and global memory.
  kBarrier,
  /// result (a local place), value, mask. Takes the value of the lane `lane ^ mask` of the
  /// subgroup.
  kShuffleXor,
  /// result (a local place), target (a global place), value. Swaps an int32 atomically.
  kExchange,
  /// to (a shared place), from (a global place), bytes (4, 8 or 16), condition. Starts a copy, or a
  /// fill with zeros that reads nothing where the condition is false.
  kCopyAsync,
  /// Closes a group of the copies that this thread has started.
  kCommitCopies,
  /// count. Waits until at most that many of this thread's groups are under way.
  kAwaitCopies,
  /// to (a local place of 16 bytes), row (a shared place), transposed. PTX's `ldmatrix.x4`.
  kLoadMatrices,
  /// sums, left, right (local places). PTX's `mma.sync.row.col` into float32: m16n8k16 on float16
  /// or
  /// bfloat16, and m16n8k8 on float32, which it rounds to TF32.
  kMultiplyMatrices,
};

/// An operation of a GPU or its driver. Only lowering writes these.
struct Instruction : StmtNode {
  InstructionOp op;
  std::vector<Expr> args{};

  static constexpr auto kName = "Instruction";
  static constexpr auto Fields() {
    return std::tuple{Field{"op", &Instruction::op}, Field{"args", &Instruction::args}};
  }
};

}  // namespace tvm::tir
