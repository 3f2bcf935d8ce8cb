package memo

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// Layout is what the guards compare: where a component's files are, and how pods get to them.
type Layout struct {
	// FileSystemID is empty for the component's own file system. Manages is set if it makes the mount targets.
	FileSystemID string      `json:"fileSystemId,omitempty"`
	Manages      bool        `json:"manages,omitempty"`
	Archives     bool        `json:"archives,omitempty"`
	Site         *facts.Site `json:"site,omitempty"`
	// TargetGroups are the user's own security groups for the mount targets.
	TargetGroups []string `json:"targetGroups,omitempty"`
	DualStack    bool     `json:"dualStack,omitempty"`
	// StandbyOf is the primary of a replica. Overwrites is the ID of an existing file system that becomes this one's replica.
	StandbyOf  *spec.Primary `json:"standbyOf,omitempty"`
	Overwrites string        `json:"overwrites,omitempty"`
	// FileSystemsLost and AccessPointsLost tell one of its own from the one that was made after it was deleted.
	FileSystemsLost  int `json:"fileSystemsLost,omitempty"`
	AccessPointsLost int `json:"accessPointsLost,omitempty"`

	AccessPointID string            `json:"accessPointId,omitempty"`
	AccessPoint   *spec.AccessPoint `json:"accessPoint,omitempty"`
	Endpoint      string            `json:"endpoint,omitempty"`
	Namespace     string            `json:"namespace,omitempty"`
	ClaimName     string            `json:"claimName,omitempty"`
	MountOptions  []string          `json:"mountOptions,omitempty"`
	VolumeName    string            `json:"volumeName,omitempty"`
	StorageClass  string            `json:"storageClass,omitempty"`
	RenderOnly    bool              `json:"renderOnly,omitempty"`
	// TargetAddresses are those in an attribute of the PersistentVolume.
	TargetAddresses map[string]string `json:"targetAddresses,omitempty"`
	// Secret lists the inputs whose values no message may show.
	Secret []string `json:"secret,omitempty"`
}

// Attempt is a layout that an update set out to deploy.
type Attempt struct {
	Layout
	// Serial is the first of the record's serials that had this layout.
	Serial int `json:"serial"`
	// Delivered is set once an update is known to have finished with it.
	Delivered bool   `json:"delivered,omitempty"`
	Pair      int    `json:"pair,omitempty"`
	Size      string `json:"size,omitempty"`
}

// Revisions says under which parents the children are. The engine deletes a replaced resource in the end, even if the
// edit is reverted. So a new cluster, access point or pair gets a parent of its own, and replaces nothing.
type Revisions struct {
	Cluster     int `json:"cluster,omitempty"`
	AccessPoint int `json:"accessPoint,omitempty"`
	Pair        int `json:"pair,omitempty"`
}

// wantedBy reads a volume's inputs, or those of a standalone file system as a volume that has no claim.
func wantedBy(subject string, given input.Given) (wanted spec.Volume, hasFiles bool) {
	switch subject {
	case spec.VolumeMember.Name:
		wanted, _ = spec.ParseVolume(given) //nolint:errcheck // The component has reported the findings.
	case spec.FileSystemMember.Name:
		fs, _ := spec.ParseFileSystem(given) //nolint:errcheck // Likewise.
		wanted = spec.Volume{Common: fs.Common, Nested: &fs}
	default:
		return wanted, false
	}
	return wanted, true
}

func (r Record) layoutOf(v spec.Volume) Layout {
	layout := Layout{
		FileSystemID: v.FileSystemID, Site: r.Facts.Site, AccessPointID: v.AccessPointID, AccessPoint: v.AccessPoint,
		Endpoint: r.Facts.endpoint(), Namespace: v.Claim.Namespace, ClaimName: v.Claim.Name, MountOptions: v.MountOptions,
		VolumeName: v.Claim.VolumeName, StorageClass: v.Claim.StorageClass, RenderOnly: v.RenderOnly, Secret: r.Given.Secret,
		StandbyOf: v.StandbyOf, TargetAddresses: v.Claim.TargetAddresses,
	}
	// A stored layout has nil for no options, and must compare equal to this one.
	if len(layout.MountOptions) == 0 {
		layout.MountOptions = nil
	}
	if fs := v.Nested; fs != nil {
		layout.FileSystemID, layout.Manages, layout.Archives = fs.AttachID, true, fs.Storage.ArchiveDays > 0
		layout.TargetGroups, layout.DualStack, layout.Overwrites = fs.Network.TargetGroupIDs, fs.Network.DualStack, fs.Storage.Replica.FileSystemID
	}
	if layout.ownsFileSystem() {
		layout.FileSystemsLost = len(r.LostFileSystems)
	}
	if layout.AccessPoint != nil {
		layout.AccessPointsLost = len(r.LostAccessPoints)
	}
	if spec.IsSecret(r.Given, "gid") {
		layout.Secret = append(slices.Clone(layout.Secret), "gid")
	}
	return layout
}

func (l Layout) ownsFileSystem() bool { return l.Manages && l.FileSystemID == "" }

func (l Layout) hasClaim() bool { return l.Namespace != "" }

// handleKey changes exactly when the volume handle does. Revisions are stored under it, so its form must not change.
func (l Layout) handleKey() string {
	if l.AccessPoint == nil {
		return l.FileSystemID + l.AccessPointID
	}
	point := *l.AccessPoint
	// The top directory always exists.
	if !point.CreatePath || point.Path == "/" {
		point.CreatePath, point.Mode = false, ""
		if !point.Enforced {
			point.User.UID, point.User.GID = 0, 0
		}
	}
	return fmt.Sprintln(l.FileSystemID, l.FileSystemsLost, l.AccessPointsLost,
		point.Path, point.CreatePath, point.Mode, point.Enforced, point.User.UID, point.User.GID, point.User.SecondaryGIDs)
}

// bindingKey changes with whatever Kubernetes does not let change in a bound pair.
func (l Layout) bindingKey() string {
	key := l.handleKey()
	if l.VolumeName+l.StorageClass != "" {
		key = fmt.Sprintf("%s %q %q", key, l.VolumeName, l.StorageClass)
	}
	if l.TargetAddresses != nil {
		key += fmt.Sprint(l.TargetAddresses)
	}
	return key
}

func (l Layout) samePair(other Layout) bool {
	return l.PairKey() == other.PairKey() && l.bindingKey() == other.bindingKey()
}

// PairKey changes exactly when the claim's name or place does.
func (l Layout) PairKey() string {
	if l.ClaimName != "" {
		return fmt.Sprintln(l.Endpoint, l.Namespace, l.ClaimName)
	}
	return fmt.Sprintln(l.Endpoint, l.Namespace, l.bindingKey(), l.MountOptions)
}

func numberedAs(kind, key string) string { return kind + ":" + Digest(key) }

// number returns the revision of a cluster, access point or pair: 0 for the first of its kind, and the same again for
// one that comes back.
func (r *Record) number(previous Record, kind, key string) int {
	name := numberedAs(kind, key)
	revision, known := r.Numbered[name]
	earlier := slices.Collect(maps.Keys(previous.Numbered))
	if !known && slices.ContainsFunc(earlier, func(other string) bool { return strings.HasPrefix(other, kind+":") }) {
		revision = 1 + max(previous.FirstAccessPointTag, slices.Max(slices.Collect(maps.Values(previous.Numbered))))
	}
	if r.Numbered == nil {
		r.Numbered = map[string]int{}
	}
	r.Numbered[name] = revision
	return revision
}

// AccessPointTag tells the current access point from the owner's others.
func (r Record) AccessPointTag() int {
	if r.Revisions.AccessPoint == 0 {
		return r.FirstAccessPointTag
	}
	return r.Revisions.AccessPoint
}

// sinceReceipt returns the attempt that the receipt is for, marked as delivered, and those after it.
func (r Record) sinceReceipt(receipt Receipt) []Attempt {
	attempts := slices.Clone(r.Attempts)
	for i, attempt := range slices.Backward(attempts) {
		if receipt.Exists() && attempt.Serial <= receipt.Serial {
			attempts[i].Delivered = true
			return attempts[i:]
		}
	}
	return attempts
}

// OwnFileSystem returns the ID of the file system that the component created and delivered, unless it is lost.
func (r Record) OwnFileSystem(receipt Receipt) string {
	id, attempts := receipt.Output("fileSystemId"), r.sinceReceipt(receipt)
	if len(attempts) == 0 || !attempts[0].ownsFileSystem() || slices.Contains(r.LostFileSystems, id) {
		return ""
	}
	return id
}

// ChangesTargetGroups reports whether the record gives deployed mount targets other security groups.
func (r Record) ChangesTargetGroups(receipt Receipt) bool {
	attempts := r.sinceReceipt(receipt)
	return len(attempts) > 0 && attempts[0].Delivered && !slices.Equal(attempts[0].TargetGroups, attempts[len(attempts)-1].TargetGroups)
}

// KeepsPlace reports whether the record's file system, the mount targets' groups and the cluster are still those of the receipt.
func (r Record) KeepsPlace(receipt Receipt) bool {
	attempts := r.sinceReceipt(receipt)
	// A storage class keeps no attempts.
	if len(attempts) == 0 {
		return receipt.Exists()
	}
	first, last := attempts[0], attempts[len(attempts)-1]
	return first.Delivered && first.FileSystemID == last.FileSystemID && first.Endpoint == last.Endpoint && !r.ChangesTargetGroups(receipt)
}

// KeepsDelivered reports whether the record's access point and pair are still those of the receipt.
func (r Record) KeepsDelivered(receipt Receipt) (accessPoint, pair bool) {
	attempts := r.sinceReceipt(receipt)
	if len(attempts) == 0 || !attempts[0].Delivered {
		return false, false
	}
	// A plugin of format 1 replaced the access point under its own parent, so it is lost if any later attempt differs.
	first, compared := attempts[0], attempts[len(attempts)-1:]
	if receipt.Serial == 0 {
		compared = attempts
	}
	accessPoint = !slices.ContainsFunc(compared, func(a Attempt) bool { return a.handleKey() != first.handleKey() })
	return accessPoint, accessPoint && !slices.ContainsFunc(compared, func(a Attempt) bool { return !a.samePair(first.Layout) })
}
