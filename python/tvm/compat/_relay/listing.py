"""A Relay function as text, and as a value to compare."""

from typing import Any

from tvm.compat._relay.expr import Call, Constant, Expr, Function, TupleGetItem, Var, in_order


def listing(function: Function, name: str) -> str:
    names: dict[Expr, str] = {}
    lines: list[str] = []
    for expr in in_order(function.body):
        if isinstance(expr, Var):
            names[expr] = str(expr)
        else:
            names[expr] = f"%{len(lines)}"
            lines.append(f"  {names[expr]} = {_text(expr, [names[x] for x in expr._operands])};\n")
    params = ", ".join(f"{x}: {x._type}" if x._type else str(x) for x in function.params)
    return f"def @{name}({params}) {{\n{''.join(lines)}  {names[function.body]}\n}}\n"


def structure(function: Function) -> list[Any]:
    """The same for functions that differ only in their parameters' names."""
    names: dict[Expr, str] = {each: str(number) for number, each in enumerate(function.params)}
    parts: list[Any] = [each.type_annotation for each in function.params]
    for expr in in_order(function.body):
        if expr in names:
            continue
        names[expr] = str(len(names))
        parts.append(
            expr if isinstance(expr, Var) else _text(expr, [names[x] for x in expr._operands])
        )
        if isinstance(expr, Constant):
            parts.append(expr.data.numpy().tobytes())
    return [*parts, names[function.body]]


def _text(expr: Expr, operands: list[str]) -> str:
    if isinstance(expr, Call):
        attributes = [f"{key}={value!r}" for key, value in expr._attributes.items()]
        return f"{expr.op.name}({', '.join(operands + attributes)})"
    if isinstance(expr, TupleGetItem):
        return f"{operands[0]}.{expr.index}"
    if isinstance(expr, Constant):
        return f"const({expr._type})"
    return f"({', '.join(operands)})"
