#!/bin/sh
# Slurm's HealthCheckProgram: drains this node while rdmawatch sees a problem, and resumes it afterwards.
# A drain that someone else made is never touched. Arguments go to `rdmawatch check`.
set -u
# slurmd runs this with almost no environment.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
node=${SLURMD_NODENAME:-$(hostname -s)}

verdict=$(rdmawatch check --caller slurm --fail-on "${RDMAWATCH_FAIL_ON:-critical}" "$@")
status=$?
# A node is listed once for each of its partitions.
listing=$(sinfo --all --noheader --Node --nodes="$node" --format='%T|%E') || exit 1
listing=$(printf '%s\n' "$listing" | head -n 1)
state=${listing%%|*}
reason=${listing#*|}

case $reason in
  none | "") drained_by=nobody ;;
  # An admin's own reason may well start with the name too.
  "rdmawatch CRITICAL"[:\ ]* | "rdmawatch WARNING"[:\ ]*) drained_by=us ;;
  *) exit 0 ;;
esac

case $status:$drained_by:$verdict in
  "1:nobody:rdmawatch "* | "1:us:rdmawatch "*)
    [ "$reason" = "$verdict" ] || scontrol update NodeName="$node" State=DRAIN Reason="$verdict"
    ;;
  # Without the daemon's past, a dead port looks like an unused one.
  "0:us:"*"own reading"*) ;;
  0:us:*)
    case $state in drain*) scontrol update NodeName="$node" State=RESUME ;; esac
    ;;
esac
