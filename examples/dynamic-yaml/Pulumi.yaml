name: dynamic
description: A storage class that gives each claim its own directory on one file system
runtime: yaml

config:
  clusterName:
    type: string
  chart:
    type: string
    default: aws-efs-csi-driver
  dnsSettleSeconds:
    type: integer
    default: 90

resources:
  efs:
    type: eksefs:EfsCsiInstall
    properties:
      clusterName: ${clusterName}
      chart: ${chart}
      dynamicProvisioning: true

  shared:
    type: eksefs:EksEfsFileSystem
    properties:
      clusterName: ${clusterName}
      network:
        dnsSettleSeconds: ${dnsSettleSeconds}

  class:
    type: eksefs:EfsStorageClass
    properties:
      clusterName: ${clusterName}
      fileSystemId: ${shared.fileSystemId}
      basePath: /claims
    options:
      dependsOn:
        - ${efs}

  claim:
    type: kubernetes:core/v1:PersistentVolumeClaim
    properties:
      spec:
        storageClassName: ${class.name}
        accessModes: [ReadWriteMany]
        resources:
          requests: { storage: 5Gi }

  writer:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata:
        annotations:
          # Pulumi's default wait prints a warning while the first pod starts.
          pulumi.com/waitFor: jsonpath={.status.readyReplicas}=1
      spec:
        selector:
          matchLabels: { app: writer }
        template:
          metadata:
            labels: { app: writer }
          spec:
            # Fargate mounts only static volumes.
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    - matchExpressions:
                        - { key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate] }
            securityContext: { runAsNonRoot: true, runAsUser: 1000 }
            containers:
              - name: writer
                image: public.ecr.aws/docker/library/busybox:1.37
                command: [sh, -c, "while true; do date >> /data/log; sleep 5; done"]
                volumeMounts:
                  - { name: data, mountPath: /data }
            volumes:
              - name: data
                persistentVolumeClaim:
                  claimName: ${claim.metadata.name}

outputs:
  storageClass: ${class.name}
  fileSystemId: ${shared.fileSystemId}
