package custom

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"strings"

	p "github.com/pulumi/pulumi-go-provider"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/guard"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/past"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/engine"
)

// checkMemo does all the memo's work. Check is the one step that sees old and new values together and can refuse, at
// preview and at update alike.
func (o *Operation) checkMemo(ctx context.Context, req p.CheckRequest) (property.Map, finding.List) {
	var now past.Observation
	if err := json.Unmarshal([]byte(text(req.Inputs, plan.ObservationInput)), &now); err != nil {
		return req.State, unreadable("only this package's components can create a memo", "Remove it from the program.")
	}
	old, found := past.ReadRecord(cmp.Or(text(req.State, engine.RecordKey), text(req.State, engine.FormatOneKey)))
	if found != nil {
		return req.State, found
	}
	// The engine checks a memo again, without its record, if it is to replace it along with another resource.
	if old != nil {
		o.deployedMemos.Store(req.Urn, true)
	} else if _, deployed := o.deployedMemos.Load(req.Urn); deployed && !(past.History{Receipt: now.Receipt}).IsDeployed() {
		return req.State, finding.List{{ID: finding.ReplaceRefused, Input: "component",
			Cause: "Pulumi would replace it, which recreates nothing and erases its record of what pods were given",
			Fix:   "Leave it out of --replace."}}
	}
	if unknown := now.Given.Unknown; unknown != nil && now.IsUpdate {
		return req.State, engine.Incomplete("the source of " + unknown[0])
	}
	if now.Refused && old != nil {
		return req.State, nil
	}
	now.Proposed.ID = newOwnerID(ctx)
	edit := past.Advance(old, now, func(access facts.Access, ownerID string) facts.Fact[[]facts.Volume] {
		client, err := o.Clients.Connect(access)
		if err != nil {
			return facts.Of([]facts.Volume(nil), err)
		}
		return client.VolumesOf(ctx, ownerID)
	})
	next, found := guard.Edit(edit)
	refused := found.Refusals() != nil
	// Without its record the memo of a deployed component is being replaced, which only a failed check can stop in time.
	if mustFail := refused && old == nil && edit.Before.IsDeployed(); !mustFail && o.PassToComponent(req.Urn, found) {
		found = nil
	}
	encoded, err := json.Marshal(next)
	if err == nil && !edit.HasRecord() && !now.AsDeployed {
		o.NoteNew(req.Urn)
		err = o.Notes.Write(newMemoNote, "yes", string(req.Urn))
	}
	switch {
	case err != nil:
		return req.State, unreadable(err.Error(), "Then run the update again.")
	case refused:
		return req.State, found
	}
	return property.NewMap(map[string]property.Value{
		engine.RecordKey:    property.New(string(encoded)).WithSecret(next.Secret),
		engine.FormatOneKey: property.New(fmt.Sprintf(`{"format":%d}`, past.Format)),
		// The number makes the step an update when only a fact has changed, such as the nodes' security groups.
		"version": property.New(float64(next.Serial)), "inputs": shown(next.Given),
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

func unreadable(cause, fix string) finding.List {
	return finding.List{{ID: finding.MemoUnreadable, Input: "memo", Cause: cause, Fix: fix}}
}

// shown repeats the component's inputs, so that a diff shows what was edited. A credential is not kept a second time.
func shown(given input.Given) property.Value {
	if len(given.Unknown) > 0 {
		return property.New(property.Computed)
	}
	values := map[string]property.Value{}
	for path, value := range given.Without(spec.KubeconfigPath).Values {
		values[path] = resource.FromResourcePropertyValue(resource.NewPropertyValue(value)).WithSecret(given.IsSecret(path))
	}
	return property.New(values)
}

// newMemoNote exists from when a memo is checked without an old record until it is created.
const newMemoNote = "new-memo"

func (o *Operation) writeMemo(_ context.Context, req p.UpdateRequest) (property.Map, error) {
	// The engine previews a step that it skips, with unchecked inputs. A new component that is refused has no record either.
	if text(req.Inputs, engine.RecordKey) == "" {
		return req.State, nil
	}
	return req.Inputs, o.Notes.Erase(newMemoNote, string(req.Urn))
}

// removeMemo stops an `up --replace` that the check could not see, as the component had no receipt or was replaced too.
// The memo is deleted before it is replaced, so this failure comes before any other child's step.
func (o *Operation) removeMemo(_ context.Context, req p.DeleteRequest) error {
	if note, err := o.Notes.Read(newMemoNote, string(req.Urn)); note == "" {
		return err
	}
	return finding.List{{ID: finding.MemoReplaced, Input: req.Urn.Name(),
		Cause: "replacing the memo would make the component forget its file system", Fix: "Leave it out of --replace."}}
}
