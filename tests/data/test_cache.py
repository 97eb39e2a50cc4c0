import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from transformer_viz.data import cache
from transformer_viz.data.cache import KEPT_FOLDERS, built_once


def fill(folder):
    (folder / "ids").write_text("whole")


def test_of_several_that_start_at_once_one_builds_and_all_find_it_whole(tmp_path):
    builds = []

    def slowly(folder):
        builds.append(folder)
        time.sleep(0.1)
        fill(folder)

    with ThreadPoolExecutor(4) as pool:  # each opens the lock file itself, as a process would
        found = list(pool.map(lambda _: (built_once(tmp_path / "key", slowly) / "ids").read_text(), range(4)))
    assert (found, len(builds)) == (["whole"] * 4, 1)


def test_a_killed_build_leaves_nothing_in_the_way(tmp_path):
    script = (  # run by path, which spares importing torch
        "import os, pathlib, runpy, sys\n"
        "def die(folder): (folder / 'ids').write_text('half'); os._exit(9)\n"
        "runpy.run_path(sys.argv[1])['built_once'](pathlib.Path(sys.argv[2]), die)"
    )
    assert subprocess.run([sys.executable, "-c", script, cache.__file__, tmp_path / "key"]).returncode == 9
    built_once(tmp_path / "key", fill)
    assert [path.read_text() for path in tmp_path.rglob("ids")] == ["whole"]


def test_the_least_recently_used_folder_makes_room(tmp_path):
    for age in range(KEPT_FOLDERS):
        os.utime(built_once(tmp_path / str(age), fill), (age, age))
    built_once(tmp_path / "0", fill)
    built_once(tmp_path / "new", fill)
    kept = {path.parent.name for path in tmp_path.rglob("ids")}
    assert kept == {"0", "new", *map(str, range(2, KEPT_FOLDERS))}


@pytest.mark.parametrize("name", ["ids", "sizes.json"])
@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 2)], ids=["lost", "cut"])
def test_a_folder_with_a_damaged_file_is_built_again(tmp_path, name, damage):
    damage(built_once(tmp_path / "key", fill) / name)
    assert (built_once(tmp_path / "key", fill) / "ids").read_text() == "whole"
    built_once(tmp_path / "key", lambda _: pytest.fail("It was whole."))
