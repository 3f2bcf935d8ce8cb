apiVersion: v2
name: aws-efs-csi-driver
description: The sandbox's stand-in for the EFS CSI driver's chart. Its pods would not work on a real cluster.
version: 4.4.1
appVersion: 3.4.1
