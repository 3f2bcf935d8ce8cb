{{- /* Each template takes a dict: "root" is the chart's context, and "part" is .Values.controller or .Values.node. */ -}}

{{- define "nameLabel" -}}
app.kubernetes.io/name: {{ .root.Values.nameOverride | default .root.Chart.Name | quote }}
{{- end }}

{{- define "selector" -}}
app: {{ .app | quote }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{ include "nameLabel" . }}
{{- end }}

{{- define "workloadMetadata" -}}
name: {{ .app | quote }}
namespace: {{ .root.Release.Namespace | quote }}
labels: {{ merge (include "nameLabel" . | fromYaml) (.part.additionalLabels | default dict) | toJson }}
{{- end }}

{{- define "podMetadata" -}}
labels: {{ merge (include "selector" . | fromYaml) (.part.podLabels | default dict) | toJson }}
{{- with .part.podAnnotations }}
annotations: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "placement" -}}
serviceAccountName: {{ .part.serviceAccount.name | quote }}
nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") (.part.nodeSelector | default dict) | toJson }}
{{- range $field := list "priorityClassName" "tolerations" "affinity" }}
{{- with get $.part $field }}
{{ $field }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- with .root.Values.imagePullSecrets }}
imagePullSecrets:
{{- range . }}
  - name: {{ quote . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "driverContainer" -}}
name: efs-plugin
image: "{{ .root.Values.image.repository }}:{{ .root.Values.image.tag }}"
{{- with .part.resources }}
resources: {{ toJson . }}
{{- end }}
{{- $env := .part.env | default list }}
{{- if .root.Values.useFIPS }}{{ $env = append $env (dict "name" "AWS_USE_FIPS_ENDPOINT" "value" "true") }}{{ end }}
{{- if .part.regionalStsEndpoints }}{{ $env = append $env (dict "name" "AWS_STS_REGIONAL_ENDPOINTS" "value" "regional") }}{{ end }}
{{- with $env }}
env: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "sidecar" -}}
name: {{ .name }}
image: "{{ .values.image.repository }}:{{ .values.image.tag }}"
securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true}
{{- end }}

{{- define "serviceAccount" -}}
{{- if .part.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .part.serviceAccount.name | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels: { {{- include "nameLabel" . -}} }
  {{- with .part.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}

{{- /* A cluster role with "rules", bound to the part's service account by a binding of the given "kind". */ -}}
{{- define "grant" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .role }}
  labels: { {{- include "nameLabel" . -}} }
rules: {{ toJson .rules }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  name: {{ .binding }}
  {{- if eq .kind "RoleBinding" }}
  namespace: {{ .root.Release.Namespace | quote }}
  {{- end }}
  labels: { {{- include "nameLabel" . -}} }
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ .role }}}
subjects:
  - {kind: ServiceAccount, name: {{ .part.serviceAccount.name | quote }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end }}
