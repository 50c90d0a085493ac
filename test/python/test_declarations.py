"""What the binding repeats of the headers and the library's tables agrees with them."""

import re
from pathlib import Path

import saamg
from saamg import _library, _settings

INCLUDE = Path(__file__).parents[2] / "include"
HEADERS = (INCLUDE / "saamg.h").read_text() + (INCLUDE / "saamg_mpi.h").read_text()


def letter(declaration: str) -> str:
    if re.match(r"const char \*(?!\*)", declaration):
        return "s"
    if "*" in declaration or "_fn " in declaration:
        return "p"
    scalars = {"int": "i", "MPI_Fint": "i", "int64_t": "l", "double": "d", "void": "v"}
    return scalars.get(declaration.split()[0], "?")


def test_prototypes() -> None:
    declared = {
        name: letter(result) + ":" + "".join(letter(a.strip()) for a in arguments.split(","))
        for result, name, arguments in re.findall(
            r"SAAMG_API ([\w *]+)\n?saamg_(\w+)\(([^)]*)\)", HEADERS
        )
    }
    for name, prototype in _library.PROTOTYPES.items():
        assert declared[name].replace(":v", ":") == prototype, name


def test_constants() -> None:
    value = {name: int(number) for name, number in re.findall(r"SAAMG_(\w+) = (\d+)", HEADERS)}
    for name in ("OFFSETS_64", "INDICES_64", "TRIANGLE"):
        assert getattr(_library, name) == value[name]
    for words in (_library.KINDS, _library.REUSES):
        assert [value[word.upper()] for word in words] == [0, 1, 2]


def test_every_option_has_a_type() -> None:
    assert set(_settings.Options.__annotations__) == set(saamg.options()) - {"first_guess"}
