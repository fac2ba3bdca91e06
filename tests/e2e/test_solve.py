"""`stamina-bench solve`. The tester's own tests run the servers that it writes."""

from sim_client import Sim, bench, files_in


def test_replaces_the_solution_to_another_turn_and_keeps_other_files(world):
    sim = Sim(world)
    folder = sim.solve(100)
    (folder / "entities/mine.py").write_text("# mine\n")
    bench(world, "solve", *sim.choice, "--out", folder)
    assert files_in(folder) == {**files_in(sim.solve(0)), "entities/mine.py": "# mine\n"}


def test_does_not_overwrite_another_server(world):
    world.write({"run.sh": "mine"})
    assert "a new folder" in bench(world, "solve", "--out", ".", status=2).err
    assert files_in(world.project) == {"run.sh": "mine"}
