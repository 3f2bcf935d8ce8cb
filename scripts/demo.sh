#!/usr/bin/env bash
# Deploys the quickstart, checks its volume and destroys it. `make demo` runs this in a sandbox.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
step() { printf '\n== %s\n' "$*"; }

# A copy keeps the stack's settings out of the checkout.
project=${SANDBOX_DIR:?run this with make demo}/quickstart
mkdir "$project"
cp "$root/examples/quickstart-yaml/Pulumi.yaml" "$project"
cd "$project"

pulumi stack init demo
# The sandbox has its own chart, and no DNS to wait for.
pulumi config set-all --plaintext clusterName=sandbox --plaintext chart="$SANDBOX_CHART" --plaintext dnsSettleSeconds=0

step "pulumi up"
pulumi up --yes --skip-preview --suppress-outputs

step "Outputs"
pulumi stack output
claim=default/$(pulumi stack output claimName)

step "Would a pod on Fargate mount the volume and write to it?"
"$root/bin/sandbox" mount "$claim" --on fargate --write

step "Would a pod on EC2?"
"$root/bin/sandbox" mount "$claim" --on ec2 --write

step "pulumi destroy"
pulumi destroy --yes --skip-preview --suppress-outputs
