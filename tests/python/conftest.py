from tvm import _compiler

_compiler.verify_after_each_pass(True)
