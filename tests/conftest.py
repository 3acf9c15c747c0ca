import glob
import os
import shutil
import subprocess
import tempfile

import pytest

# Tests run side by side, and BLAS threads would only fight over the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def postgres_socket():
    """A server of our own, which listens only on a socket in a temporary folder."""
    found = [*sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"))[::-1], shutil.which("initdb")]
    if not found[0]:
        pytest.skip("PostgreSQL is not installed")
    programs = os.path.dirname(os.path.realpath(found[0]))
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments):
            command = [os.path.join(programs, program), "-D", os.path.join(folder, "data"), *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call("initdb", "-U", "tests", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        call("pg_ctl", "-w", "-l", "log", "-o", f"-F -c listen_addresses='' -k {folder}", "start")
        yield folder
        call("pg_ctl", "-w", "-m", "immediate", "stop")
