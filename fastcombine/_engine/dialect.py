"""The part of Python that kernels may use: what means the same to Python, Numba and C."""

import ast
import inspect
import textwrap
from types import FunctionType
from typing import Any

from .signature import fields_of
from .sources import globals_used

MASK_COMPARISONS = ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq
STATEMENTS = ast.Assign, ast.AugAssign, ast.Expr, ast.If, ast.For, ast.While
JUMPS = ast.Return, ast.Break, ast.Continue
EXPRESSIONS = ast.Name, ast.Constant, ast.Attribute, ast.Subscript, ast.Tuple, ast.Call, ast.IfExp
OPERATIONS = ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare
ARITHMETIC = ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.USub
BITS = ast.LShift, ast.RShift, ast.BitAnd, ast.BitOr, ast.BitXor
LOGIC = ast.And, ast.Or, ast.Not, ast.NotEq, *MASK_COMPARISONS
SYNTAX = (
    *STATEMENTS,
    *JUMPS,
    *EXPRESSIONS,
    *OPERATIONS,
    *ARITHMETIC,
    *BITS,
    *LOGIC,
    ast.Load,
    ast.Store,
)
BUILTINS = "abs", "int", "max", "min", "range"


def checked_tree(function: Any) -> list[ast.stmt]:
    """A function's statements. Anything outside the dialect is a `SyntaxError`."""
    lines, first_line = inspect.getsourcelines(function)
    tree = ast.parse(textwrap.dedent("".join(lines))).body[0]
    assert isinstance(tree, ast.FunctionDef)
    statements = tree.body[1:] if ast.get_docstring(tree) else tree.body
    known = globals_used(function) | dict.fromkeys(function.__code__.co_varnames, 0)

    def refuse(fault: str, line: int) -> SyntaxError:
        where = function.__code__.co_filename, first_line + line - 1, None, lines[line - 1]
        return SyntaxError(f"A kernel cannot have {fault}.", where)

    def check(node: ast.AST, line: int) -> None:
        line = getattr(node, "lineno", line)
        if fault := fault_of(node, known):
            raise refuse(fault, line)
        for child in ast.iter_child_nodes(node):
            check(child, line)

    annotated = *inspect.signature(function).parameters, "return"
    if tuple(function.__annotations__) != annotated or function.__defaults__:
        raise refuse("a default, or a parameter or result without a type", tree.lineno)
    for statement in statements:
        check(statement, tree.lineno)
    return statements


def fault_of(node: ast.AST, known: dict[str, Any]) -> str | None:
    match node:
        case _ if not isinstance(node, SYNTAX):
            return f"Python's {type(node).__name__}"
        case ast.Constant(value) if not isinstance(value, int | float):
            return f"the constant {value!r}"
        case ast.Name(name) if name not in BUILTINS:
            is_usable = isinstance(known.get(name), int | float | FunctionType)
            return None if is_usable else f"{name}, which is neither a number nor kernel code"
        case ast.Compare(ops=[_, _, *_]):
            return "a chain of comparisons"
        case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]):
            return "a loop with an else"
        case ast.For(target=ast.Name(), iter=ast.Call(func=ast.Name("range"))):
            return None
        case ast.For():
            return "a loop over anything but a range"
        case ast.Subscript(slice=index):
            indices = index.elts if isinstance(index, ast.Tuple) else [index]
            return "a negative index" if any(isinstance(i, ast.UnaryOp) for i in indices) else None
        case ast.BinOp(op=ast.Pow()) if any(isinstance(n, ast.Name) for n in ast.walk(node)):
            return "a power of anything but literals"
        case ast.AugAssign(op=ast.Pow()):
            return "a power of anything but literals"
        case ast.Call():
            return fault_of_call(node, known)
    return None


def fault_of_call(call: ast.Call, known: dict[str, Any]) -> str | None:
    if not isinstance(call.func, ast.Name):
        return "a call of a method"
    called = known.get(call.func.id)
    if isinstance(called, FunctionType) and len(call.args) != len(fields_of(called)):
        return f"a call of {call.func.id} with {len(call.args)} arguments by position"
    if call.func.id == "where":
        test = call.args[0]
        if not (isinstance(test, ast.Compare) and isinstance(test.ops[0], MASK_COMPARISONS)):
            return "a mask that is not a comparison by <, <=, >, >= or =="
    return None
