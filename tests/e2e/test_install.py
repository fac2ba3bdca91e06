"""`make install` and `make uninstall`. `make try-install` covers the packages."""

import os
import subprocess
from pathlib import Path

from harness import BUILD, ROOT, call, each


def make(world, goal):
    """With the programs as they are built."""
    built = [f"--old-file={name}" for name in ("all", BUILD / "stamina", BUILD / "stamina-bench")]
    places = [f"BUILD={BUILD}", f"STAGE={world.top}/stage", f"DESTDIR={world.project}/a b"]
    vendor = [f"VENDOR={os.environ['VENDOR']}"] if "VENDOR" in os.environ else []
    words = ["make", "-s", "-C", ROOT, *built, *places, *vendor, "PREFIX=/opt/s", goal]
    subprocess.run(words, env=world.env, check=True, stdout=subprocess.DEVNULL)


def complete(world, *words):
    program, before, last = words[0], words[-2], words[-1]
    script = f"""
        . share/bash-completion/completions/{program}
        COMP_WORDS=("$@") COMP_CWORD={len(words) - 1}
        _{program.replace("-", "_")} {program} '{last}' '{before}'
        echo "${{COMPREPLY[@]}}" """
    command = ["bash", "-c", script, "bash", *words]
    return subprocess.check_output(command, cwd=world.path("a b/opt/s"), text=True).split()


def test_what_is_installed_works_and_is_removed_again(world):
    world.write({"a b/opt/s/bin/other": "not ours"})
    make(world, "install")
    there = "cd 'a b/opt/s' &&"
    assert "demo" in world.sh(f"{there} bin/stamina bench --help")
    licences = world.read("a b/opt/s/share/doc/stamina/copyright")
    assert licences.count("Stamina includes tree-sitter") >= 8

    assert world.sh(f"{there} groff -man -ww -z share/man/man1/* 2>&1") == ""
    page = world.sh(f"{there} groff -man -Tascii -P-cbou share/man/man1/stamina.1")
    for text in ("stamina - a terminal", "stamina rollback", "--base-url URL", "checkpoints.keep"):
        assert text in page, text

    assert complete(world, "stamina", "ro") == ["rollback"]
    assert complete(world, "stamina", "undo", "--f") == ["--files", "--force"]
    assert complete(world, "stamina", "--model", "") == []
    assert complete(world, "stamina-bench", "run", "--feedback", "d") == ["detailed"]
    world.sh(f"{there} for file in share/zsh/site-functions/*; do zsh -n $file || exit; done")

    make(world, "uninstall")
    assert [path.name for path in world.project.rglob("*") if path.is_file()] == ["other"]


@each(["libcurl", "libgit2"])
def test_a_library_is_loaded_only_when_it_is_needed(world, name):
    linked = subprocess.check_output(["ldd", BUILD / "stamina-bench"], text=True).split()
    file = next(word for word in linked if word.startswith(name))
    world.write({f"broken/{file}": "not a library"})
    world.env["LD_LIBRARY_PATH"] = str(world.path("broken"))
    world.stamina("sessions")
    told = world.stamina("doctor", status=2).err
    assert file in told and "Install that library" in told


def test_a_turn_that_changes_nothing_does_without_libgit2(world):
    world.sh("git init -q")
    world.write({"a.txt": "hello"})
    seen = []

    def look(request):
        seen.append(Path(f"/proc/{agent.pid}/maps").read_text())
        return "Done."

    world.serve([call("bash", command="echo hi"), look])
    agent = world.start("run", *world.flags, "--yes", "Say hi.")
    world.finish(agent)
    assert "libcurl" in seen[0] and "libgit2" not in seen[0]


def test_the_help_fits_80_columns(world):
    listed = world.stamina("--help").out.split("Commands:\n")[1].split("\n\n")[0]
    names = [line.split()[0] for line in listed.splitlines()]
    pages = [world.stamina(name, "--help").out for name in names if name != "bench"]
    lines = "".join([world.stamina("--help").out, *pages]).splitlines()
    assert "run" in names and not [line for line in lines if len(line) > 80]
