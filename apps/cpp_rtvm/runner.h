#pragma once

#include <tvm/runtime/module.h>
#include <tvm/runtime/params.h>

#include <string>
#include <vector>

namespace tvm::rtvm {

/// A model's input or output.
struct Port {
  std::string name;
  DataType dtype;
  runtime::Array shape;  ///< Each is an integer, or a symbol's name.

  /// As "x: float32 [batch, 3]".
  std::string ToString() const;
};

/// An executor of a model, and the inputs that it is to run on.
class Runner {
 public:
  /// `model` is a library, or a folder with mod.so. Its mod.params, if any, sets inputs.
  Runner(const std::string& model, Device device);

  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }

  /// Throws unless every input then has a value.
  void ReadInputs(const std::string& npz_path);
  /// Gives each input that has no value a random one, from a fixed seed.
  void MakeUpInputs();

  /// Copies the inputs in, runs the model, and gives copies of its outputs on the host.
  runtime::Params RunWithCopies() const;
  /// Runs the model again on the inputs that the device has, and waits for it.
  void RunInPlace() const;

 private:
  size_t IndexOfInput(const std::string& name) const;

  Device device_;
  runtime::Module executor_;
  runtime::PackedFunc set_input_;
  runtime::PackedFunc run_;
  runtime::PackedFunc get_output_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<bool> is_parameter_;
  std::vector<runtime::NDArray> values_;  ///< Null for an input that has none, or is a parameter.
};

}  // namespace tvm::rtvm
