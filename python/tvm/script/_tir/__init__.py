"""The dialect of the loop IR. tvm.script.tir gathers its public names."""
