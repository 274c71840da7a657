"""A compute node in namespaces of its own, and a real Slurm cluster on it."""

import os
import pwd
import shutil
import socket
import threading
from pathlib import Path

from lab import tools
from lab.wait import wait_until

SCRIPTS = tools.ROOT / "packaging/slurm"
NAME = "node7"
USER = pwd.getpwuid(os.getuid()).pw_name


class Syslog:
    """Keeps the messages that are sent to a socket."""

    def __init__(self, path):
        self.messages = []
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(str(path))
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        while message := self._socket.recv(65536):
            self.messages.append(message.decode(errors="replace"))

    def close(self):
        self._socket.shutdown(socket.SHUT_RD)
        self._reader.join()
        self._socket.close()


class Node:
    """Has its own network, processes, /etc, /run and syslog, no cgroups, and rdmawatch under a prefix of its own.

    `etc` and `run_folder` are those two folders as the test sees them. Closing the host ends every process of the node.
    """

    def __init__(self, host):
        self.host, self._mounts, self._started = host, [], []
        self.prefix, self.run_folder = host.scratch(), host.scratch()
        self.script = self.prefix / "share/rdmawatch/slurm/health-check.sh"
        self.prolog = self.script.with_name("prolog.sh")
        shutil.copytree(SCRIPTS, self.script.parent)
        (self.prefix / "bin").mkdir()
        (self.prefix / "bin/rdmawatch").symlink_to(tools.binary())

        self.syslog = Syslog(self._shadow("/dev", without=["log"]) / "log")
        self.etc = self._shadow("/etc", without=["rdmawatch", "slurm", "hosts"])
        host.write(self.etc / "hosts", f"127.0.0.1 localhost {NAME}\n")
        # Debian's build has the places of its libraries and plugins compiled in.
        (libraries,) = tools.unpacked("slurm/usr/lib").glob("*-linux-*")
        shadow = self._shadow(f"/usr/lib/{libraries.name}", without=os.listdir(libraries))
        for library in libraries.iterdir():
            (shadow / library.name).symlink_to(library)
        self._start()

    def _shadow(self, folder, without):
        """A folder of links that takes the place of one of the machine's, so that entries can be added."""
        original, shadow = self.host.scratch(), self.host.scratch()
        for entry in Path(folder).iterdir():
            if entry.name not in without:
                (shadow / entry.name).symlink_to(entry.readlink() if entry.is_symlink() else original / entry.name)
        self._mounts += [f"mount -n --rbind {folder} {original}", f"mount -n --bind {shadow} {folder}"]
        return shadow

    def _start(self):
        root = os.getuid() == 0
        unshare = [tools.installed("unshare"), *([] if root else ["--map-root-user"]),
                   "--net", "--uts", "--mount", "--pid", "--kill-child", "--mount-proc"]
        if self.host.run([*unshare, "true"], check=False).status != 0:
            tools.cannot_run("the Slurm tests need namespaces, which this machine refuses")
        ip = tools.installed("ip")
        # With 127.0.0.1 alone, getaddrinfo finds no address family for Slurm's daemons.
        setup = [f"{ip} link set lo up", f"{ip} address add 127.0.0.2/8 dev lo", f"hostname {NAME}", *self._mounts,
                 f"mount -n --bind {self.run_folder} /run", "mount -n -t tmpfs none /sys/fs/cgroup",
                 "echo ready", "exec sleep infinity"]
        holder = self.host.start([*unshare, "sh", "-ec", "; ".join(setup)])
        wait_until(lambda: holder.output() or holder.poll() is not None, "the namespaces")
        assert holder.output() == "ready\n"
        self._enter = [tools.installed("nsenter"), f"--target={holder.pid}", "--net", "--uts", "--mount",
                       f"--pid=/proc/{holder.pid}/ns/pid_for_children"]
        if not root:
            # A slurmd that takes itself for root sets its groups, which a user namespace forbids.
            self._enter += ["--user", "--preserve-credentials", unshare[0], f"--map-user={os.getuid()}",
                            f"--map-group={os.getgid()}"]

    def _inside(self, command, environment):
        return [*self._enter, "env", "-i", *(f"{key}={value}" for key, value in environment.items()), *command]

    def run(self, *command, check=True, **environment):
        return self.host.run(self._inside(command, environment), check=check)

    def rdmawatch(self, *args, check=True):
        return self.run(self.prefix / "bin/rdmawatch", *args, check=check)

    def start(self, *command, **environment):
        self._started.append(self.host.start(self._inside(command, environment)))
        return self._started[-1]

    def use(self, daemon):
        """Put this daemon's socket where the service has its own."""
        (self.run_folder / "rdmawatch").mkdir()
        (self.run_folder / "rdmawatch/rdmawatch.sock").symlink_to(daemon.socket)

    def configure(self, text, mode=0o644):
        """Write the health check's settings file, at once, since a check may be reading it."""
        (self.etc / "rdmawatch").mkdir(0o755, exist_ok=True)
        draft = self.etc / "rdmawatch/draft"
        self.host.write(draft, text)
        draft.chmod(mode)
        draft.rename(self.etc / "rdmawatch/slurm-check.conf")

    def logged(self, priority):
        """The health check's syslog messages of this priority, in the facility daemon."""
        start = f"<{3 * 8 + {'err': 3, 'warning': 4, 'notice': 5}[priority]}>"
        return [message.split(" rdmawatch-slurm: ", 1)[1] for message in self.syslog.messages
                if message.startswith(start) and " rdmawatch-slurm: " in message]

    def wait_for_log(self, priority, text):
        return wait_until(lambda: [line for line in self.logged(priority) if text in line], f"{text!r} in syslog")

    def close(self):
        self.syslog.close()
        print(*(process.output() for process in self._started), *self.syslog.messages, sep="\n")


class Cluster:
    """munged, slurmctld and slurmd on one `Node`, with the commands and slurm.conf outside their default places.

    `told_by` is how slurmd learns of its config. `settings` go on top of a health check every second.
    """

    def __init__(self, node, told_by="option", **settings):
        self._node, self._usr = node, tools.unpacked("slurm/usr")
        folder = node.host.scratch()
        self._config = folder / "slurm.conf"
        node.host.write(self._config, "".join(f"{key}={value}\n" for key, value in {
            "ClusterName": "lab", "SlurmctldHost": f"{NAME}(127.0.0.1)", "SlurmUser": USER, "SlurmdUser": USER,
            "CommunicationParameters": "NoCtldInAddrAny,NoInAddrAny", "SlurmctldParameters": "enable_configless",
            "StateSaveLocation": folder / "state", "SlurmdSpoolDir": folder / "spool", "SlurmdDebug": "debug2",
            "SlurmctldPidFile": folder / "slurmctld.pid", "SlurmdPidFile": folder / "slurmd.pid",
            "ProctrackType": "proctrack/pgid", "TaskPlugin": "task/none", "MailProg": "/bin/true",
            "SchedulerParameters": "sched_interval=1,batch_sched_delay=0,nohold_on_prolog_fail",
            "HealthCheckProgram": node.script, "HealthCheckInterval": 1, **settings,
            "NodeName": f"{NAME} NodeAddr=127.0.0.1 CPUs=1", "PartitionName": "all Nodes=ALL Default=YES"}.items()))
        # slurmd loads a cgroup plugin even if nothing uses it, and this one then does nothing.
        node.host.write(folder / "cgroup.conf", "CgroupPlugin=cgroup/v1\n")
        (folder / "spool").mkdir()
        (node.run_folder / "munge").mkdir()
        node.host.write(folder / "key", os.urandom(128))
        (folder / "key").chmod(0o600)

        sbin = self._usr / "sbin"
        # Slurm's daemons check the name that they were started under.
        for name in "slurmctld", "slurmd", "slurmstepd":
            (folder / name).symlink_to(sbin / f"{name}-wlm")
        node.start(sbin / "munged", "--foreground", "--force", f"--key-file={folder}/key", f"--seed-file={folder}/seed")
        wait_until((node.run_folder / "munge/munged.pid").exists, "munged")
        slurmctld = node.start(folder / "slurmctld", "-D", "-f", self._config)
        wait_until(lambda: "Running as primary controller" in slurmctld.output(), "slurmctld")
        options, environment = {
            "option": (["-f", self._config], {}), "joined option": ([f"-cf{self._config}"], {}),
            "variable": ([], {"SLURM_CONF": self._config}), "server": (["--conf-server", "127.0.0.1"], {})}[told_by]
        self.slurmd = node.start(folder / "slurmd", "-D", "-d", folder / "slurmstepd", *options, **environment)
        wait_until(lambda: not self.state()[0].startswith("unknown"), "slurmd to register", pause=0.1)

    def command(self, name, *args):
        return self._node.run(self._usr / "bin" / name, *args, SLURM_CONF=self._config).text.strip()

    def state(self):
        """The node's state and the reason for it."""
        return tuple(self.command("sinfo", "--noheader", "--Node", "--format=%T|%E").split("|", 1))

    def wait_for_state(self, state, reason="none"):
        wait_until(lambda: self.state() == (state, reason), f"the node to be {state} for {reason!r}", pause=0.1)

    def submit(self):
        """Queue a job, and return the file that it creates."""
        trace = self._node.host.scratch() / "ran"
        self.command("sbatch", f"--chdir={trace.parent}", f"--wrap=: >{trace}")
        return trace

    def wait_for_checks(self):
        """Until a health check that began after this call has ended: how a test shows that it does nothing."""
        def count(stage):
            return self.slurmd.output().count(f"{stage} processing RPC: REQUEST_HEALTH_CHECK")

        begun = count("Start")
        wait_until(lambda: count("Finish") > begun, "a health check")
