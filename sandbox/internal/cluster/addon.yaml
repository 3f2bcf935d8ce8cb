{{- define "labels" -}}
app.kubernetes.io/name: aws-efs-csi-driver, app.kubernetes.io/managed-by: EKS
{{- end }}
{{- define "selector" -}}
app: {{ . }}, app.kubernetes.io/name: aws-efs-csi-driver, app.kubernetes.io/instance: aws-efs-csi-driver
{{- end }}
{{- $image := "602401143452.dkr.ecr.us-east-1.amazonaws.com/eks/aws-efs-csi-driver:v3.4.1" -}}
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: efs.csi.aws.com, labels: { {{ template "labels" }} }}
spec: {attachRequired: false}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: efs-csi-controller-sa
  namespace: kube-system
  labels: { {{ template "labels" }} }
  {{- with .RoleARN }}
  annotations: {eks.amazonaws.com/role-arn: {{ printf "%q" . }}}
  {{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: efs-csi-node-sa
  namespace: kube-system
  labels: { {{ template "labels" }} }
  {{- with .RoleARN }}
  annotations: {eks.amazonaws.com/role-arn: {{ printf "%q" . }}}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: efs-csi-node-role, labels: { {{ template "labels" }} }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: efs-csi-external-provisioner-role, labels: { {{ template "labels" }} }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: efs-csi-node, namespace: kube-system, labels: { {{ template "labels" }} }}
spec:
  selector: {matchLabels: { {{ template "selector" "efs-csi-node" }} }}
  template:
    metadata: {labels: { {{ template "selector" "efs-csi-node" }} }}
    spec:
      serviceAccountName: efs-csi-node-sa
      hostNetwork: true
      tolerations: [{operator: Exists}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate, hybrid]}]
      containers: [{name: efs-plugin, image: "{{ $image }}", securityContext: {privileged: true}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: efs-csi-controller, namespace: kube-system, labels: { {{ template "labels" }} }}
spec:
  replicas: {{ .Controller.ReplicaCount }}
  selector: {matchLabels: { {{ template "selector" "efs-csi-controller" }} }}
  template:
    metadata: {labels: { {{ template "selector" "efs-csi-controller" }} }}
    spec:
      serviceAccountName: efs-csi-controller-sa
      containers:
        - name: efs-plugin
          image: "{{ $image }}"
          securityContext: {privileged: {{ .Controller.ContainerSecurityContext.Privileged }}}
