// Prints the libinfo table, one NAME=VALUE to a line.

#include <tvm/runtime/module.h>
#include <tvm/runtime/params.h>
#include <tvm/runtime/registry.h>

#include <iostream>

int main() {
  using tvm::runtime::Array;
  const Array table = (*tvm::runtime::Registry::Get("support.GetLibInfo"))();
  for (const auto& row : table) {
    const std::string name = row.As<Array>()[0];
    const std::string value = row.As<Array>()[1];
    std::cout << name << "=" << value << "\n";
  }
}
