"""One file system, with a writer and a read-only reader on the same directory."""

import pulumi
import pulumi_eksefs as eksefs
import pulumi_kubernetes as k8s

config = pulumi.Config()
cluster_name = config.require("clusterName")

driver = eksefs.EfsCsiInstall("efs", cluster_name=cluster_name, chart=config.get("chart"))
shared = eksefs.EksEfsFileSystem(
    "shared",
    cluster_name=cluster_name,
    network=eksefs.NetworkArgs(dns_settle_seconds=config.get_int("dnsSettleSeconds")),
)


def deploy(name: str, script: str, *, read_only: bool) -> None:
    """Run a script in a namespace of its own, with the shared directory at /reports."""
    namespace = k8s.core.v1.Namespace(name).metadata.name
    volume = eksefs.EksEfsVolume(
        name,
        cluster_name=cluster_name,
        namespace=namespace,
        file_system_id=shared.file_system_id,
        path="/reports",
        read_only=read_only,
        opts=pulumi.ResourceOptions(depends_on=[driver]),
    )
    pod: k8s.core.v1.PodSpecArgsDict = {
        "security_context": {"run_as_non_root": True, "run_as_user": 1000},
        "containers": [
            {
                "name": name,
                "image": "public.ecr.aws/docker/library/busybox:1.37",
                "command": ["sh", "-c", script],
                "volume_mounts": [{"name": "reports", "mount_path": "/reports"}],
            }
        ],
        "volumes": [{"name": "reports", "persistent_volume_claim": {"claim_name": volume.claim_name}}],
    }
    k8s.apps.v1.Deployment(
        name,
        # Pulumi's default wait prints a warning while the first pod starts.
        metadata={"namespace": namespace, "annotations": {"pulumi.com/waitFor": "jsonpath={.status.readyReplicas}=1"}},
        spec={
            "selector": {"match_labels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod},
        },
    )
    pulumi.export(f"{name}Namespace", namespace)


deploy("writer", "while true; do date >> /reports/log; sleep 5; done", read_only=False)
deploy("reader", "while true; do tail -n 1 /reports/log; sleep 5; done", read_only=True)
pulumi.export("fileSystemId", shared.file_system_id)
