"""A small command imports little, and prints what it would from a file."""

import pytest

import ridgekit as rk

HEAVY = ("pandas", "pyarrow", "scipy", "narwhals", "formulaic")


@pytest.mark.parametrize(
    ("line", "allowed"),
    [
        ("", []),
        ("compare hald", []),
        ("path livestock --format markdown", []),
        ("validate longley --repeats 5", []),
        ("diagnose fertiliser", ["scipy"]),
    ],
)
def test_a_small_command_does_not_import_pandas(run_python, line, allowed):
    script = f"""
        import sys
        from ridgekit.cli import main
        assert main(sys.argv[1:]) == 0
        assert len(sys.argv) > 1 or "numpy" not in sys.modules
        print([name for name in {HEAVY} if name in sys.modules])
    """
    result = run_python(script, *line.split())
    assert result.returncode == 0, result.stderr
    assert result.stdout.splitlines()[-1] == str(allowed)


@pytest.mark.parametrize("command", ["compare", "path", "diagnose", "validate --repeats 5"])
@pytest.mark.parametrize("name", ["hald", "fertiliser", "livestock"])
def test_a_data_set_gives_what_its_file_does(run, command, name):
    data = rk.datasets.load(name)
    data.frame.to_csv("copy.csv", index=False)
    assert run(f"{command} {name}").out == run(f"{command} copy.csv -y {data.response}").out
