name: quickstart
description: The EFS CSI driver, one volume, and a Deployment that writes to it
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

  data:
    type: eksefs:EksEfsVolume
    properties:
      clusterName: ${clusterName}
      network:
        dnsSettleSeconds: ${dnsSettleSeconds}

  writer:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata:
        namespace: ${data.namespace}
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
                  claimName: ${data.claimName}
    options:
      # Destroy then removes the pods while the driver can still unmount their volume.
      dependsOn:
        - ${efs}

outputs:
  claimName: ${data.claimName}
  fileSystemId: ${data.fileSystemId}
  volumeHandle: ${data.volumeHandle}
  mountTargetIds: ${data.mountTargetIds}
