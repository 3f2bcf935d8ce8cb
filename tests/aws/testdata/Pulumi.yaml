name: eksefs-test
description: One Job writes to a volume, and another reads the same directory through a read-only volume
runtime: yaml

config:
  clusterName:
    type: string
  namespace:
    type: string
    default: default
  message:
    type: string
    default: hello

resources:
  efs:
    type: eksefs:EfsCsiInstall
    properties:
      clusterName: ${clusterName}

  data:
    type: eksefs:EksEfsVolume
    properties:
      clusterName: ${clusterName}
      namespace: ${namespace}
      storage: { deletionPolicy: delete, backups: false }
    options:
      dependsOn: ["${efs}"]

  view:
    type: eksefs:EksEfsVolume
    properties:
      clusterName: ${clusterName}
      namespace: ${namespace}
      fileSystemId: ${data.fileSystemId}
      path: ${data.path}
      readOnly: true
    options:
      dependsOn: ["${data}"]

  writer:
    type: kubernetes:batch/v1:Job
    properties:
      metadata:
        namespace: ${namespace}
      spec:
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            securityContext: { runAsNonRoot: true, runAsUser: 4242, fsGroup: 4242 }
            containers:
              - name: writer
                image: public.ecr.aws/docker/library/busybox:1.37
                command: [sh, -c, 'echo "$1" > /data/message', sh, "${message}"]
                volumeMounts: [{ name: data, mountPath: /data }]
            volumes:
              - name: data
                persistentVolumeClaim: { claimName: "${data.claimName}" }

  reader:
    type: kubernetes:batch/v1:Job
    properties:
      metadata:
        namespace: ${namespace}
      spec:
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            securityContext: { runAsNonRoot: true, runAsUser: 4343 }
            containers:
              - name: reader
                image: public.ecr.aws/docker/library/busybox:1.37
                command: [sh, -c, "cat /data/message && ! touch /data/refused"]
                volumeMounts: [{ name: data, mountPath: /data }]
            volumes:
              - name: data
                persistentVolumeClaim: { claimName: "${view.claimName}" }
    options:
      dependsOn: ["${writer}"]

outputs:
  reader: ${reader.metadata.name}
