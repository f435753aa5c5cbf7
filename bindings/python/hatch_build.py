"""Builds libpaso and the commands for a wheel, and gathers their source for an sdist."""

import json
import os
import platform
import re
import shlex
import shutil
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
# An sdist has the Go module in a folder of its own.
SDIST_MODULE = "go-module"
MODULE = HERE / SDIST_MODULE if (HERE / SDIST_MODULE).is_dir() else HERE.parents[1]

LINK_FLAGS = MODULE / "bindings/libpaso/link.flags"
VERSION_SCRIPT = MODULE / "bindings/cmake/exports/libpaso.map"
LOADER = MODULE / "bindings/libpaso/loader"
ENGINE = "./bindings/libpaso"
COMMANDS = {"bpls": "./cmd/bpls", "paso": "./cmd/paso"}

NOTICE_FILE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE|PATENTS).*", re.IGNORECASE)
NOTICES_HEADER = """paso's libraries and commands contain the following works.
The paso command is based in part on the work of the FreeType Team.
"""
GLIBC_LIBRARY = re.compile(r"(libc|libdl|libm|libpthread|libresolv|ld-linux.*|ld64)\.so\.\d+")


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        require("go", "paso is written in Go. Install Go 1.26 or later, from go.dev or as conda-forge's `go`")
        self.scratch = tempfile.TemporaryDirectory()
        if self.target_name == "sdist":
            for path in source_files():
                build_data["force_include"][str(path)] = f"{SDIST_MODULE}/{path.relative_to(MODULE)}"
        else:
            self.add_binaries(build_data, is_editable=version == "editable")

    def add_binaries(self, build_data: dict[str, Any], is_editable: bool) -> None:
        if platform.system() != "Linux" or platform.libc_ver()[0] != "glibc":
            raise SystemExit("paso's Python package needs Linux with glibc.")
        folder = Path(self.scratch.name)
        libraries = [build_loader(folder), build_engine(folder)]
        for library in libraries:
            if is_editable:
                replace(HERE / "src/paso" / library.name, library)
            else:
                build_data["force_include"][str(library)] = f"paso/{library.name}"

        for name, package in COMMANDS.items():
            go_build(package, folder / name, "-ldflags=-s -w", CGO_ENABLED="0")
            build_data["shared_scripts"][str(folder / name)] = name

        notices = folder / "THIRD-PARTY-NOTICES"
        notices.write_text(third_party_notices(), encoding="utf-8")
        for path in (MODULE / "LICENSE", notices):
            build_data["force_include"][str(path)] = f"paso-{self.metadata.version}.dist-info/licenses/{path.name}"

        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(libraries)}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


def require(program: str, advice: str) -> None:
    if shutil.which(program) is None:
        raise SystemExit(f"Cannot build paso: `{program}` is not on PATH. {advice}. A built wheel does not need it.")


def run(*command: str | Path, **environment: str) -> str:
    """Returns what a program prints. Its messages go to the user."""
    result = subprocess.run(command, cwd=MODULE, env=os.environ | environment, stdout=subprocess.PIPE, encoding="utf-8")
    if result.returncode != 0:
        raise SystemExit(f"Cannot build paso: this failed, for the reason above: {shlex.join(map(str, command))}")
    return result.stdout


def go(*arguments: str | Path, **environment: str) -> str:
    return run("go", *arguments, GOWORK="off", **environment)


def go_build(package: str, output: Path, *flags: str, **environment: str) -> None:
    # Asking git for the revision fails in a checkout that belongs to another user.
    go("build", "-trimpath", "-buildvcs=false", *flags, "-o", output, package, **environment)


def compiler() -> str:
    return os.environ.get("CC") or "cc"


def link_flags(library: str) -> str:
    lines = LINK_FLAGS.read_text(encoding="utf-8").splitlines()
    return next(line.removeprefix(f"{library} = ") for line in lines if line.startswith(f"{library} = "))


def build_loader(folder: Path) -> Path:
    cc = shlex.split(compiler())
    require(cc[0], "Install a C compiler, such as gcc, or name yours in the variable CC")
    library = folder / "libpaso.so"
    flags = ["-std=gnu11", "-O2", "-fPIC", "-shared", "-s", "-Wl,-Bsymbolic-functions", "-Wl,--no-undefined"]
    exports = ["-Xlinker", f"--version-script={VERSION_SCRIPT}"]
    sources = [path.relative_to(MODULE) for path in sorted(LOADER.glob("*.c"))]
    run(*cc, *flags, *exports, "-o", library, *sources, *link_flags("loader").split())
    return library


def build_engine(folder: Path) -> Path:
    library = folder / "libpaso-engine.so"
    flags = f"""-ldflags=-s {link_flags("engine")} -extldflags "-Xlinker '--version-script={VERSION_SCRIPT}'\""""
    go_build(ENGINE, library, "-buildmode=c-shared", flags, CGO_ENABLED="1", CC=compiler())
    return library


def replace(target: Path, source: Path) -> None:
    """Copies a library, but not into the old file, which would crash the programs that have loaded it."""
    target.unlink(missing_ok=True)
    shutil.copy(source, target)


def go_packages(**environment: str) -> Iterator[dict[str, Any]]:
    """Yields what `go list` says of the packages in the engine and the commands, but for the standard library's."""
    template = "{{if not .Standard}}{{.ImportPath}}{{end}}"
    roots = [ENGINE, *COMMANDS.values()]
    paths = go("list", "-buildvcs=false", "-deps", "-f", template, *roots, CGO_ENABLED="1", **environment).split()
    listing = go("list", "-buildvcs=false", "-json", *paths, CGO_ENABLED="1", **environment)
    for text in re.findall(r"^\{$.*?^\}$", listing, re.DOTALL | re.MULTILINE):
        yield json.loads(text)


def source_files() -> list[Path]:
    """Returns the files that a wheel is built from. Go downloads other modules by itself."""
    files = {MODULE / "go.mod", MODULE / "go.sum", MODULE / "LICENSE", LINK_FLAGS, VERSION_SCRIPT}
    files.update(LOADER.glob("*.[ch]"))
    for architecture in ("amd64", "arm64", "ppc64le"):
        for package in go_packages(GOOS="linux", GOARCH=architecture):
            if package["Module"].get("Main"):
                for kind in ("GoFiles", "CgoFiles", "CFiles", "HFiles", "SFiles", "EmbedFiles"):
                    files.update(Path(package["Dir"], name).resolve() for name in package.get(kind, []))
    return sorted(files)


def third_party_notices() -> str:
    """Returns the licences of Go and of every package that is linked in."""
    folders = {"go": Path(go("env", "GOROOT").strip())}
    for package in go_packages():
        module = package["Module"]
        if not module.get("Main"):
            inner = Path(package["Dir"]).relative_to(module["Dir"])
            for folder in (inner, *inner.parents):
                folders[str(f"{module['Path']}@{module['Version']}" / folder)] = module["Dir"] / folder

    sections = [NOTICES_HEADER]
    for title, folder in sorted(folders.items()):
        files = [path for path in folder.iterdir() if NOTICE_FILE.fullmatch(path.name) and path.suffix != ".go"]
        for path in sorted([*files, *folder.glob("licenses/*.txt")]):
            if path.is_file():
                text = path.read_text(encoding="utf-8", errors="replace")
                sections.append(f"======== {title}/{path.relative_to(folder)}\n\n{text}")
    return "\n".join(sections)


def platform_tag(libraries: list[Path]) -> str:
    """Returns the tag of the oldest glibc that can load the libraries. The commands are static."""
    names = {name for library in libraries for name in dynamic_names(library)}
    machine = platform.machine()
    needed = [name for name in names if ".so." in name]
    if not all(GLIBC_LIBRARY.fullmatch(name) for name in needed):
        return f"linux_{machine}"
    minors = [int(name.split(".")[1]) for name in names if name.startswith("GLIBC_2.")]
    if any(name.startswith("GLIBC_ABI_") for name in names):
        # These marks of the linker's have no number, so only the glibc at hand is known to have them.
        minors.append(int(platform.libc_ver()[1].split(".")[1]))
    return f"manylinux_2_{max(17, *minors)}_{machine}"


def dynamic_names(library: Path) -> list[str]:
    """Returns the symbols, versions and libraries that a 64-bit little-endian ELF file names to the loader."""
    elf = library.read_bytes()
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    entry_size, count = struct.unpack_from("<HH", elf, 0x3A)
    # Of each section: its type, offset and size, and the section that has its strings.
    sections = [struct.unpack_from("<4xI16xQQI", elf, table + i * entry_size) for i in range(count)]
    dynamic_type = 6
    strings = next(link for kind, _, _, link in sections if kind == dynamic_type)
    _, offset, size, _ = sections[strings]
    return elf[offset : offset + size].decode().split("\0")
