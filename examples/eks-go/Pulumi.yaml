name: eks
description: A new EKS cluster, an EFS volume and a Deployment, in one update
runtime: go
