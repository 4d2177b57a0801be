#pragma once

#include <vector>

#include "te/definition.h"

// Turns what a user wrote into a function. Unlike our own definitions, a user's may be wrong, and
// its sizes and axes are int32 unless it says otherwise.

namespace tvm::te {

/// A user's stages, each after those that it reads, and the parameters that the user listed.
struct UserDefinition {
  std::vector<Stage> stages;
  std::vector<tir::Param> params;
};

/// Applies the steps below. Throws InvalidInput for a parameter that is missing or repeated, and
/// for a variable that nothing gives a value.
tir::PrimFunc CreatePrimFunc(const UserDefinition& definition);

/// Gives every shape, axis and index the index type, and every tensor a name of its own. Arithmetic
/// on int32 variables is done in 64 bits where it is an index or is compared, and stays int32 where
/// it is data.
UserDefinition WidenIndices(const UserDefinition& definition);

/// Throws InvalidInput if the stage provably reads outside a tensor. Each index that cannot be
/// proved either way is checked when it runs.
Stage GuardReads(const Stage& stage);

}  // namespace tvm::te
