"""Loads the package's copy of libsaamg, and declares what the binding uses of its headers."""

import os
from ctypes import CDLL, CFUNCTYPE, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

try:
    lib = CDLL(str(Path(__file__).with_name("libsaamg.so")))
except OSError as error:
    raise ImportError(
        f"saamg cannot load its library: {error}. A wheel needs the MPI, METIS and OpenCL that its "
        "build found; install them, or build saamg on this machine"
    ) from error

OFFSETS_64, INDICES_64, TRIANGLE = 2, 4, 8
KINDS = ("definite", "indefinite", "general")
REUSES = ("keep", "refresh", "rebuild")
STATISTIC_TYPES = (float, int, bool, str)
STATISTIC_COUNTERS = (None, "levels", "cases")

# i is an int, l an int64_t, d a double, s a text, p any other pointer, and v nothing.
_TYPES: dict[str, Any] = dict(i=c_int, l=c_int64, d=c_double, s=c_char_p, p=c_void_p, v=None)
PROTOTYPES = {
    "version": "s:",
    "status_text": "s:i",
    "context_create": "i:p",
    "context_create_fortran": "i:ip",
    "context_destroy": "v:p",
    "context_message": "s:p",
    "context_set_threads": "i:pi",
    "device_count": "i:pp",
    "device_describe": "i:pip",
    "options_create": "i:pp",
    "options_destroy": "v:p",
    "options_set": "i:pss",
    "option_describe": "i:ipppp",
    "matrix_create": "i:plip",
    "matrix_destroy": "v:p",
    "matrix_prepare": "i:pp",
    "matrix_set_kind": "i:pi",
    "matrix_set_dofs": "i:pipp",
    "matrix_set_bsr": "i:piippp",
    "matrix_new_pattern": "i:p",
    "matrix_set_coordinates": "i:pip",
    "matrix_set_node_coordinates": "i:piilpp",
    "matrix_set_near_nullspace": "i:pip",
    "matrix_prescribe": "i:pilpp",
    "matrix_set_constraints": "i:pilppp",
    "matrix_set_gaps": "i:pp",
    "matrix_multipliers": "i:pppp",
    "matrix_reactions": "i:pppp",
    "statistics_get": "i:psip",
    "statistics_get_text": "i:psip",
    "statistic_describe": "i:ipppp",
    "solver_create": "i:ppp",
    "solver_destroy": "v:p",
    "solver_set_option": "i:pss",
    "solver_set_monitor": "i:ppp",
    "solver_update": "i:pi",
    "solver_solve_cases": "i:pipp",
    "solver_statistics": "p:p",
    "hierarchy_create": "i:ppp",
    "hierarchy_destroy": "v:p",
    "hierarchy_update": "i:pi",
    "hierarchy_apply": "i:ppp",
    "hierarchy_statistics": "p:p",
    "matrix_create_like": "i:pp",
    "matrix_set_lumped_mass": "i:pp",
    "matrix_effective_masses": "i:pippp",
    "eigensolver_create": "i:ppp",
    "eigensolver_destroy": "v:p",
    "eigensolver_set_option": "i:pss",
    "eigensolver_set_monitor": "i:ppp",
    "eigensolver_modes": "i:ppipp",
    "eigensolver_buckling": "i:ppipp",
    "eigensolver_statistics": "p:p",
}
SOLVER_MONITOR = CFUNCTYPE(c_int, c_void_p, c_int, c_double)
MODES_MONITOR = CFUNCTYPE(c_int, c_void_p, c_int, c_int, c_double)

HAS_MPI = hasattr(lib, "saamg_context_create_fortran")

for _name, _prototype in PROTOTYPES.items():
    if HAS_MPI or _name != "context_create_fortran":
        _function = getattr(lib, "saamg_" + _name)
        _function.restype = _TYPES[_prototype[0]]
        _function.argtypes = [_TYPES[letter] for letter in _prototype[2:]]

# A forked child, as of multiprocessing, would wait for ever for its parent's idle OpenMP threads.
_OMP_PAUSE_SOFT = 1
if hasattr(lib, "omp_pause_resource_all"):
    os.register_at_fork(before=lambda: lib.omp_pause_resource_all(_OMP_PAUSE_SOFT))
