#!/usr/bin/env bash
# Says what the test on a real account creates, and runs it once the user agrees.
set -euo pipefail
cd "$(dirname "$0")/../tests"

cat <<TEXT
With your AWS credentials, on the EKS cluster ${CLUSTER:?name a cluster without the EFS CSI driver: make test-aws CLUSTER=name}, this test creates and then deletes:
  - the EFS CSI driver, as a Helm release in kube-system (its CSIDriver object stays)
  - an EFS file system with two access points, a security group, and a mount target in each zone of the VPC
  - two PersistentVolumes, and two claims and two Jobs in the namespace ${NAMESPACE:=default}
AWS bills you for them. To test Fargate, set NAMESPACE to one that a Fargate profile selects.
TEXT
read -r -p 'Type "yes" to go on: ' answer
[[ $answer == yes ]]

EKSEFS_AWS_CLUSTER=$CLUSTER EKSEFS_AWS_NAMESPACE=$NAMESPACE exec go test -count 1 -timeout 60m -v ./aws
