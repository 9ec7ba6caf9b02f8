"""Idle threads spin only briefly, unless the user says otherwise."""

import os
import re
import subprocess
import sys

import pytest

NAMES = ["GOMP_SPINCOUNT", "KMP_BLOCKTIME", "OMP_WAIT_POLICY", "KMP_LIBRARY"]
pytestmark = pytest.mark.slow


def run(script, **settings):
    environment = {name: value for name, value in os.environ.items() if name not in NAMES} | settings
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="GNU OpenMP is torch's on Linux")
@pytest.mark.parametrize(("settings", "spins"), [({}, "1000"), ({"OMP_WAIT_POLICY": "PASSIVE"}, "0")])
def test_torchs_openmp_reports_the_default_or_the_users_policy(settings, spins):
    report = run("import pvgenome, torch", OMP_DISPLAY_ENV="VERBOSE", **settings).stderr
    assert set(re.findall(r"GOMP_SPINCOUNT = '(\d+)'", report)) == {spins}


@pytest.mark.parametrize("name", NAMES)
def test_a_users_setting_is_kept_and_nothing_is_added_to_it(name):
    script = f"import os, pvgenome.cli; print([(name, os.environ[name]) for name in {NAMES} if name in os.environ])"
    assert run(script, **{name: "7"}).stdout == f"[('{name}', '7')]\n"


def test_once_torch_is_loaded_the_environment_is_left_alone():
    assert run("import os, torch, pvgenome; print('GOMP_SPINCOUNT' in os.environ)").stdout == "False\n"
