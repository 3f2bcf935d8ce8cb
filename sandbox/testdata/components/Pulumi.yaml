name: components
runtime: yaml
config:
  chart: {type: string, default: ./chart}
  repository: {type: string, default: ""}
resources:
  group:
    type: kubernetes:yaml/v2:ConfigGroup
    properties:
      objs:
        - {apiVersion: v1, kind: ServiceAccount, metadata: {name: reader}}
        - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}}
  note:
    type: kubernetes:helm.sh/v4:Chart
    properties:
      chart: ${chart}
      repositoryOpts:
        repo: ${repository}
        username: reader
        password: {fn::secret: word}
      postRenderer: {command: sed, args: [s/rendered/rewritten/]}
  overlay:
    type: kubernetes:kustomize/v2:Directory
    properties:
      directory: ./overlay
