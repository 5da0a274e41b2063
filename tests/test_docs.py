"""Run the examples in README.md and docs/, each page from top to bottom in an empty directory.

The Python blocks of a page share a namespace. In a shell block, the lines that start with `ridgekit ` are
run. A TOML block whose first line is `# NAME.toml` is written to that file.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
# On these pages, every text block must be something that the Python examples print.
QUOTING_OUTPUT = {"examples.md", "guide.md", "inference.md", "paper.md", "penalties.md", "sparse.md"}
FENCE = re.compile(r"^(?P<indent> *)```(?P<language>\w*)\n(?P<body>.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(text):
    """Each fenced block's language, its code, and the number of lines above the code."""
    for match in FENCE.finditer(text):
        code = re.sub(rf"(?m)^{match['indent']}", "", match["body"])
        yield match["language"], code, text.count("\n", 0, match.start("body"))


def run_command(line):
    """Run a line in the shell, so that pipes work, with `ridgekit` standing for this interpreter's."""
    script = f'set -eo pipefail; ridgekit() {{ "$PYTHON" -m ridgekit "$@"; }}; {line}'
    environment = os.environ | {"PYTHON": sys.executable}
    result = subprocess.run(
        ["bash", "-c", script], env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, f"{line}\n{result.stderr}"


def run_page(page):
    text = page.read_text(encoding="utf-8")
    namespace = {"__name__": "__main__"}
    for language, code, offset in blocks(text):
        if language == "toml" and (name := re.match(r"# (\S+\.toml)\n", code)):
            Path(name[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile("\n" * offset + code, page, "exec"), namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("ridgekit "):
                    run_command(line)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """An empty directory, and a registry that forgets the rules which a page adds."""
    from ridgekit import rules

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rules, "_rules", dict(rules))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_the_examples_run(page, capsys):
    run_page(page)
    if page.name in QUOTING_OUTPUT:
        printed = " ".join(capsys.readouterr().out.split())
        for language, quoted, _ in blocks(page.read_text(encoding="utf-8")):
            assert language != "text" or " ".join(quoted.split()) in printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def anchors(page):
    """As GitHub makes them from the headings. A repeated one gets a number."""
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")))
    slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {
        *slugs,
        *(f"{slug}-{slugs[:at].count(slug)}" for at, slug in enumerate(slugs) if slug in slugs[:at]),
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    links = set(re.findall(r"\]\((?!\w+:)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8")))
    known = {file: anchors(page.parent / file if file else page) for file, _ in links}
    assert [(file, anchor) for file, anchor in links if anchor not in known[file]] == []


@pytest.mark.parametrize(
    "example",
    [
        "```python\nk = 1\n```\n```python\nassert k == 2\n```",
        "- A list:\n  ```python\n  assert False\n  ```",
        "```sh\nridgekit \\\n  no-such-command | cat\n```",
    ],
)
def test_a_broken_example_fails(example):
    Path("page.md").write_text(example)
    with pytest.raises(AssertionError):
        run_page(Path("page.md"))
