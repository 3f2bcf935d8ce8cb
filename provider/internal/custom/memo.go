package custom

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/memo"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
)

// The memo's one input and its one output, both JSON. They hold every input of the component, so they are secret.
const (
	ObservationKey = "observation"
	RecordKey      = "record"
)

// memoResource keeps a memo.Record. All its work is in check, the one step that sees old and new values together
// and can refuse, at preview and at update alike.
type memoResource struct {
	// engine is the address of the engine, which tells one Pulumi operation from another.
	engine string
}

// freshMark is a folder that exists from when a memo is checked without an old record until it is created. It cannot
// be in memory: if the provider is replaced too, one process of the plugin checks the memo and another deletes it.
func (m *memoResource) freshMark(urn resource.URN) string {
	return filepath.Join(os.TempDir(), "eksefs-new-memo-"+plan.Digest(m.engine, string(urn)))
}

func (m *memoResource) check(_ context.Context, urn resource.URN, old, inputs property.Map) (property.Map, finding.List) {
	var now memo.Observation
	if err := json.Unmarshal([]byte(text(inputs, ObservationKey)), &now); err != nil {
		return old, unreadable("only this package's components can create a memo", "Remove it from the program.")
	}
	var former *memo.Record
	if stored := text(old, RecordKey); stored != "" {
		if err := json.Unmarshal([]byte(stored), &former); err != nil || former == nil {
			return old, unreadable("the stack's record of this component is damaged", "Restore the state from the stack's history.")
		}
		if former.Format > memo.Format {
			return old, unreadable(fmt.Sprintf("a newer plugin wrote this record, in format %d", former.Format), "Use that version of the package, or a later one.")
		}
	}
	next, found := memo.Advance(former, now)
	if former == nil && found.Refusals() == nil {
		if err := os.MkdirAll(m.freshMark(urn), 0o700); err != nil {
			return old, unreadable(err.Error(), "Set TMPDIR to a folder that Pulumi may write to.")
		}
	}
	encoded, err := json.Marshal(next)
	if err != nil {
		return old, unreadable(err.Error(), "Report this as a bug.")
	}
	return property.NewMap(map[string]property.Value{RecordKey: secret(string(encoded))}), found
}

func unreadable(cause, fix string) finding.List {
	return finding.List{{ID: finding.MemoUnreadable, Input: "memo", Cause: cause, Fix: fix}}
}

func (m *memoResource) apply(_ context.Context, req p.UpdateRequest) (property.Map, error) {
	return req.Inputs, os.RemoveAll(m.freshMark(req.Urn))
}

// remove stops `up --replace`, which checks the memo without its old record, and so would lift every guard.
// The memo is deleted before it is replaced, so this failure comes before any other step.
func (m *memoResource) remove(_ context.Context, urn resource.URN, _ property.Map) error {
	if replaced := os.Remove(m.freshMark(urn)) == nil; replaced {
		return finding.List{{ID: finding.MemoReplaced, Input: urn.Name(),
			Cause: "replacing the memo would make the component forget its file system", Fix: "Leave it out of --replace."}}
	}
	return nil
}
