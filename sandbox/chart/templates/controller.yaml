{{- with .Values.controller }}
{{- if .create }}
{{- $this := dict "root" $ "part" . "app" .name }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "workloadMetadata" $this | nindent 2 }}
spec:
  replicas: {{ .replicaCount }}
  selector:
    matchLabels: {{- include "selector" $this | nindent 6 }}
  template:
    metadata: {{- include "podMetadata" $this | nindent 6 }}
    spec:
      {{- include "placement" $this | nindent 6 }}
      hostNetwork: {{ .hostNetwork }}
      containers:
        - {{- include "driverContainer" $this | nindent 10 }}
          securityContext: {{ toJson .containerSecurityContext }}
          args: ["--v={{ .logLevel }}", "--delete-access-point-root-dir={{ .deleteAccessPointRootDir }}"]
        - {{- include "sidecar" (dict "name" "csi-provisioner" "values" $.Values.sidecars.csiProvisioner) | nindent 10 }}
        - {{- include "sidecar" (dict "name" "liveness-probe" "values" $.Values.sidecars.livenessProbe) | nindent 10 }}
{{- end }}
{{- end }}
