"""A one-node cluster whose Pods really run. It starts only inside `isolate.sh`."""

import json
import os
import resource
import signal
from contextlib import contextmanager
from pathlib import Path

from tests.testbed.control_plane import CHART, ControlPlane
from tests.testbed.images import ARCHIVES, PAUSE, RUNTIME, image_name
from tests.testbed.processes import Processes, eventually
from tests.testbed.programs import NODE, CommandError, fetch, run

NODE_IP, POD_RANGE = "10.200.0.1", "10.244.0.0/24"
CHART_VALUES = ("--set=trainer.gpus=0", "--set=images.pullPolicy=Never")

_SOCKET = "/run/containerd.sock"
_CTR = (RUNTIME / "usr/bin/ctr", "--address", _SOCKET, "--namespace", "k8s.io")


@contextmanager
def installed_cluster(*values, chart=CHART):
    """With the chart and its MinIO, in a namespace that admits only restricted Pods."""
    if "SEARCHRUN_NODE" not in os.environ:
        raise RuntimeError("real Pods need namespaces of their own; use `make e2e`")
    with Processes(Path(os.environ["SEARCHRUN_NODE"])) as processes:
        _start_containerd(processes)
        for archive in (*ARCHIVES.glob("*.tar"), *chart.parents[1].glob("images/*.tar")):
            run(*_CTR, "images", "import", archive)
        cluster = ControlPlane(processes, NODE_IP)
        _start_node(cluster)
        restricted = "pod-security.kubernetes.io/enforce=restricted"
        cluster.kubectl("label", "namespace/default", restricted)
        add_volume(cluster, "searchrun-minio", processes.folder / "minio")
        cluster.install_chart(*CHART_VALUES, *values, "--wait", "--timeout=180s", chart=chart)
        yield cluster


def add_volume(cluster, name, folder, must_exist=False):
    """A PersistentVolume for the claim `name` of the default namespace."""
    spec = {
        "capacity": {"storage": "100Gi"},
        "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": str(folder), "type": "Directory" if must_exist else ""},
        "claimRef": {"namespace": "default", "name": name},
    }
    folder.mkdir(exist_ok=True)
    folder.chmod(0o777)
    cluster.apply(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}
    )


def pretend_gpus(cluster, count):
    """Pods that ask for a GPU are scheduled, get the CPU trainer, and find no GPU."""
    run(*_CTR, "images", "tag", "--force", image_name("trainer"), image_name("trainer-cuda"))
    patch = json.dumps({"status": {"capacity": {"nvidia.com/gpu": str(count)}}})
    cluster.kubectl("patch", "node", "testbed", "--subresource=status", "--patch", patch)


def remove_gpu_image():
    run(*_CTR, "images", "remove", image_name("trainer-cuda"))


def freeze(pod_uid):
    """Stop every process of a Pod, as a hung driver would."""
    for members in Path("/sys/fs/cgroup/pids").glob(f"**/pod{pod_uid}/*/cgroup.procs"):
        for pid in members.read_text().split():
            os.kill(int(pid), signal.SIGSTOP)


def _start_containerd(processes):
    folder = processes.folder
    (folder / "cni").mkdir()
    addresses = {"type": "host-local", "ranges": [[{"subnet": POD_RANGE}]]}
    bridge = {"type": "bridge", "isDefaultGateway": True, "hairpinMode": True, "ipam": addresses}
    network = {"cniVersion": "1.0.0", "name": "testbed", "plugins": [bridge]}
    (folder / "cni/bridge.conflist").write_text(json.dumps(network))
    (folder / "containerd.toml").write_text(f"""
        version = 2
        disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
        [plugins."io.containerd.grpc.v1.cri"]
        sandbox_image = "{PAUSE}"
        restrict_oom_score_adj = true
        disable_apparmor = true
        cni = {{ bin_dir = "{RUNTIME}/usr/lib/cni", conf_dir = "{folder}/cni" }}
    """)
    path = f"{RUNTIME}/usr/bin:{RUNTIME}/usr/sbin:{os.environ['PATH']}"
    program = RUNTIME / "usr/bin/containerd"
    processes.start(
        "containerd", program, config="containerd.toml", address=_SOCKET, env={"PATH": path}
    )
    eventually(lambda: run(*_CTR, "version"), tolerate=CommandError)


def _start_node(cluster):
    start, folder, kubeconfig = cluster.processes.start, cluster.folder, cluster.kubeconfig
    (folder / "resolv.conf").touch()
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{_SOCKET}",
        "authentication": {"x509": {"clientCAFile": cluster.ca}},
        "authorization": {"mode": "AlwaysAllow"},
        "tlsCertFile": cluster.certificate,
        "tlsPrivateKeyFile": cluster.key,
        "failCgroupV1": False,
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "maxOpenFiles": resource.getrlimit(resource.RLIMIT_NOFILE)[1],
        "makeIPTablesUtilChains": False,
        "volumePluginDir": "/var/lib/kubelet/volume-plugins",
        "resolvConf": str(folder / "resolv.conf"),
        "clusterDNS": [NODE_IP],
        "clusterDomain": "cluster.local",
        "imageGCHighThresholdPercent": 100,  # a collected image could never be pulled again
        "evictionHard": {"memory.available": "100Mi", "nodefs.available": "200Mi"},
    }
    (folder / "kubelet.json").write_text(json.dumps(kubelet))
    (folder / "Corefile").write_text(f"""
        .:53 {{
            bind {NODE_IP}
            kubernetes cluster.local {{
                kubeconfig {kubeconfig} admin
            }}
        }}
    """)
    scheduler, programs = fetch() / "kube-scheduler", fetch(NODE)
    start("scheduler", scheduler, kubeconfig=kubeconfig, leader_elect="false", secure_port=0)
    start(
        "kubelet",
        programs / "kubelet",
        config="kubelet.json",
        kubeconfig=kubeconfig,
        node_ip=NODE_IP,
    )
    ready = ("wait", "--for=condition=Ready", "node/testbed")
    eventually(lambda: cluster.kubectl(*ready), tolerate=CommandError)
    start(
        "proxy",
        programs / "kube-proxy",
        kubeconfig=kubeconfig,
        proxy_mode="nftables",
        cluster_cidr=POD_RANGE,
        oom_score_adj=0,
        conntrack_max_per_core=0,
        conntrack_tcp_timeout_established=0,
        conntrack_tcp_timeout_close_wait=0,
    )
    start("dns", programs / "coredns")
