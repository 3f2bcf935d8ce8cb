package plan

import (
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/past"
)

// Result is a child once the engine has dealt with it.
type Result struct {
	Child
	// Outputs holds "id", and those that the child Reads.
	Outputs map[string]Value
	// Fixed is a digest of its FixedInputs. It is empty if it has none, or if a preview does not know one.
	Fixed string
}

// ID is empty if a preview would create or replace the child, or if an update has skipped it.
func (r Result) ID() string { return r.Outputs["id"].Text() }

const retentionOutput = "tags." + past.RetentionTag

// ShowsRetention reports whether the engine's state of the component's own file system has the record's deletion policy.
func (c Context) ShowsRetention(fileSystem Result) bool {
	return fileSystem.Outputs[retentionOutput].Text() == c.Record.Retention.Tag()
}

// Throughput returns the mode that a file system's child asks for, and the MiB/s if they are provisioned. Other children have no mode.
func (r Result) Throughput() (mode string, mibps int64) {
	wanted, _ := r.Inputs["throughputMode"].(Value)
	provisioned, _ := r.Inputs["provisionedThroughputInMibps"].(Value)
	mibps, _ = provisioned.Plain.(int64)
	return wanted.Text(), mibps
}

// ReceiptFor returns the receipt of an update with these results.
func (c Context) ReceiptFor(results []Result) past.Receipt {
	receipt := past.Receipt{
		Format: past.ReceiptFormat, Serial: c.Record.Serial, Name: c.Name,
		Replica: c.Record.ReplicaDigest(), NamedPoints: map[string]string{}, Children: map[string]past.DeployedChild{},
		TargetSubnets: map[string]string{},
	}
	for _, child := range results {
		id := child.ID()
		if id != "" && child.Fixed != "" {
			receipt.Children[child.Key] = past.DeployedChild{Type: child.Type, ID: id, Fixed: child.Fixed}
		}
		if subnet, isValue := child.Inputs["subnetId"].(Value); isValue && id != "" && child.Type == MountTargetType {
			receipt.TargetSubnets[id] = subnet.Text()
		}
		if child.Key == FileSystemKey && c.ShowsRetention(child) {
			receipt.RetentionChange = c.Record.Retention.Changes
		}
		if name, isNamed := strings.CutPrefix(child.Key, namedPointPrefix); isNamed {
			receipt.NamedPoints[name] = id
		}
		if child.Retain {
			receipt.Retained = append(receipt.Retained, child.Key)
		}
		receipt.Restrictions = append(receipt.Restrictions, child.Restrictions...)
		receipt.Verifies = receipt.Verifies || child.Type == VerifyType
		receipt.RetainsTargets = receipt.RetainsTargets || child.Type == MountTargetType && child.Retain
		if id != "" && strings.HasPrefix(child.Type, "aws:") {
			receipt.IDs = append(receipt.IDs, id)
		}
	}
	return receipt
}
