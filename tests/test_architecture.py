import ast
from pathlib import Path

import vidence

PACKAGE = Path(vidence.__file__).parent
# A module may import from its own part and from lower levels. Parts on one level do not know each other.
LEVELS = [
    {"console", "errors", "lazy", "fingerprint", "home"},
    {"storage", "__init__"},
    {"_native", "metrics", "tables"},
    {"learn"},
    {"config"},
    {"datasets"},
    {"video"},
    {"features"},
    {"events", "concepts", "reproduce"},
    {"report"},
    {"detection", "demo"},
    {"pipeline"},
    {"cli"},
]
REGISTRY = "vidence.features.registry"  # it imports nothing, so every level may read it
LEVEL = {part: level for level, parts in enumerate(LEVELS) for part in parts}


def imports():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path}: code digests follow absolute imports only"
                if node.module.startswith("vidence.") and node.module != REGISTRY:
                    yield path, part, node.module.split(".")[1]
            elif isinstance(node, ast.Import):
                hidden = [alias.name for alias in node.names if alias.name.startswith("vidence.")]
                assert not hidden, f"{path}: code digests follow `from vidence... import` only"


def test_imports_go_one_way():
    found = list(imports())
    assert len(found) > 100
    assert [(str(path), used) for path, part, used in found if used != part and LEVEL[used] >= LEVEL[part]] == []


def test_learners_know_no_files_videos_or_config():
    assert not {used for _, part, used in imports() if part == "learn"} & {"config", "storage", "video", "features"}
