package plan

import (
	"cmp"

	"github.com/eksefs/pulumi-eksefs/internal/past"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

const (
	replicationType = "aws:efs/replicationConfiguration:ReplicationConfiguration"
	replicationKey  = "replication"
)

func (fs FileSystem) replicaID() Value {
	if fs.Spec.Storage.Replica.Wanted {
		return outputOf(fs.keyForFileSystem(replicationKey), "destination.fileSystemId")
	}
	return Value{Plain: "", Unknown: !fs.Record.Given.Known(spec.ReplicaPath)}
}

// replicationEnds is what destroy says of a replica, or "" without one.
func (fs FileSystem) replicationEnds() Value {
	return derive(func(id []string) any {
		if id[0] == "" {
			return ""
		}
		return "The replication to " + id[0] + " ends. " + replicaLeft
	}, fs.replicaID()).open()
}

// addReplication never starts one again that was deployed and has ended, since that is what a failover looks like.
func (fs FileSystem) addReplication(p *Plan, after []string) {
	wanted, live, former := fs.Spec.Storage.Replica, fs.Live.Replication, fs.Deployed().ReplicaID
	deployed := fs.ReplicationDeployed() && (!live.Absent() || !fs.MayHaveEndedReplication())
	if former != "" && !deployed && former != wanted.FileSystemID {
		p.Notes = append(p.Notes, "The replication to "+former+" ends. "+replicaLeft)
	}
	if !wanted.Wanted {
		return
	}
	source := cmp.Or(fs.Spec.AttachID, fs.Live.FileSystem.Value)

	destination := object{"region": fs.from(wanted.Region, spec.ReplicaRegionPath)}
	for property, given := range map[string]struct{ path, value string }{
		"kmsKeyId": {
			spec.ReplicaKeyPath, wanted.KeyID,
		}, "availabilityZoneName": {spec.ReplicaZonePath, wanted.Zone}, "fileSystemId": {spec.ReplicaTargetPath, wanted.FileSystemID},
	} {
		if fs.Record.Given.Has(given.path) {
			destination[property] = fs.from(given.value, given.path)
		}
	}
	child := Child{Key: fs.keyForFileSystem(replicationKey), Type: replicationType,
		Parent: fs.parent(), After: after, DeleteBeforeReplace: true, Unprotected: true,
		Inputs: object{"sourceFileSystemId": fs.id(), "destination": destination},
		// AWS does not report these two, so the state of an imported replication lacks them.
		ReplacementTrigger: past.Digest(wanted.KeyID, wanted.Zone)}
	other := live.Known() && live.Value.ReplicaID != former
	leftover := other && live.Value.Region == wanted.Region &&
		cmp.Or(wanted.FileSystemID, live.Value.ReplicaID) == live.Value.ReplicaID && !deployed
	if leftover || deployed && !other {
		// The engine does not create what it is to import, whatever could be read.
		child.Import, child.IgnoreChanges = source, []string{"destination.kmsKeyId", "destination.availabilityZoneName"}
	}
	if leftover {
		p.Notes = append(p.Notes,
			"The replication to "+live.Value.ReplicaID+
				" exists, and is taken over. If another resource manages it, remove that from the state without deleting it.")
	}
	p.add(child)
}

const replicaLeft = "That file system becomes writable and keeps its data, and is billed until you delete it."
