apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: efs.csi.aws.com
  annotations:
    helm.sh/resource-policy: keep
    {{- /* As a hook it replaces the object that EKS made. As an ordinary resource it collides with it. */}}
    {{- if .Values.useHelmHooksForCSIDriver }}
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
    {{- end }}
spec: {attachRequired: false}
{{- range .Values.storageClasses }}
---
{{ merge (dict "apiVersion" "storage.k8s.io/v1" "kind" "StorageClass" "provisioner" "efs.csi.aws.com" "metadata" (pick . "name" "annotations"))
  (pick . "mountOptions" "parameters" "reclaimPolicy" "volumeBindingMode") | toYaml }}
{{- end }}
