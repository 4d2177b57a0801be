"""A kernel that needs what the runtime offers: threads, scratch memory and errors."""

import tvm
from tvm import te


def compile_staged_kernel(target):
    """y = (2 x + 1)[::-1, ::-1] for float32 matrices, in two parallel loops.

    The first fills a whole temporary, and each task of the second has a row of its own.
    """
    rows, columns = te.var("rows"), te.var("columns")
    x = te.placeholder((rows, columns), "float32", "x")
    doubled = te.compute(x.shape, lambda i, j: x[rows - 1 - i, j] * 2, "doubled")
    row = te.compute(x.shape, lambda i, j: doubled[i, j] + 1, "row")
    y = te.compute(x.shape, lambda i, j: row[i, columns - 1 - j], "y")
    schedule = tvm.tir.Schedule(te.create_prim_func([x, y]))
    first, second = (schedule.get_loops(schedule.get_block(name))[0] for name in ("doubled", "y"))
    schedule.compute_at(schedule.get_block("row"), second)
    schedule.parallel(first)
    schedule.parallel(second)
    return tvm.compile(schedule.mod, target=target)
