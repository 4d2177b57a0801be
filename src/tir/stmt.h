#pragma once

#include <tvm/runtime/error.h>

#include <string>
#include <vector>

#include "tir/expr.h"

// The statements of the loop IR. In a node's field list, a variable or buffer that it binds comes
// before the fields that may use it.

namespace tvm::tir {

struct StmtNode {};

class Stmt : public ir::Handle<StmtNode, struct Store, struct Sequence, struct For, struct While,
                               struct If, struct Bind, struct Allocate, struct View,
                               struct Evaluate, struct Assert, struct Block> {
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
};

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

}  // namespace tvm::tir
