#pragma once

#include <functional>
#include <vector>

#include "graph/builder.h"

// Writes kIf and kLoop. A callback writes a nested region with the builder that it is given, and
// may use any value of the regions around it: those become the node's captures.

namespace tvm::graph {

using Branch = std::function<std::vector<Value>(Builder&)>;

/// `condition` is a bool of one element. If it is known now, the branch that it chooses is written
/// in place and the other is never called.
std::vector<Value> EmitIf(Builder& builder, const Value& condition, const Branch& then_case,
                          const Branch& else_case);
/// The same, for branches that are already written and have no parameters. Both are always kept.
std::vector<Value> EmitIf(Builder& builder, const Value& condition, Region then_case,
                          Region else_case);

/// Takes the trip number, the condition and the carried values. Gives the next condition, the next
/// carried values, and the values to stack.
using LoopBody = std::function<std::vector<Value>(Builder&, const std::vector<Value>&)>;

/// `max_trips` is an int64 scalar and `condition` a bool scalar. Gives the last carried values and
/// then the stacks. `changing_axes` lists, for each carried value or for none, the axes whose sizes
/// may change from trip to trip. Every other size is checked to stay as it is on the first trip.
std::vector<Value> EmitLoop(Builder& builder, const Value& max_trips, const Value& condition,
                            const std::vector<Value>& carried, const LoopBody& body,
                            const std::vector<Ints>& changing_axes = {});

}  // namespace tvm::graph
