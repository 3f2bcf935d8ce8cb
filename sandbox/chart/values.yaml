# A subset of the upstream chart's value paths, with the same defaults.
useHelmHooksForCSIDriver: true
useFIPS: false
nameOverride: ""
imagePullSecrets: []
storageClasses: []

image: {repository: public.ecr.aws/efs-csi-driver/amazon/aws-efs-csi-driver, tag: v3.4.1}
sidecars:
  csiProvisioner:
    image: {repository: public.ecr.aws/csi-components/csi-provisioner, tag: v6.3.0-eksbuild.2}
  livenessProbe:
    image: {repository: public.ecr.aws/csi-components/livenessprobe, tag: v2.19.0-eksbuild.3}
  nodeDriverRegistrar:
    image: {repository: public.ecr.aws/csi-components/csi-node-driver-registrar, tag: v2.17.0-eksbuild.3}

controller:
  create: true
  name: efs-csi-controller
  replicaCount: 2
  logLevel: 2
  hostNetwork: false
  deleteAccessPointRootDir: false
  regionalStsEndpoints: false
  priorityClassName: system-cluster-critical
  containerSecurityContext: {privileged: true}
  serviceAccount: {create: true, name: efs-csi-controller-sa, annotations: {}}
  tolerations:
    - {key: CriticalAddonsOnly, operator: Exists}
    - {key: efs.csi.aws.com/agent-not-ready, operator: Exists}

node:
  logLevel: 2
  priorityClassName: system-node-critical
  serviceAccount: {create: true, name: efs-csi-node-sa, annotations: {}}
  tolerations: [{operator: Exists}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate, hybrid]}]
