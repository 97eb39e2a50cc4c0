import ast
from pathlib import Path

import transformer_viz


def test_pages_ask_the_model_and_its_task_but_never_the_backend():
    package = Path(transformer_viz.__file__).parent
    files = [*package.glob("app/**/*.py"), *package.glob("views/**/*.py")]
    reaching = [
        f"{file.relative_to(package)}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr == "backend"
    ]
    assert files and not reaching
