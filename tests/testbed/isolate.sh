#!/usr/bin/env bash
# Runs a command where it can start a Kubernetes node: in its own network, mount, PID, UTS, IPC
# and cgroup namespaces, with no route out. When the command ends, so does all that it started.
# Needs root and cgroup v1.
set -euo pipefail

CONTROLLERS=(cpu cpuacct cpuset memory devices freezer blkio pids systemd unified)
NODE_IP=10.200.0.1 SERVICE_RANGE=10.96.0.0/24
export PATH=$PATH:/usr/sbin:/sbin

inside() {
  local name
  hostname testbed
  mount -t tmpfs tmpfs /run
  for name in lib log; do
    mkdir "$SEARCHRUN_NODE/$name"
    mount --bind "$SEARCHRUN_NODE/$name" "/var/$name"
  done
  for name in vm kernel fs; do mount --bind -o ro "/proc/sys/$name" "/proc/sys/$name"; done
  # The kubelet insists on setting these machine-wide values, so it gets plain files to write to.
  for name in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}; do
    cat "/proc/sys/$name" >"/run/${name##*/}"
    mount --bind "/run/${name##*/}" "/proc/sys/$name"
  done

  # Mounted anew, each hierarchy shows only this namespace's subtree.
  umount -R /sys/fs/cgroup
  mount -t sysfs -o ro sysfs /sys
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  for name in "${CONTROLLERS[@]}"; do
    mkdir "/sys/fs/cgroup/$name"
    case $name in
      unified) mount -t cgroup2 cgroup2 /sys/fs/cgroup/unified ;;
      systemd) mount -t cgroup -o none,name=systemd cgroup /sys/fs/cgroup/systemd ;;
      *) mount -t cgroup -o "$name" cgroup "/sys/fs/cgroup/$name" ;;
    esac
  done
  mount --make-rshared /

  ip link set lo up
  ip link add node0 type bridge
  ip address add "$NODE_IP/32" dev node0
  ip link set node0 up
  ip route add "$SERVICE_RANGE" dev node0
  sysctl -qw net.ipv4.ip_forward=1 net.bridge.bridge-nf-call-iptables=1
  exec catatonit -- "$@"
}

outside() {
  local name key parent
  SEARCHRUN_NODE=$(mktemp -d)
  export SEARCHRUN_NODE
  groups=()
  trap 'sleep 1; find "${groups[@]}" -depth -type d -delete; rm -rf --one-file-system "$SEARCHRUN_NODE"' EXIT
  # A child of the caller's cgroup in each hierarchy, so that the caller's limits still hold.
  for name in "${CONTROLLERS[@]}"; do
    case $name in unified) key= ;; systemd) key=name=systemd ;; *) key=$name ;; esac
    parent=/sys/fs/cgroup/$name$(awk -F: -v key="$key" '$2 == key {print $3}' /proc/self/cgroup)
    mkdir "$parent/searchrun-$$"
    groups+=("$parent/searchrun-$$")
    if [[ $name == cpuset ]]; then
      for key in cpus mems; do cat "$parent/cpuset.$key" >"$parent/searchrun-$$/cpuset.$key"; done
    fi
  done
  (
    for name in "${groups[@]}"; do echo "$BASHPID" >"$name/cgroup.procs"; done
    exec unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc \
      bash "$0" --inside "$@"
  )
}

if [[ $1 == --inside && $$ == 1 ]]; then inside "${@:2}"; else outside "$@"; fi
