{{- $this := dict "root" . "part" .Values.node "app" "efs-csi-node" }}
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "workloadMetadata" $this | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "selector" $this | nindent 6 }}
  template:
    metadata: {{- include "podMetadata" $this | nindent 6 }}
    spec:
      {{- include "placement" $this | nindent 6 }}
      hostNetwork: true
      containers:
        - {{- include "driverContainer" $this | nindent 10 }}
          securityContext: {privileged: true}
          args: ["--v={{ .Values.node.logLevel }}"]
        - {{- include "sidecar" (dict "name" "csi-driver-registrar" "values" .Values.sidecars.nodeDriverRegistrar) | nindent 10 }}
        - {{- include "sidecar" (dict "name" "liveness-probe" "values" .Values.sidecars.livenessProbe) | nindent 10 }}
