{{- /* Accounts and roles stay when controller.create is false. */ -}}
{{- $controller := dict "root" . "part" .Values.controller }}
{{- $node := dict "root" . "part" .Values.node }}
{{- $core := list "" }}
{{- $read := list "get" "list" "watch" }}

{{- include "serviceAccount" $controller }}
{{- include "grant" (merge (dict
  "role" "efs-csi-external-provisioner-role" "kind" "ClusterRoleBinding" "binding" "efs-csi-provisioner-binding"
  "rules" (list
    (dict "apiGroups" $core "resources" (list "nodes") "verbs" $read)
    (dict "apiGroups" $core "resources" (list "events") "verbs" (list "create" "list" "patch" "watch"))
    (dict "apiGroups" $core "resources" (list "persistentvolumeclaims") "verbs" (append $read "update"))
    (dict "apiGroups" $core "resources" (list "persistentvolumes") "verbs" (concat $read (list "create" "delete" "patch")))
    (dict "apiGroups" (list "storage.k8s.io") "resources" (list "csinodes" "storageclasses") "verbs" $read)
    (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (concat $read (list "create" "delete" "update")))
  )) $controller) }}
{{- include "grant" (merge (dict
  "role" "efs-csi-external-provisioner-role-describe-secrets" "kind" "RoleBinding" "binding" "efs-csi-provisioner-binding-describe-secrets"
  "rules" (list (dict "apiGroups" $core "resources" (list "secrets") "resourceNames" (list "x-account") "verbs" $read))
  ) $controller) }}

{{- include "serviceAccount" $node }}
{{- include "grant" (merge (dict
  "role" "efs-csi-node-role" "kind" "ClusterRoleBinding" "binding" "efs-csi-node-binding"
  "rules" (list (dict "apiGroups" $core "resources" (list "nodes") "verbs" (append $read "patch")))
  ) $node) }}
