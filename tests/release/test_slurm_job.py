"""From a real Slurm job on a real kernel, through a real Prometheus, to `fleet incident`. All run in one guest."""

import os

from lab import tools
from lab.jobs import named, told, wait_for_running
from lab.kernel import HOST_VIEW
from lab.prometheus import Prometheus
from lab.soft_roce import ADDRESSES, SoftRoce
from lab.vm import Guest
from lab.wait import wait_until

NODE = "node7"
SLURMD_CGROUP = "/sys/fs/cgroup/system.slice/slurmd.service"
SETTINGS = {
    "ClusterName": "lab", "SlurmctldHost": "localhost(127.0.0.1)", "SlurmUser": "root", "FirstJobId": 4711,
    "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny", "MessageTimeout": 60, "MailProg": "/bin/true",
    "StateSaveLocation": "/run/slurm", "SlurmdSpoolDir": "/run/slurm", "SlurmctldPidFile": "/run/slurm/slurmctld.pid",
    "SlurmdPidFile": "/run/slurm/slurmd.pid", "ProctrackType": "proctrack/cgroup", "TaskPlugin": "task/cgroup",
    "SchedulerParameters": "sched_interval=1,batch_sched_delay=0",
    "NodeName": f"{NODE} NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=1",
    "PartitionName": "all Nodes=ALL Default=YES"}


def start_slurm(guest):
    """Returns a function that runs one of its commands."""
    guest.modprobe("overlay")
    # With 127.0.0.1 alone, getaddrinfo finds no address family for Slurm's daemons.
    guest.run(f"mount -t overlay overlay -o lowerdir={HOST_VIEW}{tools.unpacked('slurm/usr')}:/usr /usr;"
              "hostname localhost; ip address add 127.0.0.2/8 dev lo; mkdir /run/slurm /run/munge;"
              f"mount -t cgroup2 none /sys/fs/cgroup; mkdir -p {SLURMD_CGROUP}; cd /sys/fs/cgroup;"
              "for level in . system.slice; do echo +cpu +cpuset +memory >$level/cgroup.subtree_control; done")
    guest.write("/run/slurm/slurm.conf", "".join(f"{key}={value}\n" for key, value in SETTINGS.items()))
    guest.write("/run/slurm/cgroup.conf", "CgroupPlugin=cgroup/v2\nIgnoreSystemd=yes\n")
    guest.write("/run/munge/key", os.urandom(128))
    guest.run("cd /run/munge; chmod 600 key; munged --force --key-file=$PWD/key --seed-file=$PWD/seed"
              " --log-file=$PWD/log")
    configured = ["env", "SLURM_CONF=/run/slurm/slurm.conf"]
    controller = guest.start([*configured, "slurmctld-wlm", "-D"])
    wait_until(lambda: "Running as primary controller" in controller.output(), "slurmctld", 120, pause=0.5)
    guest.start(["sh", "-ec", f'echo 0 >{SLURMD_CGROUP}/cgroup.procs; exec "$@"', "sh", *configured,
                 "slurmd-wlm", "-D", "-N", NODE, "-d", "/usr/sbin/slurmstepd-wlm"])
    return lambda *command: guest.run([*configured, *command], timeout=120).text.strip()


def test_fleet_incident_finds_the_node_of_a_slurm_job_and_the_link_that_dropped_under_it(host, start_daemon):
    rping = tools.installed("rping")
    guest = Guest(host, "6.12")
    soft_roce, slurm = SoftRoce(guest), start_slurm(guest)
    daemon = start_daemon(guest, interval="1s", user="nobody")
    prometheus = Prometheus(guest, config={"global": {"scrape_interval": "3s"}, "scrape_configs": [
        {"job_name": "rdmawatch",
         "static_configs": [{"targets": [f"127.0.0.1:{daemon.port}"], "labels": {"instance": f"{NODE}:19879"}}]}]})
    prometheus.wait_for("up == 1")

    server, client = ADDRESSES["rxe1"], ADDRESSES["rxe0"]
    assert slurm("sbatch", "--parsable", "--chdir=/tmp", f"--wrap=nice -19 {rping} -s -a {server} &"
                 f"until nice -19 {rping} -c -a {server} -I {client}; do sleep 1; done") == "4711"
    daemon.wait_until(lambda scrape: all(named(scrape, device=device) == {"4711"} for device in ADDRESSES),
                      "the job on both ports", timeout=180)
    prometheus.wait_for('count(rdmawatch_workload_info{hpc_job="4711"}) == 2')

    def incident(*args):
        return guest.cli("fleet", "incident", "--job", 4711, "--prometheus", f"http://127.0.0.1:{prometheus.port}",
                         *args)

    healthy = incident("--json").json()
    assert (healthy["verdict"], healthy["nodes"], healthy["nodes_without_data"]) == ("no_fault_seen", [NODE], [])

    soft_roce.set_link(up=False)
    prometheus.wait_for("rdmawatch_port_state_id == 1")
    slurm("scancel", 4711)
    wait_for_running(daemon)
    prometheus.wait_for("rdmawatch_workload_end_timestamp_seconds")
    print(incident().text, *told(daemon), sep="\n")
    broken = incident("--json").json()
    assert (broken["verdict"], broken["suspects"][0]["node"]) == ("network", NODE)
