package past

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// ReceiptFormat is that of release 0.3.0. Earlier receipts have none.
const ReceiptFormat = 3

// Receipt is written after every child has been deployed. The zero value stands for a component that never got so far.
type Receipt struct {
	Format int `json:"format,omitempty"`
	// Serial is the record's. It is 0 in the receipt of a plugin that wrote format 1.
	Serial int `json:"serial"`
	// Name is the component's, with which its children's names start.
	Name string `json:"name"`
	// IDs are those of the children, which Pulumi has therefore recorded.
	IDs []string `json:"ids,omitempty"`
	// Children holds those that can be taken back if the state loses them, by their keys.
	Children map[string]DeployedChild `json:"children,omitempty"`
	// TargetSubnets holds the subnet of each mount target, by its ID.
	TargetSubnets map[string]string `json:"targetSubnets,omitempty"`
	// Leaving has the IDs of the mount targets and rules that the engine was to delete after that update, and may not have.
	Leaving []string `json:"leaving,omitempty"`
	// RetentionChange is the last change of the deletion policy that the file system's tags have shown.
	RetentionChange int `json:"retentionShown,omitempty"`
	// Verifies is set if the component has a verify step.
	Verifies bool `json:"verifies,omitempty"`
	// Retained holds the keys of the children that it registered with retainOnDelete.
	Retained []string `json:"retained,omitempty"`
	// RetainsTargets is set if that update adopted mount targets, which the engine then neither deletes nor can replace.
	RetainsTargets bool `json:"retainsTargets,omitempty"`
	// Replica is a digest of the replication that was deployed, if one was.
	Replica string `json:"replica,omitempty"`
	// Born and Peers are those of facts.Lineage.
	Born  int64    `json:"born,omitempty"`
	Peers []string `json:"peers,omitempty"`
	// Restrictions are those of the policy that was deployed, and NamedPoints holds the ID of each of accessPoints.
	Restrictions []string          `json:"restrictions,omitempty"`
	NamedPoints  map[string]string `json:"namedPoints,omitempty"`
	// Inheritance is set only in the receipt of a nested file system, which has no memo of its own.
	Inheritance *Record `json:"inheritance,omitempty"`
	// Outputs are the component's public outputs, beside which the receipt is kept.
	Outputs Outputs `json:"outputs,omitzero"`
}

// DeployedChild is what a receipt keeps of a child.
type DeployedChild struct {
	Type string `json:"type"`
	ID   string `json:"id"`
	// Fixed is a digest of the inputs whose change replaces it, as the program's transforms have left them.
	Fixed string `json:"fixed"`
}

// IDsOf lists the IDs of the Children of a type.
func (r Receipt) IDsOf(token string) (ids []string) {
	for _, child := range r.Children {
		if child.Type == token {
			ids = append(ids, child.ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// Outputs are those of a component's outputs that later updates look at. Each member has some of them.
type Outputs struct {
	FileSystemID    string `json:"fileSystemId,omitempty"`
	SecurityGroupID string `json:"securityGroupId,omitempty"`
	ReplicaID       string `json:"replicaFileSystemId,omitempty"`

	AccessPointID string `json:"accessPointId,omitempty"`
	Path          string `json:"path,omitempty"`
	UID           int64  `json:"uid,omitempty"`
	GID           int64  `json:"gid,omitempty"`
	Namespace     string `json:"namespace,omitempty"`
	ClaimName     string `json:"claimName,omitempty"`
	VolumeName    string `json:"volumeName,omitempty"`

	ReleaseName       string `json:"releaseName,omitempty"`
	ControllerRoleARN string `json:"controllerRoleArn,omitempty"`
	ClassName         string `json:"name,omitempty"`
}

// ManagedFileSystem reports whether the component made the mount targets of its file system.
func (o Outputs) ManagedFileSystem() bool { return o.SecurityGroupID != "" }

// ReadReceipt decodes a stored receipt, and the outputs beside it. A plugin that wrote format 1 left only the outputs.
func ReadReceipt(stored string, outputs map[string]any) (receipt Receipt, err error) {
	var public struct {
		Outputs
		MountTargetIDs map[string]string `json:"mountTargetIds"`
	}
	encoded, err := json.Marshal(outputs)
	if err == nil {
		err = json.Unmarshal(encoded, &public)
	}
	if err == nil && stored != "" {
		err = json.Unmarshal([]byte(stored), &receipt)
	}
	if err != nil {
		return Receipt{}, fmt.Errorf("the component's receipt in the state is damaged: %w", err)
	}
	receipt.Outputs = public.Outputs
	if stored == "" && public.FileSystemID != "" {
		receipt.IDs = append(slices.Collect(maps.Values(public.MountTargetIDs)), public.SecurityGroupID, public.FileSystemID)
	}
	return receipt, nil
}
