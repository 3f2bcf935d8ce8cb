apiVersion: v1
kind: ConfigMap
metadata: {name: from-chart}
data: {state: rendered}
