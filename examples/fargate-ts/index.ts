import * as eksefs from "@eksefs/pulumi";
import * as aws from "@pulumi/aws";
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

const config = new pulumi.Config();
const clusterName = config.require("clusterName");
const subnetIds = config.requireObject<string[]>("privateSubnetIds");

const namespace = new k8s.core.v1.Namespace("app").metadata.name;

const podRole = new aws.iam.Role("pods", {
    assumeRolePolicy: JSON.stringify(aws.iam.assumeRolePolicyForPrincipal({ Service: "eks-fargate-pods.amazonaws.com" })),
});
const podPolicy = new aws.iam.RolePolicyAttachment("pods", {
    role: podRole.name,
    policyArn: "arn:aws:iam::aws:policy/AmazonEKSFargatePodExecutionRolePolicy",
});
const profile = new aws.eks.FargateProfile("app", {
    clusterName,
    subnetIds,
    podExecutionRoleArn: podRole.arn,
    selectors: [{ namespace }],
}, { dependsOn: [podPolicy] });

const driver = new eksefs.EfsCsiInstall("efs", { clusterName, chart: config.get("chart") });
const data = new eksefs.EksEfsVolume("data", {
    clusterName,
    namespace,
    network: { dnsSettleSeconds: config.getNumber("dnsSettleSeconds") },
}, { dependsOn: [driver] });

const labels = { app: "writer" };
new k8s.apps.v1.Deployment("writer", {
    // Pulumi's default wait prints a warning while the first pod starts.
    metadata: { namespace, annotations: { "pulumi.com/waitFor": "jsonpath={.status.readyReplicas}=1" } },
    spec: {
        selector: { matchLabels: labels },
        template: {
            metadata: { labels },
            spec: {
                securityContext: { runAsNonRoot: true, runAsUser: 1000 },
                containers: [{
                    name: "writer",
                    image: "public.ecr.aws/docker/library/busybox:1.37",
                    command: ["sh", "-c", "while true; do date >> /data/log; sleep 5; done"],
                    volumeMounts: [{ name: "data", mountPath: "/data" }],
                }],
                volumes: [{ name: "data", persistentVolumeClaim: { claimName: data.claimName } }],
            },
        },
    },
}, { dependsOn: [profile] });

export { namespace };
export const { claimName, fileSystemId } = data;
