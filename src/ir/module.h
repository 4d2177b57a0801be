#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace tvm::ir {

/// An immutable function of either IR. This layer knows neither, so the caller names the type.
class Function {
 public:
  template <typename Kind>
  Function(Kind function, std::string (*print)(const Kind&, std::string_view name))
      : held_(std::make_shared<const Held<Kind>>(std::move(function), print)) {}

  /// The function if it is a `Kind`, or else null.
  template <typename Kind>
  const Kind* As() const {
    const auto* held = dynamic_cast<const Held<Kind>*>(held_.get());
    return held != nullptr ? &held->function : nullptr;
  }

  std::string Script(std::string_view name) const { return held_->Script(name); }

 private:
  struct Printable {
    virtual ~Printable() = default;
    virtual std::string Script(std::string_view name) const = 0;
  };

  template <typename Kind>
  struct Held : Printable {
    using Printer = std::string (*)(const Kind&, std::string_view);

    Held(Kind function, Printer print) : function(std::move(function)), print(print) {}
    std::string Script(std::string_view name) const override { return print(function, name); }

    Kind function;
    Printer print;
  };

  std::shared_ptr<const Printable> held_;
};

/// Named functions: what importers produce and the compiler takes.
struct IRModule {
  std::map<std::string, Function> functions;

  /// Throws an error that lists the names if there is no such function.
  const Function& Lookup(const std::string& name) const;
  std::string Script() const;
};

}  // namespace tvm::ir
