"""What a user of the adapter sees, on small decks of our own; and that the comparison can fail."""

import os
import subprocess
import unittest
from pathlib import Path

from agreement import compare_blocks, disagreement
from jobs import Job, run
from mesh import Mesh, plane
from models import CLAMP, STATIC, bar_mesh, end_step, solid
from results import Block, Mode, Spectrum

BUILD = Path(os.environ["BUILD"]).resolve()
WORK = BUILD / "calculix" / "adapter"
SCALE = 2
HOPELESS = "method=amg max_iterations=2"
HEAT = ("*CONDUCTIVITY", "50", "*EXPANSION", "1e-5")
ERROR_STATUS = 201


def execute(program: str, mesh: Mesh, **variables: str) -> Job:
    WORK.mkdir(parents=True, exist_ok=True)
    folder = WORK / ("stock" if program == os.environ["STOCK"] else "ours")
    return run(program, mesh.write(WORK / "job.inp"), folder, 120, variables)


def ours(mesh: Mesh, options: str = "", **variables: str) -> Job:
    return execute(str(BUILD / "calculix" / "ccx"), mesh, SAAMG_OPTIONS=options, **variables)


def stock(mesh: Mesh) -> Job:
    return execute(os.environ["STOCK"], mesh)


def linear(load: float = 1) -> Mesh:
    return end_step(bar_mesh("C3D8", SCALE), *STATIC, "*CLOAD", f"TIP,3,{load}")


def bent(procedure: str = "*STATIC") -> Mesh:
    cards = ("*STEP, NLGEOM", procedure, "0.5,1", *CLAMP, "*CLOAD", "TIP,3,1000")
    return end_step(bar_mesh("C3D8", SCALE), *cards)


def warmed(procedure: str) -> Mesh:
    mesh = bar_mesh("C3D8", SCALE, *HEAT)
    mesh.add("*INITIAL CONDITIONS, TYPE=TEMPERATURE", "NODES,0")
    cards = ("*STEP", f"*{procedure}, STEADY STATE", "1,1", *CLAMP, "ROOT,11,11,0", "TIP,11,11,90")
    return end_step(mesh, *cards, output="NT" if procedure == "HEAT TRANSFER" else "U")


def stacked(contact: str) -> Mesh:
    """A cube that rubs on a larger one."""
    mesh = Mesh()
    lower = mesh.grid("C3D8", "BODY", [5, 5, 3], lambda x, y, z: (12 * x - 1, 12 * y - 1, z - 1))
    upper = mesh.grid("C3D8", "BODY", [4, 4, 3], lambda x, y, z: (10 * x, 10 * y, 5 * z))
    mesh.surface("LOWER", lower, plane(2, 0))
    mesh.surface("UPPER", upper, plane(2, 0))
    mesh.node_set("ROOT", plane(2, -1))
    mesh.node_set("TIP", plane(2, 5))
    solid(mesh)
    mesh.add("*SURFACE INTERACTION, NAME=FACES")
    mesh.add("*SURFACE BEHAVIOR, PRESSURE-OVERCLOSURE=LINEAR", "1e6", "*FRICTION", "0.1,1e5")
    mesh.add(f"*CONTACT PAIR, INTERACTION=FACES, TYPE={contact}", "UPPER,LOWER")
    return mesh


def pressed(mesh: Mesh, *procedure: str) -> Mesh:
    mesh.add("*STEP, NLGEOM, INC=1000", *procedure, *CLAMP)
    mesh.add("TIP,1,1,0.01", "TIP,2,2,0", "TIP,3,3,-0.005", "*NODE PRINT, NSET=NODES", "U")
    return end_step(mesh, output="RF")


class Solves(unittest.TestCase):
    def check(self, mesh: Mesh, options: str, most_iterations: int) -> Job:
        job = ours(mesh, options)
        self.assertIsNone(disagreement(stock(mesh), job))
        self.assertLessEqual(max(solve.iterations for solve in job.solves), most_iterations)
        return job

    def test_multigrid_gets_the_rigid_body_modes(self) -> None:
        (solve,) = self.check(linear(), "method=amg", 30).solves
        self.assertEqual(solve.method, "amg")

    def test_multigrid_takes_temperatures(self) -> None:
        for field in ("HEAT TRANSFER", "COUPLED", "UNCOUPLED"):
            procedure = field if "HEAT" in field else f"{field} TEMPERATURE-DISPLACEMENT"
            with self.subTest(procedure):
                self.check(warmed(procedure), "method=amg", 45)

    def test_newton_steps_keep_the_solver(self) -> None:
        first, *later = self.check(bent(), "method=amg", 45).solves
        self.assertIn("set-up", first.rest)
        self.assertTrue(later and all("update" in solve.rest for solve in later))

    def test_contact_keeps_the_solver(self) -> None:
        mesh = pressed(stacked("SURFACE TO SURFACE"), "*STATIC", "0.5,1")
        _, *later = self.check(mesh, "method=amg", 45).solves
        self.assertTrue(later and all("update" in solve.rest for solve in later))

    def test_contacts_that_the_packaged_decks_lack(self) -> None:
        """Mortar contact passes whole columns, and massless contact has two systems at once."""
        steps = {"MORTAR": ("*STATIC", "0.5,1"), "MASSLESS": ("*DYNAMIC, EXPLICIT", "2e-8,1e-6")}
        for contact, procedure in steps.items():
            with self.subTest(contact):
                self.check(pressed(stacked(contact), *procedure), "method=direct", 3)

    def test_sensitivities_which_the_packaged_decks_lack(self) -> None:
        mesh = bar_mesh("C3D8", SCALE)
        mesh.node_set("DESIGN", lambda point: point[2] > 19.9 and 60 < point[0] < 80)
        mesh.add("*DESIGN VARIABLES, TYPE=COORDINATE", "DESIGN")
        end_step(mesh, *STATIC, "*CLOAD", "TIP,3,1")
        mesh.add("*STEP", "*SENSITIVITY", "*DESIGN RESPONSE, NAME=SAG", "ALL-DISP,TIP")
        mesh.add("*NODE FILE", "SEN", "*END STEP")
        self.assertGreater(len(self.check(mesh, "method=amg", 30).solves), 1)

    @unittest.skipUnless(os.environ["OPENCL"] == "1", "built without OpenCL")
    def test_a_device(self) -> None:
        (solve,) = self.check(linear(), "backend=opencl  method=amg", 45).solves
        self.assertIn("opencl", solve.rest)

    def test_threads_are_those_of_calculix(self) -> None:
        settings: list[tuple[dict[str, str], int]] = [
            ({}, 1),
            ({"OMP_NUM_THREADS": "2", "NUMBER_OF_CPUS": "4"}, 2),
            ({"OMP_NUM_THREADS": "2", "NUMBER_OF_CPUS": "1"}, 1),
            ({"OMP_NUM_THREADS": "1", "NUMBER_OF_CPUS": "4", "CCX_NPROC_EQUATION_SOLVER": "3"}, 3),
        ]
        for variables, threads in settings:
            with self.subTest(variables):
                self.assertIn(f" {threads} threads", ours(linear(), **variables).solves[0].rest)

    def test_a_system_is_replayed(self) -> None:
        job = ours(linear(), "method=amg", SAAMG_REPLAY="systems")
        command = [str(BUILD / "bin" / "saamg"), "solve", "K.mtx", "--rhs", "f.mtx"]
        command += ["--dofs", "dofs.mtx", "--coords", "xyz.mtx", "--kind", "general"]
        command += ["--set", "method=amg"]
        report = subprocess.check_output(command, cwd=job.folder / "systems" / "0001", text=True)
        self.assertIn(f"Solved in {job.solves[0].iterations} iterations", report)


class Failures(unittest.TestCase):
    def check_error(self, job: Job, words: str) -> None:
        self.assertEqual(job.status, ERROR_STATUS)
        self.assertRegex(job.text("log"), rf"\*ERROR in saamg: .*{words}")

    def test_bad_settings(self) -> None:
        self.check_error(ours(linear(), "method=guess"), "guess")
        self.check_error(ours(linear(), "rtol=1e-9 amg"), '"amg" where name=value')
        self.check_error(ours(linear(), SAAMG_REPLAY="job.inp/systems"), "cannot create")

    def test_a_failed_solve_ends_the_job(self) -> None:
        self.check_error(ours(linear(), HOPELESS), "after 2 iterations")
        self.check_error(ours(bent("*STATIC, DIRECT"), HOPELESS), "after 2 iterations")

    def test_a_failed_newton_step_cuts_the_increment(self) -> None:
        job = ours(bent(), HOPELESS)
        cut = r"(?s)\*WARNING in saamg: [^\n]*after 2 iterations.*decreased to 1.250000e-01"
        self.assertRegex(job.text("log"), cut)
        self.assertEqual(job.status, ERROR_STATUS)


class Comparison(unittest.TestCase):
    def test_another_load_is_noticed(self) -> None:
        self.assertIn("displacements", disagreement(stock(linear()), ours(linear(1.002))) or "")

    def test_only_the_basis_of_modes_is_free(self) -> None:
        spectrum = Spectrum((1, 2, 2, 3))

        def modes(*shapes: list[float]) -> list[Block]:
            pairs = zip(shapes, spectrum.frequencies, strict=False)
            return [Block("DISP", shape, Mode(spectrum, frequency)) for shape, frequency in pairs]

        given = modes([1, 2], [5, 0], [0, 5])
        self.assertIsNone(compare_blocks(given, modes([-1, -2], [3, 4], [-4, 3])))
        self.assertIsNotNone(compare_blocks(given, modes([1, 2.1], [5, 0], [0, 5])))
        self.assertIsNotNone(compare_blocks(given, modes([1, 2], [5, 0], [5, 0])))
        self.assertIsNotNone(compare_blocks(given, modes([1, float("nan")], [5, 0], [0, 5])))


if __name__ == "__main__":
    unittest.main()
