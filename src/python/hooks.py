"""Hatchling's hooks: the version comes from the header, and make builds the library."""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface


class VersionHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        header = Path(self.root, "include/saamg.h").read_text(encoding="utf-8")
        metadata["version"] = ".".join(re.findall(r"#define SAAMG_VERSION_\w+ (\d+)", header))


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("make"):
            raise RuntimeError("building saamg needs GNU make and a C compiler with OpenMP")
        self.scratch = tempfile.TemporaryDirectory(prefix="saamg-")
        library = self.build_library()
        if version == "editable":
            beside_sources = Path(self.root, "src/python/saamg/libsaamg.so")
            beside_sources.unlink(missing_ok=True)  # a running program may have it mapped
            shutil.copy(library, beside_sources)
        else:
            build_data["force_include"][library] = "saamg/libsaamg.so"
        # ctypes loads the library, so one wheel serves every version of Python.
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

    def build_library(self) -> str:
        """Of two settings the later counts, so the user's come last."""
        ours = [f"BUILD={self.scratch.name}", f"CFLAGS=-O2 {os.environ.get('CFLAGS', '')}"]
        users = shlex.split(os.environ.get("SAAMG_SETTINGS", ""))
        found = self.make("python-features", *ours, *users).split()
        print("Building libsaamg with " + " ".join(found + users), flush=True)
        return self.make("python-library", *ours, *found, *users).splitlines()[-1]

    def make(self, *words: str) -> str:
        command = ["make", "-s", f"-j{len(os.sched_getaffinity(0))}", "V=1", *words]
        alone = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MAKELEVEL")}
        return subprocess.check_output(command, cwd=self.root, env=alone, text=True)
