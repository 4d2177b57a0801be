#pragma once

#include <string>
#include <variant>
#include <vector>

#include "te/definition.h"

// Turns what a user wrote into a function. Unlike our own definitions, a user's may be wrong, and
// its sizes and axes are int32 unless it says otherwise.

namespace tvm::te {

/// A reduction by a user's own reducer, of one tensor or of several together.
struct Fold {
  std::string name;
  /// These share their axes, and have no reducer. Each value is the next running result, and reads
  /// the last ones from the outputs.
  std::vector<Stage> stages;
  std::vector<tir::Expr> initial;
};

/// A recurrence along the first axis.
struct Scan {
  /// For each state: its first rows are `init`'s, and each later one is that of `update`.
  struct State {
    tir::Buffer placeholder;  ///< How the cell reads earlier rows.
    tir::Buffer init;
    tir::Buffer update;
    tir::Buffer output;
  };

  std::string name;
  std::vector<State> states;
  std::vector<Stage> cell;  ///< The stages that depend on a state, computed one row at a time.
};

/// Statements of the user's, which write `outputs`.
struct Extern {
  std::string name;
  std::vector<tir::Buffer> outputs;
  tir::Stmt body;
};

using UserStep = std::variant<Stage, Fold, Scan, Extern>;

struct UserDefinition {
  std::vector<UserStep> steps;  ///< Each after those that it reads.
  std::vector<tir::Param> params;
  std::vector<tir::Assert> checks{};  ///< On sizes.
};

/// The tensors that the step computes.
std::vector<tir::Buffer> OutputsOf(const UserStep& step);

/// Applies the functions below, in order.
tir::PrimFunc CreatePrimFunc(const UserDefinition& definition);

/// Gives every shape, axis and index the index type, and every tensor a name of its own. Arithmetic
/// on int32 variables is done in 64 bits where it is an index or is compared, and stays int32 where
/// it is data.
UserDefinition WidenIndices(const UserDefinition& definition);

/// Throws InvalidInput for a parameter that is missing or repeated, and for a variable that nothing
/// gives a value.
void CheckScopes(const UserDefinition& definition);

/// Throws InvalidInput if the stage, computed where `condition` holds, provably reads outside a
/// tensor. Each index that cannot be proved either way is checked when it runs.
Stage GuardReads(const Stage& stage, const tir::Expr& condition);

}  // namespace tvm::te
