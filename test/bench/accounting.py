"""slurmdbd, with 3,000 accounts in each of a few clusters. Team N's user is in the account teamN."""
import functools
import os
import pathlib
import shutil
import subprocess
import time

from controller import LAB, Controller, cpu_seconds_of_everything, eventually, require

ACCOUNTS = 3000
SETTINGS = ["AccountingStorageType=accounting_storage/slurmdbd", "AccountingStorageHost=localhost",
            "AccountingStorageEnforce=associations,qos"]
CONF = LAB / "dbd/slurm.conf"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def sacctmgr(*words):
    return subprocess.run(["sacctmgr", "-i", *words], env={**os.environ, "SLURM_CONF": str(CONF)},
                          capture_output=True, text=True, check=False)


@functools.cache
def start_slurmdbd():
    folder = CONF.parent
    folder.mkdir()
    shutil.chown(folder, "slurm")
    CONF.write_text("\n".join(["ClusterName=none", "SlurmctldHost=lab", "SlurmUser=slurm", *SETTINGS, ""]))
    conf = folder / "slurmdbd.conf"
    conf.write_text("DbdHost=localhost\nSlurmUser=slurm\nStorageType=accounting_storage/mysql\nStorageUser=slurm\n"
                    f"CommitDelay=1\nLogFile={folder}/log\nPidFile={folder}/pid\n")
    conf.chmod(0o600)
    shutil.chown(conf, "slurm")
    os.mkdir("/run/mysqld")
    pathlib.Path("/run/mariadbd").symlink_to("mysqld")
    options = ["--no-defaults", "--user=root", f"--datadir={LAB}/mariadb", "--innodb-buffer-pool-size=1G",
               "--loose-innodb-snapshot-isolation=OFF"]  # see start_accounting in test/support/cluster.bash
    subprocess.run(["mariadb-install-db", *options, "--skip-test-db"], check=True, **QUIET)
    subprocess.Popen(["mariadbd", *options, "--bind-address=127.0.0.1", "--socket=/run/mysqld/mysqld.sock"], **QUIET)
    grant = "create user if not exists slurm@localhost; grant all on *.* to slurm@localhost"
    eventually(lambda: subprocess.run(["mariadb", "-e", grant], check=False, **QUIET).returncode == 0, "MariaDB")
    subprocess.run(["slurmdbd"], check=True, env={**os.environ, "SLURM_CONF": str(CONF),
                                                  "LD_LIBRARY_PATH": "/usr/lib/libmariadb-for-slurmdbd"})
    eventually(lambda: sacctmgr("show", "cluster").returncode == 0, "slurmdbd")


@functools.cache
def cluster_name(number, teams):
    start_slurmdbd()
    name = f"bench{number}"
    lines = [f"Cluster - '{name}'", "Parent - 'root'", *(f"Account - 'team{n}'" for n in range(max(ACCOUNTS, teams)))]
    for team in range(teams):
        lines += [f"Parent - 'team{team}'", f"User - 'user{team}':DefaultAccount='team{team}'"]
    (LAB / name).write_text("\n".join(lines) + "\n")
    done = sacctmgr("load", str(LAB / name))
    require(done.returncode == 0, f"sacctmgr load: {done.stderr[-2000:]}")
    return name


class AccountedController(Controller):
    """Those that run at the same time need different numbers."""

    def __init__(self, shape, number=0, folder=None, teams=None):
        super().__init__(shape, folder)
        self.conf[0] = f"ClusterName={cluster_name(number, teams or len(shape.teams))}"
        self.conf += [*SETTINGS, f"FirstJobId={self.port % 100 * 500_000 + 1}"]


def wait_for_quiet():
    """Until slurmdbd has stored what it was sent, which is no part of what is measured."""
    def is_quiet():
        before = cpu_seconds_of_everything()
        time.sleep(3)
        return cpu_seconds_of_everything() - before < 0.3

    eventually(is_quiet, "slurmdbd to catch up", patience=900)
