import ast
from pathlib import Path

import vidence


def compiled_functions():
    """Each one's file, definition and options."""
    for path in Path(vidence.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            for decorator in getattr(node, "decorator_list", ()):
                if isinstance(decorator, ast.Call) and ast.unparse(decorator.func) == "compiled":
                    yield path, node, {keyword.arg for keyword in decorator.keywords}


def test_rounding_does_not_depend_on_which_caller_is_compiled_first():
    """A function that states no `fastmath` takes that of its first caller, and is cached so for all the others."""
    functions = list(compiled_functions())
    unstated = {function.name for _, function, options in functions if not options & {"fastmath", "inline"}}
    calls = [
        (path.name, function.name, ast.unparse(node.func))
        for path, function, options in functions
        if "fastmath" in options
        for node in ast.walk(function)
        if isinstance(node, ast.Call)
    ]
    assert ("rows.py", "_fill_squared_norms", "dot") in calls
    assert [call for call in calls if call[2] in unstated] == []
