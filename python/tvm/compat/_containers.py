"""`tvm.container` and `tvm.runtime.container`, for `isinstance`. Containers are Python's own."""

from tvm.runtime import ShapeTuple

__all__ = ["ADT", "Array", "Map", "ShapeTuple", "String"]

ADT = Array = list | tuple
Map = dict
String = str
