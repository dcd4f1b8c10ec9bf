"""Code digests follow what computes, and nothing else."""

import ast
from pathlib import Path

import pytest

import vidence
from vidence.fingerprint import computing_lines

SOURCE = '''"""A module."""

RATE = "a # b"  # not a comment inside


def halve(x):
    """Its "half"."""
    say(
        f"halving {x}"
    )
    if x < 0:
        raise InputError("negative")
    return x / 2
'''


class WithoutWords(ast.NodeTransformer):
    def visit_Expr(self, node):
        if isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            return None
        is_said = isinstance(node.value, ast.Call) and getattr(node.value.func, "id", "").startswith("say")
        return ast.Pass() if is_said else node

    def visit_Raise(self, node):
        is_named = isinstance(node.exc, ast.Call) and isinstance(node.exc.func, ast.Name)
        return ast.Raise(node.exc.func) if is_named else node


def test_the_patterns_drop_from_our_source_what_a_parser_drops():
    for path in Path(vidence.__file__).parent.rglob("*.py"):
        lines = path.read_text(encoding="utf-8").split("\n")
        for node in ast.walk(ast.parse("\n".join(lines))):
            if isinstance(node, ast.ClassDef | ast.FunctionDef) and len(node.body) == 1 and ast.get_docstring(node):
                lines[node.end_lineno - 1] += "\n" + " " * node.body[0].col_offset + "pass"  # or it would be empty
        source = "\n".join(lines)
        kept = ast.parse("\n".join(computing_lines(source)))
        assert ast.unparse(kept) == ast.unparse(WithoutWords().visit(ast.parse(source))), path


@pytest.mark.parametrize(
    ("old", "new", "computes"),
    [
        ("A module", "Halves", False),
        ("not a comment", "no comment", False),
        ("halving", "dividing", False),
        ("negative", "below 0", False),
        ('Its "half"', "Half", False),
        ("# b", "# c", True),
        ("InputError", "VideoError", True),
        ("x < 0", "x <= 0", True),
        ("x / 2", "x / 3", True),
    ],
)
def test_only_an_edit_to_what_computes_counts(old, new, computes):
    assert (computing_lines(SOURCE) != computing_lines(SOURCE.replace(old, new))) == computes
