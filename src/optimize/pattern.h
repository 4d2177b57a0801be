#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "optimize/rewriter.h"

// Patterns over the graph, written like the expressions that they find:
//
//   Pattern x = Any("x");
//   Pattern swish = x * Op("sigmoid", {x});
//   if (auto match = swish.Find(rewriter, value)) ... (*match)["x"] ...
//
// A name that occurs twice must find the same value both times.

namespace tvm::optimize::pattern {

/// One way in which a pattern fits.
struct Match {
  std::map<std::string, graph::Value> values;
  /// The nodes that the pattern spells out, each once, the root first.
  std::vector<const graph::Node*> nodes;

  bool Has(const std::string& name) const { return values.contains(name); }
  const graph::Value& operator[](const std::string& name) const { return values.at(name); }
  /// The number that a `Scalar` found.
  double Number(const std::string& name) const { return *graph::ScalarValue(values.at(name)); }
};

using Matches = std::vector<Match>;

struct Pattern {
  /// Every way to extend a match so that this pattern fits the value.
  std::function<Matches(const Rewriter&, const graph::Value&, const Match&)> extend;

  /// Every match, whoever else uses its intermediates.
  Matches FindShared(const Rewriter& graph, const graph::Value& value) const;
  /// The first match whose intermediates nothing else uses, so that replacing its root frees them.
  std::optional<Match> Find(const Rewriter& graph, const graph::Value& value) const;
};

Pattern Any(std::string name);
Pattern Constant(std::string name);
/// A constant of one element, of any rank.
Pattern Scalar(std::string name);
/// A scalar that is this number, to within the rounding of its type.
Pattern Number(double number);
/// Gives a name to the value that `pattern` fits.
Pattern Named(std::string name, Pattern pattern);

Pattern Op(std::string op, std::vector<Pattern> inputs);
Pattern operator-(Pattern a, Pattern b);
Pattern operator/(Pattern a, Pattern b);
/// These two take their operands in either order.
Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
/// Up to three factors times a number, in any order and grouping. The number may be a divisor.
Pattern Product(double coefficient, std::vector<Pattern> factors);

Pattern AnyOf(std::vector<Pattern> alternatives);

}  // namespace tvm::optimize::pattern
