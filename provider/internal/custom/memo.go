package custom

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base32"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/memo"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
)

const (
	// RecordKey holds the record as secret JSON. The engine leaves such keys out of diffs and plans.
	RecordKey = "__record"
	// FormatOneKey held the record in format 1. It now holds the format alone, so that older plugins refuse the memo.
	FormatOneKey = "record"
)

// checkMemo does all the memo's work. Check is the one step that sees old and new values together and can refuse, at
// preview and at update alike.
func (o *Operation) checkMemo(ctx context.Context, req p.CheckRequest) (property.Map, finding.List) {
	var now memo.Observation
	if err := json.Unmarshal([]byte(text(req.Inputs, plan.ObservationInput)), &now); err != nil {
		return req.State, unreadable("only this package's components can create a memo", "Remove it from the program.")
	}
	old, found := ReadRecord(cmp.Or(text(req.State, RecordKey), text(req.State, FormatOneKey)))
	if found != nil {
		return req.State, found
	}
	// The engine checks a memo again, without its record, if it is to replace it along with another resource.
	if old != nil {
		o.deployedMemos.Store(req.Urn, true)
	} else if _, deployed := o.deployedMemos.Load(req.Urn); deployed && !now.Receipt.Exists() {
		return req.State, finding.List{{ID: finding.ReplaceRefused, Input: "component",
			Cause: "Pulumi would replace it, which makes nothing anew and erases its record of what pods were given",
			Fix:   "Leave it out of --replace. If its deletedWith names a resource that is being replaced, remove that option."}}
	}
	now.Proposed.ID = newOwnerID(ctx)
	next, found := memo.Advance(old, now, func(access facts.Access, ownerID string) facts.Fact[[]facts.Volume] {
		client, err := o.Clients.Connect(access)
		if err != nil {
			return facts.Of([]facts.Volume(nil), err)
		}
		return client.VolumesOf(ctx, ownerID)
	})
	if found.Refusals() != nil {
		return req.State, found
	}
	encoded, err := json.Marshal(next)
	if err == nil && old == nil && now.Receipt.Inheritance == nil {
		o.newOwners.Store(next.Owner.ID, true)
		err = os.MkdirAll(o.freshMark(req.Urn), 0o700)
	}
	if err != nil {
		return req.State, unreadable(err.Error(), "Set TMPDIR to a folder that Pulumi may write to.")
	}
	return property.NewMap(map[string]property.Value{
		RecordKey: secret(string(encoded)), FormatOneKey: property.New(fmt.Sprintf(`{"format":%d}`, memo.Format)),
		"serial": property.New(float64(next.Serial)), "inputs": shown(next.Given),
	}), found
}

// SeedKey is the context's key of the random seed that the engine gives Check, and repeats when it applies a saved plan.
type SeedKey struct{}

func newOwnerID(ctx context.Context) string {
	id := rand.Text()
	if seed, _ := ctx.Value(SeedKey{}).([]byte); len(seed) >= 16 {
		id = base32.StdEncoding.EncodeToString(seed)
	}
	return strings.ToLower(id[:16])
}

// ReadRecord decodes a stored record. It returns nil for no text.
func ReadRecord(stored string) (record *memo.Record, found finding.List) {
	switch {
	case stored == "":
	case json.Unmarshal([]byte(stored), &record) != nil || record == nil || record.Format == memo.Format && record.Serial == 0:
		found = unreadable("the stack's record of this component is damaged", "Restore the state from the stack's history.")
	case record.Format > memo.Format:
		found = unreadable(fmt.Sprintf("a newer plugin wrote this record, in format %d", record.Format), "Use that version of the package, or a later one.")
	}
	return record, found
}

func unreadable(cause, fix string) finding.List {
	return finding.List{{ID: finding.MemoUnreadable, Input: "memo", Cause: cause, Fix: fix}}
}

// shown repeats the component's inputs, so that a diff shows what was edited.
func shown(given input.Given) property.Value {
	if len(given.Unknown) > 0 {
		return property.New(property.Computed)
	}
	values := map[string]property.Value{}
	for path, value := range given.Values {
		values[path] = resource.FromResourcePropertyValue(resource.NewPropertyValue(value)).WithSecret(given.IsSecret(path))
	}
	return property.New(values)
}

// freshMark is a folder that exists from when a memo is checked without an old record until it is created. It cannot
// be in memory: if the provider is replaced too, one process of the plugin checks the memo and another deletes it.
func (o *Operation) freshMark(urn resource.URN) string {
	return filepath.Join(os.TempDir(), "eksefs-new-memo-"+memo.Digest(o.Engine, string(urn)))
}

func (o *Operation) writeMemo(_ context.Context, req p.UpdateRequest) (property.Map, error) {
	// The engine previews a step that it skips, with unchecked inputs.
	if text(req.Inputs, RecordKey) == "" {
		return req.State, nil
	}
	return req.Inputs, os.RemoveAll(o.freshMark(req.Urn))
}

// removeMemo stops an `up --replace` that the check could not see, as the component had no receipt or was replaced too.
// The memo is deleted before it is replaced, so this failure comes before any other child's step.
func (o *Operation) removeMemo(_ context.Context, req p.DeleteRequest) error {
	if err := os.Remove(o.freshMark(req.Urn)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return finding.List{{ID: finding.MemoReplaced, Input: req.Urn.Name(),
		Cause: "replacing the memo would make the component forget its file system", Fix: "Leave it out of --replace."}}
}
