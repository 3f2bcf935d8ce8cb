// Package past is what a component has done before. The memo, its first child, keeps a Record of what each update sets
// out to do. The component's own outputs keep a Receipt of what the last finished one did. A History joins the two.
// Nothing here refuses an edit: that is for the package guard.
package past

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
)

// Format numbers the layout of Record in stack state. Fields may be added; any other change needs a migration.
const Format = 2

// Record is what a component deploys from. It is written before any other child, so it proves nothing about them.
type Record struct {
	Format int   `json:"format"`
	Owner  Owner `json:"owner"`
	// Serial counts the changes of the record that can change a child.
	Serial int `json:"serial"`
	// Names are all that the component has had, the present one first. RenamedAt is the serial of the last rename.
	Names     []string `json:"names,omitempty"`
	RenamedAt int      `json:"renamedAt,omitempty"`
	// Given has unknown inputs only in the preview of a new component. Later, their old values answer them.
	Given input.Given `json:"given"`
	Facts Facts       `json:"facts"`
	// Secret is set from the first secret input or credential on, as the rest of the record may keep what came of it.
	Secret bool `json:"secret,omitempty"`
	// Zones are those with a mount target. Subnets also remembers the choice for zones that had one.
	Zones   []string          `json:"zones,omitempty"`
	Subnets map[string]string `json:"subnets,omitempty"`
	// NodeGroups holds the security groups that were admitted for a cluster's nodes, by the cluster's ARN.
	NodeGroups map[string][]string `json:"nodeGroups,omitempty"`
	Adopted    Adopted             `json:"adopted,omitzero"`
	// KeyARNs are the customer keys that were ever asked for.
	KeyARNs []string `json:"keyArns,omitempty"`
	// HadDualStack is set once the mount targets' type has had to be named. Left out again, it would stay as it is.
	HadDualStack bool `json:"hadDualStack,omitempty"`
	// JoinedReplica is the ID of a file system that was a replica when the volume first came to it.
	JoinedReplica string `json:"joinedReplica,omitempty"`
	// ReplicaEdited is the serial of the last edit that asked for another replication, or for none.
	ReplicaEdited int `json:"replicaEdited,omitempty"`
	// Confirmed counts confirmed changes, so that no token works twice.
	Confirmed int `json:"confirmed,omitempty"`
	// Size is that of the bound claim, which Kubernetes does not let change.
	Size      string    `json:"size,omitempty"`
	Retention Retention `json:"retention,omitzero"`
	// LostFileSystems and LostAccessPoints were the component's own, and were found deleted.
	LostFileSystems  []string `json:"lostFileSystems,omitempty"`
	LostAccessPoints []string `json:"lostAccessPoints,omitempty"`

	Revisions Revisions `json:"revisions,omitzero"`
	// Numbered holds the revision of every cluster, access point and pair that the component has had.
	Numbered map[string]int `json:"numbered,omitempty"`
	// FormerNames holds those of each pair that the component has left, by its revision.
	FormerNames map[int]FormerNames `json:"formerNames,omitempty"`
	// FirstAccessPointTag is the revision tag of revision 0's access point. Format 1 counted replacements in it.
	FirstAccessPointTag int `json:"accessPointRevision,omitempty"`

	// Attempts lists the layouts that may be in place, oldest first. The last is the record's own.
	Attempts []Attempt `json:"attempts,omitempty"`
}

// Retention is the deletion policy of the component's own file system. The engine deletes by the policy in its state,
// which is an earlier one until the file system's step has succeeded.
type Retention struct {
	Delete  bool `json:"delete,omitempty"`
	Changes int  `json:"changes,omitempty"`
}

// Tag returns the value of RetentionTag, or "" if there is none. The engine does not say whether it has left a resource
// out of an update, but it saves the option retainOnDelete and the tags together, and it shows the tags.
func (r Retention) Tag() string {
	switch {
	case r.Changes == 0:
		return ""
	case r.Delete:
		return "delete"
	}
	return "retain"
}

// Reflects reports whether the record was made from these inputs, as far as they are known.
func (r Record) Reflects(given input.Given) bool {
	return maps.EqualFunc(ordered(given).AnsweredBy(r.Given).Values, r.Given.Values, reflect.DeepEqual)
}

// ordered sorts the lists, which all stand for sets, so that a reordered one leaves the record as it is.
func ordered(given input.Given) input.Given {
	given.Values = maps.Clone(given.Values)
	for path, value := range given.Values {
		if list, isList := value.([]any); isList {
			given.Values[path] = slices.SortedFunc(slices.Values(list), func(a, b any) int {
				return strings.Compare(fmt.Sprint(a), fmt.Sprint(b))
			})
		}
	}
	return given
}

// ReadRecord decodes a stored record. It returns nil for no text.
func ReadRecord(stored string) (record *Record, found finding.List) {
	switch {
	case stored == "":
	case json.Unmarshal([]byte(stored), &record) != nil || record == nil || record.Format == Format && record.Serial == 0:
		found.Refuse(finding.MemoUnreadable, "memo", "the stack's record of this component is damaged",
			"Restore the state from the stack's history.")
	case record.Format > Format:
		found.Refuse(finding.MemoUnreadable, "memo", fmt.Sprintf("a newer plugin wrote this record, in format %d", record.Format),
			"Use that version of the package, or a later one.")
	}
	return record, found
}
