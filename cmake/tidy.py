"""usage: tidy.py CLANG_TIDY BUILD_DIRECTORY SOURCES...

Runs clang-tidy on the unity file that includes each source, unless that has passed before with the same command, checks
and included files. Any clone may use what another has found. Run it in the repository's root.
"""

import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path.cwd().resolve()
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "troupe" / "tidy"
# Without carets the compiler does not count the warnings that it hid in other projects' headers.
OPTIONS = ["--quiet", "--config-file=.clang-tidy", "--extra-arg=-fno-caret-diagnostics"]

# Nearly every source includes these. Parsing them once saves a quarter of the time.
COMMON = """absl/container/flat_hash_map.h algorithm chrono deque filesystem fmt/format.h functional map memory mutex
set span stop_token thread variant vector"""


@functools.cache
def _digest(name: str) -> str:
    path = ROOT / name
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else ""


@functools.cache
def _portable(name: str) -> str:
    """Relative to the root if it is in this clone, and followed through the build's links to its layers."""
    path = Path(name).resolve()
    return str(path.relative_to(ROOT) if path.is_relative_to(ROOT) else path)


def _passed_before(entry: Path) -> bool:
    return entry.exists() and all(_digest(name) == then for name, then in json.loads(entry.read_text()).items())


def _check(command: list[str], source: str, entry: Path) -> bool:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        listed = Path(scratch) / "included"
        # The compiler appends each file that it includes, system headers too.
        listing = ["-header-include-file", str(listed), "-sys-header-deps"]
        extra = [f"--extra-arg={word}" for each in listing for word in ("-Xclang", each)]
        if subprocess.run([*command, *extra, source], check=False).returncode != 0:
            return False
        found = Path(scratch) / "found"
        found.write_text(json.dumps({name: _digest(name) for name in map(_portable, listed.read_text().splitlines())}))
        found.replace(entry)
    return True


def _precompile(program: str, build: Path) -> list[str]:
    """The options that use the common headers precompiled, by the compiler that came with clang-tidy."""
    header, compiled = build / "common.hpp", build / "common.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON.split()))
    compiler = Path(program).resolve().with_name("clang++")
    flags = ["-std=c++20", "-fPIC", "-DFMT_SHARED"]
    subprocess.run(
        [compiler, *flags, "-fpch-instantiate-templates", "-xc++-header", header, "-o", compiled], check=True
    )
    return [f"--extra-arg={each}" for each in (*flags, "-include-pch", compiled)]


def main(program: str, build: str, *sources: str) -> int:
    """Returns 1 if any source has a finding."""
    CACHE.mkdir(parents=True, exist_ok=True)
    tool = subprocess.run([program, "--version"], check=True, capture_output=True, text=True).stdout
    commands: dict[str, list[str]] = {}
    for each in json.loads((Path(build) / "compile_commands.json").read_text()):
        commands.setdefault(_portable(each["file"]), []).append(each["command"].replace(str(ROOT), "."))
    unit_of = {
        _portable(str(unit.parent / source)): _portable(str(unit))
        for unit in map(Path, commands)
        if unit.parent.name == "unity"
        for source in re.findall(r'#include "(.+)"', unit.read_text())
    }
    units = sorted({unit_of.get(name, name) for name in map(_portable, sources)})

    def entry(name: str) -> Path:
        key = json.dumps([tool, OPTIONS, _digest(".clang-tidy"), name, _digest(name), commands.get(name)])
        return CACHE / hashlib.sha256(key.encode()).hexdigest()

    changed = [each for each in units if not _passed_before(entry(each))]
    print(f"clang-tidy: {len(units) - len(changed)} of their {len(units)} units have passed as they are", flush=True)
    command = [program, "-p", build, *OPTIONS, *(_precompile(program, Path(build)) if changed else ())]
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)) as pool:
        passed = list(pool.map(lambda each: _check(command, each, entry(each)), changed))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
