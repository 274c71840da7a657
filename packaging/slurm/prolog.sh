#!/bin/sh
# Slurm's Prolog: turns a job away while `rdmawatch check --ready` sees a fault of this node's own, and drains the node
# with a reason that the health check takes back. Nothing else fails it, since that could drain a whole cluster.
# health-check.sh does the work, and must be in the same folder. Arguments go to `rdmawatch check`.
set -u
ours=$(PATH=/usr/bin:/bin readlink -f "$0")
worker=${ours%/*}/health-check.sh

"$worker" --prolog "$@"
status=$?
case $status in
  10) exit 1 ;;
  0 | 1) ;;
  *)
    PATH=/usr/bin:/bin
    timeout 2 logger -s -t rdmawatch-slurm -p daemon.err -- "the job starts unchecked: $worker exited with $status"
    ;;
esac
exit 0
