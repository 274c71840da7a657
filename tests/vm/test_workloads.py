"""Who uses a port, from a real kernel's RDMA resources and from cgroups that are made by hand."""

import contextlib
import re
import signal

import pytest

from lab import references, tools
from lab.jobs import named, running, told, wait_for_running
from lab.privileges import as_nobody
from lab.verdicts import alerts, diagnoses
from lab.wait import wait_until

UIDS = [f"{digit * 8}-1111-4222-8333-abcdef012345" for digit in "abcde"]
SLICES = [uid.replace("-", "_") for uid in UIDS]
STATIC_UID = "0123456789abcdef" * 2
POD_LOGS = [f"ml_train-0_{UIDS[0]}", f"ml_train-1_{UIDS[1]}", f"web_shop_{UIDS[2]}", f"slurm_worker-7_{UIDS[3]}",
            f"kube-system_static-node7_{STATIC_UID}", "lost+found"]
OWNERS = {
    "v1/slurm_node7/uid_1000/job_11/step_0/task_3": "11",
    "v2/system.slice/slurmstepd.scope/job_12/step_batch/user/task_0": "12",
    "v2/system.slice/slurmd.service/job_13/step_extern/user/task_special": "13",
    f"v1/kubepods/burstable/pod{UIDS[0]}/0f1e": "ml/train-0",
    f"v2/kubepods.slice/kubepods-pod{SLICES[1]}.slice/cri-containerd-0f1e.scope": "ml/train-1",
    f"v2/kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod{SLICES[2]}.slice/crio-0f.scope": "web/shop",
    f"v2/kubepods/pod{UIDS[3]}/0f1e/system.slice/slurmstepd.scope/job_14/step_0/user": "14 slurm/worker-7",
    f"v2/kubepods/burstable/pod{STATIC_UID}/0f1e": "kube-system/static-node7",
    f"v2/kubepods/pod{UIDS[4]}/0f1e": UIDS[4],
    "v2/user.slice/job_15/podman-0f1e.scope": None,
}
HIDDEN = "cannot be seen in /proc"
newest_kernel = pytest.mark.only_on_kernel("6.12")


def job(number):
    return f"v2/system.slice/slurmstepd.scope/job_{number}/step_0/user/task_0"


def after(setup, *namespaces):
    """A launcher for a daemon with mounts of its own."""
    return ["unshare", "--mount", *namespaces, "sh", "-ec", f'{setup}; exec "$@"', "sh", *as_nobody()]


@pytest.fixture
def hold(guest, soft_roce):
    """Gives a context manager, in which a process in each of some cgroups has a queue pair on rxe0."""
    root, program = guest.scratch(), guest.copy_in(tools.ROOT / "tests/lab/guest/hold_queue_pair.py")
    guest.run(f"cd {root}; mkdir v1 v2; mount -t cgroup -o none,name=lab none v1; mount -t cgroup2 none v2")

    def domains():
        return references.rdma_resources(guest, "rxe0")["pd"]

    @contextlib.contextmanager
    def holding(*cgroups, thread_makes="nothing", launcher=()):
        before = domains()
        holder = guest.start([*launcher, "/usr/bin/python3", "-I", "-S", program, "rxe0", thread_makes,
                              *(root / cgroup for cgroup in cgroups)])
        try:
            wait_until(lambda: holder.output().count("\n") >= len(cgroups), "the queue pairs", 60, pause=0.1)
            assert holder.output() == "holding\n" * len(cgroups)
            yield
        finally:
            holder.kill()
            wait_until(lambda: domains() == before, "the queue pairs to go")

    yield holding
    wait_until(lambda: guest.run(f"find {root}/v? -mindepth 1 -type d -delete", check=False).status == 0, "no cgroups")
    guest.run(f"umount {root}/v1 {root}/v2")


@pytest.fixture
def serve(guest, soft_roce, start_daemon):
    def start(launcher=(), **config):
        return start_daemon(guest, interval="1h", user="nobody", launcher=launcher, config={
            "devices": {"include": ["rxe*"]}, "intervals": {"state": "300ms"}, **config})

    return start


@contextlib.contextmanager
def unseen_by(daemon):
    daemon.process.signal(signal.SIGSTOP)
    try:
        yield
    finally:
        daemon.process.signal(signal.SIGCONT)


def test_the_cgroups_of_slurm_and_kubernetes_name_the_users_of_their_port_alone(serve, hold):
    daemon = serve(after(f"mount -t tmpfs none /var/log; mkdir /var/log/pods; cd /var/log/pods;"
                         f"mkdir {' '.join(POD_LOGS)}"))
    owners = set(OWNERS.values()) - {None}
    with hold(*OWNERS):
        wait_for_running(daemon, *owners)
        scrape = daemon.wait_for_polls("workloads", "rxe0", count=2)
        assert running(scrape) == named(scrape, device="rxe0", port=1) == owners and not named(scrape, device="rxe1")
    wait_for_running(daemon)
    assert named(daemon.scrape()) == owners, "short jobs stay to be scraped"
    assert len(told(daemon)) == 2 * len(owners)
    assert len(daemon.log_lines("named by its UID")) == 1 and not daemon.log_lines(HIDDEN)


@newest_kernel
def test_a_job_without_its_number_in_a_cgroup_is_named_by_its_step_daemon(guest, serve, hold):
    step_daemon = guest.scratch() / "slurmstepd"
    guest.write(step_daemon, 'setpriv --pdeathsig KILL "$@" & wait')
    launcher = ["bash", "-c", f'exec -a "slurmstepd: [4711.0]" sh {step_daemon} "$@"', "bash"]
    with hold("v2/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user/task_0", launcher=launcher):
        wait_for_running(serve(), "4711")


@newest_kernel
def test_a_job_is_named_though_the_thread_that_made_its_resources_has_ended(serve, hold):
    with hold(job(1), thread_makes="domain"), hold(job(2), thread_makes="both"):
        daemon = serve()
        wait_for_running(daemon, "1", "2")
        assert not daemon.log_lines(HIDDEN)


@newest_kernel
@pytest.mark.parametrize("first, thread_makes, names", [("v2/prolog", "nothing", []), (job(1), "domain", ["1"])],
                         ids=["after no job", "after a job whose thread has ended"])
def test_the_next_job_is_named_though_the_counts_are_the_same(serve, hold, first, thread_makes, names):
    with contextlib.ExitStack() as user:
        user.enter_context(hold(first, thread_makes=thread_makes))
        daemon = serve()
        assert running(daemon.wait_for_polls("workloads", "rxe0", count=2)) == set(names)
        with unseen_by(daemon):
            user.close()
            user.enter_context(hold(job(2)))
        wait_for_running(daemon, "2")


@newest_kernel
def test_a_daemon_that_cannot_see_processes_says_so_once_and_stays_healthy(guest, serve, hold):
    hidden = serve(after("mount -t proc -o hidepid=invisible proc /proc"))
    apart = serve(after("true", "--pid", "--kill-child", "--mount-proc"))
    for number in (1, 2):
        with hold(job(number)):
            scrapes = [daemon.wait_for_polls("workloads", "rxe0", count=2) for daemon in (hidden, apart)]
            assert [(named(scrape), scrape.alerts()) for scrape in scrapes] == [(set(), [])] * 2
    for daemon in hidden, apart:
        (advice,) = daemon.log_lines(HIDDEN)
        assert "workloads.conf" in advice and "workloads.enabled" in advice
    # unshare passes no signal on, but ends as its child does.
    pid = apart.process.pid
    guest.run(f"kill $(cat /proc/{pid}/task/{pid}/children)")
    apart.process.wait()


@pytest.fixture
def queries(guest, soft_roce):
    """How often the kernel has asked a driver about a queue pair."""
    tracing = guest.scratch()
    guest.run(f"mount -t tracefs none {tracing}; cd {tracing}; echo p:asked ib_query_qp >kprobe_events;"
              "echo 1 >events/kprobes/asked/enable")
    yield lambda: int(guest.read(tracing / "kprobe_profile").split()[1])
    guest.run(f"cd {tracing}; echo 0 >events/kprobes/asked/enable; : >kprobe_events; cd /; umount {tracing}")


@newest_kernel
def test_queue_pairs_are_listed_for_a_new_job_and_never_while_the_counts_stand_still(guest, serve, hold, queries):
    daemon = serve()
    daemon.wait_for_polls("workloads", "rxe0")
    assert queries() == 0
    with hold(job(1), "v2/no-job"):
        wait_for_running(daemon, "1")
        daemon.wait_for_polls("workloads", "rxe0", count=2)
        listed = queries()
        daemon.wait_for_polls("workloads", "rxe0", count=5)
        assert queries() == listed > 0
        assert "auto" not in guest.run("rdma statistic qp mode").text.replace("auto off", "")


@newest_kernel
def test_top_diagnose_and_an_alert_name_the_job(guest, soft_roce, serve, hold):
    daemon = serve(rules={"RdmaPortDown": {"for": "0s"}})
    with hold(job(4711)):
        wait_for_running(daemon, "4711")
        assert {device: port["workloads"] for device, port in diagnoses(daemon).items()} == {
            "rxe0": ["job 4711"], "rxe1": []}

        command = f"stty cols 160 rows 40; exec {guest.rdmawatch} top --processes --interval 300ms"
        top = guest.start(["unshare", "--mount", "sh", "-ec", "mkdir -p /dev/pts; mount -t devpts none /dev/pts;"
                           f"exec script -qfc '{command}' /dev/null"])
        try:
            for line in (r"rxe0/1 .*job 4711", r"python3 .*job 4711"):
                wait_until(lambda: re.search(line, top.output()), f"top to show {line}", pause=0.2)
        finally:
            top.kill()
            print(top.output()[-2000:])

        soft_roce.set_link(up=False)
        try:
            (alert,) = wait_until(lambda: [each for each in alerts(daemon) if each["device"] == "rxe0"], "the alert")
        finally:
            soft_roce.set_link(up=True)
    soft_roce.restore()
    assert alert["workloads"] == ["job 4711"] and "Used by job 4711." in alert["message"]
