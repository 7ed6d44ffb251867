"""weft.yaml on a real control plane, on loopback. There is no node, so no pod starts."""

import base64
import json
import os
import secrets
import subprocess
from contextlib import ExitStack

import pytest
from engine import conda_program
from harness import BUILD, ROOT, free_address, run_tool, wait_until
from manual import documented


class ControlPlane(ExitStack):
    def __init__(self, home):
        super().__init__()
        self.home, self.config = home, home / "kubeconfig"
        self.client = conda_program("kubectl", "kubernetes-client")
        path = f"{self.client.parent}:{BUILD}:{os.defpath}"
        self.env = {"PATH": path, "HOME": str(home), "KUBECONFIG": str(self.config)}

    def daemon(self, name, package, *options):
        command = [conda_program(name, package), *options]
        with (self.home / f"{name}.log").open("w") as log:
            process = subprocess.Popen(command, cwd=self.home, env={}, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)

    def type(self, commands):
        return run_tool("bash", "-eo", "pipefail", "-c", commands, cwd=self.home, env=self.env)

    def get(self, kind):
        items = json.loads(self.type(f"kubectl get {kind} --output json"))["items"]
        return {item["metadata"]["name"]: item for item in items}

    def start(self):
        store, peer = (f"http://{free_address()}" for _ in range(2))
        address, token = free_address(), secrets.token_hex()
        (self.home / "tokens").write_text(f"{token},admin,admin,system:masters\n")
        self.type(f"""openssl genrsa -out accounts.key 2048
            kubectl config set clusters.test.server https://{address}
            kubectl config set clusters.test.certificate-authority certificates/apiserver.crt
            kubectl config set-credentials admin --token {token}
            kubectl config set-context test --cluster test --user admin
            kubectl config use-context test""")
        self.daemon(
            "etcd",
            "etcd",
            f"--listen-client-urls={store}",
            f"--advertise-client-urls={store}",
            f"--listen-peer-urls={peer}",
        )
        self.daemon(
            "kube-apiserver",
            "kubernetes-server",
            f"--etcd-servers={store}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={address.partition(':')[2]}",
            "--endpoint-reconciler-type=none",
            "--cert-dir=certificates",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--service-account-issuer=test",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
        )
        ready = "kubectl get --raw /readyz >/dev/null 2>&1 && echo yes || sleep 0.5"
        wait_until(lambda: self.type(ready), "the API server", 120)
        self.daemon(
            "kube-controller-manager",
            "kubernetes-server",
            f"--kubeconfig={self.config}",
            "--secure-port=0",
            "--leader-elect=false",
            "--controllers=serviceaccount,deployment,replicaset,statefulset",
        )


@pytest.fixture
def kubernetes(tmp_path):
    (tmp_path / "conf").symlink_to(ROOT / "conf")
    with ControlPlane(tmp_path) as plane:
        plane.start()
        yield plane


def test_the_pods_are_admitted_and_find_what_they_mount(kubernetes):
    kubernetes.type("kubectl label namespace default pod-security.kubernetes.io/enforce=baseline")
    said = kubernetes.type(documented("docs/installing.md", "kubectl apply"))
    assert "Warning" not in said
    wait_until(lambda: len(kubernetes.get("pods")) == 4, "a master and three workers", 120)
    pods = kubernetes.get("pods")
    assert "weft-master-0" in pods

    secret = kubernetes.get("secrets")["weft-secret"]["data"]["secret"]
    assert base64.b64decode(secret) == (kubernetes.home / "cluster/secret").read_bytes()
    volumes = [volume for pod in pods.values() for volume in pod["spec"]["volumes"]]

    def missing(kind, source, field):
        mounted = {volume[source][field] for volume in volumes if source in volume}
        return mounted - {*kubernetes.get(kind)}

    assert missing("configmaps", "configMap", "name") == set()
    assert missing("pvc", "persistentVolumeClaim", "claimName") == set()
    assert missing("secrets", "secret", "secretName") == {"weft-worker-token"}
    assert "secret generic weft-worker-token" in documented("docs/installing.md", "kubectl exec")
