"""Small faults in a module's source, and putting one into the running process."""

import ast
import gc
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType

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
PAIRS = [("max", "min"), ("maximum", "minimum"), ("all", "any"), ("ZERO", "ONE"), ("lower", "upper")]
NAMES = dict(PAIRS) | {second: first for first, second in PAIRS}


@dataclass(frozen=True)
class Mutant:
    name: str
    module: str
    lines: range
    """The statement's lines; empty for a module-level constant, which no test is seen to execute."""
    position: int
    variant: int


def mutants(module):
    tree, seen = _parse(module), Counter()
    for position, (node, owner, statement) in enumerate(_sites(tree)):
        for variant, changed in enumerate(_changes(node)):
            name = f"{module.removeprefix('pacmdp.')}:{owner}: {ast.unparse(node)[:70]} -> {ast.unparse(changed)[:70]}"
            seen[name] += 1
            lines = range(statement.lineno, node.end_lineno + 1) if owner else range(0)
            yield Mutant(name + (f" #{seen[name]}" if seen[name] > 1 else ""), module, lines, position, variant)


def install(mutant):
    """Swap the code of the module's functions in place, so that every importer sees the fault."""
    module, tree = sys.modules[mutant.module], _parse(mutant.module)
    node, owner, statement = list(_sites(tree))[mutant.position]
    changed = list(_changes(node))[mutant.variant]

    class Swap(ast.NodeTransformer):
        def visit(self, visited):
            return ast.copy_location(changed, node) if visited is node else self.generic_visit(visited)

    ast.fix_missing_locations(Swap().visit(tree))
    if owner:
        codes = {
            (code.co_qualname, code.co_firstlineno): code for code in _codes(compile(tree, module.__file__, "exec"))
        }
        for function in gc.get_referrers(vars(module)):
            if isinstance(function, FunctionType) and function.__code__.co_filename == module.__file__:
                key = function.__code__.co_qualname, function.__code__.co_firstlineno
                function.__code__ = codes.get(key, function.__code__)
        return
    before = dict(vars(module))
    exec(compile(ast.Module([statement], []), module.__file__, "exec"), vars(module))
    for name, old in before.items():
        for other in [vars(m) for n, m in sys.modules.items() if n.startswith("pacmdp")]:
            if other.get(name, other) is old:
                other[name] = vars(module)[name]


def _parse(module):
    return ast.parse(Path(sys.modules[module].__file__).read_text(encoding="utf-8"))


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
        case ast.Constant(value=int(value)):
            yield but(value=value + 1)
        case ast.Name(id=name, ctx=ast.Load()) if name in NAMES and name not in PAIRS[-1]:
            yield but(id=NAMES[name])
        case ast.Attribute(attr=name) if name in PAIRS[-1]:
            yield but(attr=NAMES[name])
