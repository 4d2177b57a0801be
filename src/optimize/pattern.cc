#include "optimize/pattern.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tvm::optimize::pattern {
namespace {

using graph::Node;
using graph::Value;

/// Three factors and a coefficient are joined by three operators.
constexpr int kDeepestProduct = 3;

template <typename T>
void Append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

Match WithNodes(Match match, const std::vector<const Node*>& nodes) {
  for (const Node* node : nodes) {
    if (std::count(match.nodes.begin(), match.nodes.end(), node) == 0) match.nodes.push_back(node);
  }
  return match;
}

/// Every way to fit each pattern to the value at its position.
Matches ExtendByAll(const Rewriter& graph, const std::vector<Pattern>& patterns,
                    const std::vector<Value>& values, const Match& match) {
  Matches matches = {match};
  for (size_t i = 0; i < patterns.size(); ++i) {
    Matches longer;
    for (const Match& shorter : matches) {
      Append(longer, patterns[i].extend(graph, values[i], shorter));
    }
    matches = std::move(longer);
  }
  return matches;
}

Pattern Satisfying(std::function<bool(const Value&)> condition) {
  return {[=](const Rewriter&, const Value& value, const Match& match) {
    return condition(value) ? Matches{match} : Matches{};
  }};
}

bool EqualButForRounding(double actual, double expected, DataType dtype) {
  if (!dtype.is_floating()) return actual == expected;
  int fraction_bits = dtype.bits() == 64             ? 52
                      : dtype.bits() == 32           ? 23
                      : dtype == DataType::Float(16) ? 10
                                                     : 7;
  return std::abs(actual - expected) <= std::ldexp(std::abs(expected), -fraction_bits);
}

/// One way to read a value as a product.
struct Factoring {
  double coefficient;
  std::vector<Value> factors;
  std::vector<const Node*> nodes;
};

/// All of them, since a factor that a pattern wants whole may itself be a product.
std::vector<Factoring> Factorings(const Rewriter& graph, const Value& value, int depth) {
  if (auto number = graph::ScalarValue(value)) return {{*number, {}, {}}};
  std::vector<Factoring> factorings = {{1, {value}, {}}};
  const Node* node = graph.Producer(value);
  if (node == nullptr || depth == 0) return factorings;

  std::vector<Factoring> rights;
  if (node->op->name == "multiply") {
    rights = Factorings(graph, node->inputs[1], depth - 1);
  } else if (node->op->name == "divide" && value.dtype().is_floating()) {
    if (auto divisor = graph::ScalarValue(node->inputs[1])) rights = {{1 / *divisor, {}, {}}};
  }
  if (rights.empty()) return factorings;
  for (const Factoring& left : Factorings(graph, node->inputs[0], depth - 1)) {
    for (const Factoring& right : rights) {
      Factoring both = {left.coefficient * right.coefficient, left.factors, {node}};
      Append(both.factors, right.factors);
      Append(both.nodes, left.nodes);
      Append(both.nodes, right.nodes);
      factorings.push_back(std::move(both));
    }
  }
  return factorings;
}

bool OwnsItsIntermediates(const Rewriter& graph, const Match& match) {
  ir::IdentityMap<Value, int> inner_uses;
  for (const Node* node : match.nodes) {
    for (const Value& input : node->inputs) ++inner_uses[input];
  }
  return std::all_of(match.nodes.begin(), match.nodes.end(), [&](const Node* node) {
    const Value& output = node->outputs.front();
    return node == match.nodes.front() || inner_uses[output] == graph.Uses(output);
  });
}

}  // namespace

Matches Pattern::FindShared(const Rewriter& graph, const Value& value) const {
  return extend(graph, value, {});
}

std::optional<Match> Pattern::Find(const Rewriter& graph, const Value& value) const {
  for (const Match& match : FindShared(graph, value)) {
    if (OwnsItsIntermediates(graph, match)) return match;
  }
  return std::nullopt;
}

Pattern Any(std::string name) {
  return Named(std::move(name), Satisfying([](const Value&) { return true; }));
}

Pattern Constant(std::string name) {
  return Named(std::move(name), Satisfying(&Value::is_constant));
}

Pattern Scalar(std::string name) {
  auto is_scalar = [](const Value& value) { return graph::ScalarValue(value).has_value(); };
  return Named(std::move(name), Satisfying(is_scalar));
}

Pattern Number(double number) {
  return Satisfying([=](const Value& value) {
    std::optional<double> actual = graph::ScalarValue(value);
    return actual && EqualButForRounding(*actual, number, value.dtype());
  });
}

Pattern Named(std::string name, Pattern pattern) {
  return {[=](const Rewriter& graph, const Value& value, const Match& match) {
    if (match.Has(name)) return match[name].same_as(value) ? Matches{match} : Matches{};
    Matches matches = pattern.extend(graph, value, match);
    for (Match& found : matches) found.values.emplace(name, value);
    return matches;
  }};
}

Pattern Op(std::string op, std::vector<Pattern> inputs) {
  return {[=](const Rewriter& graph, const Value& value, const Match& match) {
    const Node* node = graph.Producer(value);
    if (node == nullptr || node->op->name != op || node->inputs.size() != inputs.size()) {
      return Matches{};
    }
    return ExtendByAll(graph, inputs, node->inputs, WithNodes(match, {node}));
  }};
}

Pattern operator-(Pattern a, Pattern b) { return Op("subtract", {std::move(a), std::move(b)}); }

Pattern operator/(Pattern a, Pattern b) { return Op("divide", {std::move(a), std::move(b)}); }

Pattern operator+(const Pattern& a, const Pattern& b) {
  return AnyOf({Op("add", {a, b}), Op("add", {b, a})});
}

Pattern operator*(const Pattern& a, const Pattern& b) {
  return AnyOf({Op("multiply", {a, b}), Op("multiply", {b, a})});
}

Pattern Product(double coefficient, std::vector<Pattern> factors) {
  return {[=](const Rewriter& graph, const Value& value, const Match& match) {
    Matches matches;
    for (const Factoring& found : Factorings(graph, value, kDeepestProduct)) {
      if (found.factors.size() != factors.size() ||
          !EqualButForRounding(found.coefficient, coefficient, value.dtype())) {
        continue;
      }
      std::vector<size_t> order(factors.size());
      std::iota(order.begin(), order.end(), 0);
      do {
        std::vector<Value> values;
        for (size_t index : order) values.push_back(found.factors[index]);
        Append(matches, ExtendByAll(graph, factors, values, WithNodes(match, found.nodes)));
      } while (std::next_permutation(order.begin(), order.end()));
    }
    return matches;
  }};
}

Pattern AnyOf(std::vector<Pattern> alternatives) {
  return {[=](const Rewriter& graph, const Value& value, const Match& match) {
    Matches matches;
    for (const Pattern& alternative : alternatives) {
      Append(matches, alternative.extend(graph, value, match));
    }
    return matches;
  }};
}

}  // namespace tvm::optimize::pattern
