package plan

import (
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/eksefs/pulumi-eksefs/internal/spec"
)

// The package's own tags.
const (
	// OwnerTag holds the owner's ID.
	OwnerTag = spec.OwnTagPrefix + "id"
	// StackTag holds project/stack, and ComponentTag the component's name.
	StackTag     = spec.OwnTagPrefix + "stack"
	ComponentTag = spec.OwnTagPrefix + "component"
	// RevisionTag tells an access point from its owner's earlier ones.
	RevisionTag = spec.OwnTagPrefix + "revision"
	// PolicyTag tells other stacks what the file system policy is certain to deny.
	PolicyTag = spec.OwnTagPrefix + "denies"
)

// Words of PolicyTag.
const (
	DeniesAnonymous = "anonymous"
	DeniesRoot      = "root"
)

var notInTag = regexp.MustCompile(`[^A-Za-z0-9_.:/=+@-]+`)

// TagValue makes any text acceptable as a tag's value.
func TagValue(text string) string {
	value := notInTag.ReplaceAllString(text, "-")
	return value[:min(len(value), 256)]
}

// Tags returns the tags of every AWS resource of a component.
func Tags(owner Owner, stack, component string, own map[string]string) map[string]string {
	tags := map[string]string{"Name": TagValue(component), OwnerTag: owner.ID, StackTag: TagValue(stack), ComponentTag: TagValue(component)}
	maps.Copy(tags, own)
	return tags
}

// FileSystemTags adds PolicyTag. A nested file system allows root only on its own access point.
func FileSystemTags(tags map[string]string, access spec.Access, nested bool) map[string]string {
	var denied []string
	if access.RolesOnly() {
		denied = append(denied, DeniesAnonymous)
	}
	if (nested || !access.AllowRoot) && len(access.Statements) == 0 {
		denied = append(denied, DeniesRoot)
	}
	tags = maps.Clone(tags)
	if denied != nil {
		tags[PolicyTag] = strings.Join(denied, " ")
	}
	return tags
}

// AccessPointTags adds RevisionTag.
func AccessPointTags(tags map[string]string, revision int) map[string]string {
	tags = maps.Clone(tags)
	tags[RevisionTag] = strconv.Itoa(revision)
	return tags
}
