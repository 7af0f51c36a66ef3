"""Small faults in a module's source, and putting one into the running process."""

import ast
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType

from pacmdp.numeric.enclosure import maximum, minimum
from pacmdp.numeric.rational import ONE, ZERO

OPERATORS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Pow: ast.Mult,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
}
NAMES = {"max": "min", "maximum": "minimum", "all": "any", "ZERO": "ONE"}
ATTRIBUTES = {"max": "min", "maximum": "minimum", "lower": "upper", "floor": "ceil"}
for pairs in (NAMES, ATTRIBUTES):
    pairs |= {second: first for first, second in pairs.items()}


@dataclass(frozen=True)
class Mutant:
    name: str
    module: str
    owner: str = ""
    """The outermost function or method; empty for a module's constant."""
    lines: range = range(0)
    position: int | None = None
    """None leaves the source as it is: that is the control."""
    variant: int = 0


def mutants(module):
    tree, seen = ast.parse(source(module)), Counter()
    for position, (node, owner, statement) in enumerate(_sites(tree)):
        for variant, changed in enumerate(_changes(node)):
            name = f"{module.removeprefix('pacmdp.')}:{owner}: {ast.unparse(node)[:70]} -> {ast.unparse(changed)[:70]}"
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            yield Mutant(name, module, owner, range(statement.lineno, node.end_lineno + 1), position, variant)


def install(mutant):
    """Swap the code of the module's functions in place, so that every importer sees the fault."""
    module, tree = sys.modules[mutant.module], ast.parse(source(mutant.module))
    # A swapped name that the module does not import would die of a NameError, whatever the tests assert.
    vars(module).update({"maximum": maximum, "minimum": minimum, "ZERO": ZERO, "ONE": ONE} | vars(module))
    statement = None
    if mutant.position is not None:
        node, _, statement = list(_sites(tree))[mutant.position]
        changed = list(_changes(node))[mutant.variant]

        class Swap(ast.NodeTransformer):
            def visit(self, visited):
                return ast.copy_location(changed, node) if visited is node else self.generic_visit(visited)

        ast.fix_missing_locations(Swap().visit(tree))
    codes = {(code.co_qualname, code.co_firstlineno): code for code in _codes(compile(tree, module.__file__, "exec"))}
    swapped = False
    for function in _functions(module, module.__file__):
        old = function.__code__
        function.__code__ = codes[old.co_qualname, old.co_firstlineno]
        swapped |= function.__code__ != old
    constants = [line for line in tree.body if isinstance(line, ast.Assign | ast.AnnAssign)]
    if (swapped or statement in constants) != (mutant.position is not None):
        raise RuntimeError(f"the code that runs does not match {mutant.name}")
    for line in constants:
        if line is statement or _mentions(line, mutant.owner):
            _assign_again(module, line)


@cache
def source(module):
    return Path(import_module(module).__file__).read_text(encoding="utf-8")


def _functions(namespace, file):
    for member in list(vars(namespace).values()):
        if isinstance(member, type) and member.__module__ == getattr(namespace, "__name__", None):
            yield from _functions(member, file)
        for wrapper in ("fget", "func", "__wrapped__"):
            member = getattr(member, wrapper, member)
        if isinstance(member, FunctionType) and member.__code__.co_filename == file:
            yield member


def _mentions(statement, name):
    return any(isinstance(node, ast.Name) and node.id == name for node in ast.walk(statement))


def _assign_again(module, statement):
    """Compute a constant anew, here and in the modules that imported it."""
    before = dict(vars(module))
    exec(compile(ast.Module([statement], []), module.__file__, "exec"), vars(module))
    changed = {name: old for name, old in before.items() if vars(module)[name] is not old}
    for other in list(sys.modules.values()):
        for name, old in changed.items():
            if getattr(other, "__dict__", {}).get(name) is old:
                setattr(other, name, vars(module)[name])


def _codes(code):
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)


def _sites(node, owner="", statement=None):
    """Each node that computes something, less annotations, signatures, messages and `strict=`."""
    if isinstance(node, ast.Raise | ast.Assert | ast.JoinedStr) or (
        isinstance(node, ast.keyword) and node.arg == "strict"
    ):
        return
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        for child in node.body:
            if isinstance(node, ast.FunctionDef) or isinstance(child, ast.FunctionDef):
                yield from _sites(child, owner or (node.name if isinstance(node, ast.FunctionDef) else ""))
        return
    statement = node if isinstance(node, ast.stmt) else statement
    yield node, owner, statement
    if isinstance(node, ast.AnnAssign):
        children = [] if node.value is None or ast.unparse(node.annotation) == "TypeAlias" else [node.value]
    else:
        children = ast.iter_child_nodes(node)
    for child in children:
        yield from _sites(child, owner, statement)


def _changes(node):
    def but(**fields):
        return ast.copy_location(type(node)(**dict(ast.iter_fields(node)) | fields), node)

    match node:
        case ast.Expr(value=ast.Call()):
            yield ast.Pass()
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in OPERATORS:
            yield but(op=OPERATORS[type(op)]())
        case ast.Compare(ops=ops):
            for i, op in enumerate(ops):
                yield but(ops=[*ops[:i], OPERATORS[type(op)](), *ops[i + 1 :]])
        case (
            ast.UnaryOp(op=ast.Not() | ast.USub(), operand=operand) | ast.Call(func=ast.Name(id="abs"), args=[operand])
        ):
            yield operand
        case ast.Constant(value=bool(value)):
            yield but(value=not value)
        case ast.Constant(value=int(value) | float(value)):
            yield but(value=value + 1)
        case ast.Name(id=name, ctx=ast.Load()) if name in NAMES:
            yield but(id=NAMES[name])
        case ast.Attribute(attr=name) if name in ATTRIBUTES:
            yield but(attr=ATTRIBUTES[name])
