#include <ostream>

#include "graph/constant.h"
#include "graph/operator.h"
#include "ir/identity_map.h"

namespace tvm::graph {
namespace {

class Printer {
 public:
  explicit Printer(std::ostream& stream) : stream_(stream) {}

  void Print(const Function& function) {
    stream_ << "graph";
    Print(function.body, "");
    stream_ << "\n";
  }

 private:
  void Print(const Region& region, const std::string& indent) {
    stream_ << "(" << Declare(region.params, true) << ") {\n";
    for (const Node& node : region.nodes) Print(node, indent + "  ");
    stream_ << indent << "  return " << Use(region.results) << "\n" << indent << "}";
  }

  void Print(const Node& node, const std::string& indent) {
    stream_ << indent;
    if (!node.outputs.empty()) stream_ << Declare(node.outputs, false) << " = ";
    stream_ << node.op->name << "(" << Use(node.inputs) << ")";
    for (const auto& [name, attribute] : node.attributes.entries) {
      stream_ << " " << name << "=";
      std::visit([&](const auto& value) { PrintAttribute(value); }, attribute);
    }
    for (const Region& region : node.regions) {
      stream_ << " ";
      Print(region, indent);
    }
    if (!node.sources.empty()) stream_ << "  # " << Join(node.sources);
    stream_ << "\n";
  }

  template <typename T>
  void PrintAttribute(const T& value) {
    stream_ << value;
  }
  template <typename T>
  void PrintAttribute(const std::vector<T>& values) {
    stream_ << ListText(values);
  }
  void PrintAttribute(const std::string& text) { stream_ << '"' << text << '"'; }
  void PrintAttribute(const tir::PrimFunc&) { stream_ << "<loop IR>"; }

  std::string Declare(const std::vector<Value>& values, bool with_names) {
    std::vector<std::string> parts;
    for (const Value& value : values) {
      std::string name = Text("%", names_.size(), with_names ? "." + value->name : "");
      parts.push_back(Text(name, ": ", value->type));
      names_[value] = std::move(name);
    }
    return Join(parts);
  }

  std::string Use(const std::vector<Value>& values) const {
    std::vector<std::string> parts;
    for (const Value& value : values) parts.push_back(Use(value));
    return Join(parts);
  }

  std::string Use(const Value& value) const {
    if (!value.is_constant()) {
      const auto entry = names_.find(value);
      return entry == names_.end() ? "%undefined." + value->name : entry->second;
    }
    if (const std::optional<double> scalar = ScalarValue(value))
      return Text(value->type, "{", *scalar, "}");
    if (value->elements) return Text(value->type, "{", Join(*value->elements), "}");
    return Text(value->type, "{", value->constant->recipe ? "recipe " : "", value->name, "}");
  }

  std::ostream& stream_;
  ir::IdentityMap<Value, std::string> names_;
};

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Function& function) {
  Printer(stream).Print(function);
  return stream;
}

}  // namespace tvm::graph
