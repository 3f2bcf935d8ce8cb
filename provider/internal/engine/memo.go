package engine

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/past"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
)

const (
	// RecordKey holds a memo's record, as JSON.
	RecordKey = hiddenPrefix + "record"
	// FormatOneKey held the record in format 1. It now holds the format alone, so that older plugins refuse the memo.
	FormatOneKey = "record"
)

// ErrUntargeted ends the building of a new component that --target leaves out.
var ErrUntargeted = errors.New("the component is not targeted")

// Remember passes an observation through the component's memo, and returns the record to deploy from. That is the old
// one if the operation leaves the memo out.
func (c *Component) Remember(now past.Observation) (past.History, error) {
	now.Name = c.Name
	record, err := c.registerMemo(plan.MemoKey, now, c.Dependencies)
	switch {
	case err != nil:
		return past.History{}, err
	case record == nil && c.History().IsDeployed():
		return past.History{}, Incomplete(c.Name + "-" + plan.MemoKey)
	case record == nil:
		return past.History{}, ErrUntargeted
	}
	history := c.History()
	history.Record, history.IsNew = *record, c.operation.takeNew(c.StepURN(plan.MemoKey, plan.MemoType))
	c.remembered = history
	return history, c.checkRenamed(c.children...)
}

// RememberInstallation does the same with the driver's second memo.
func (c *Component) RememberInstallation(now past.Observation) error {
	record, err := c.registerMemo(past.Installation, now, nil, plan.MemoKey)
	// Nothing is installed, and the children that follow are skipped too.
	if err == nil && record == nil && c.IsTargeted() {
		return Incomplete(c.Name + "-" + past.Installation)
	}
	return err
}

// History is the component's past before the memo has answered.
func (c *Component) History() past.History {
	return past.History{Receipt: c.Receipt, Preview: c.Preview}
}

// registerMemo returns nil if the engine has skipped a new memo.
func (c *Component) registerMemo(key string, now past.Observation, dependencies []pulumi.Resource, after ...string) (*past.Record, error) {
	now.Receipt, now.IsUpdate = c.Receipt, !c.Preview
	observation, err := json.Marshal(now)
	if err != nil {
		return nil, err
	}
	urn := c.StepURN(key, plan.MemoType)
	c.operation.verdicts.Store(urn, finding.List(nil))
	if err := c.register(plan.Memo(key, string(observation), c.Preview, after...), dependencies); err != nil {
		return nil, err
	}
	state, err := c.outputsOf(key, "id", RecordKey, FormatOneKey)
	verdict, _ := c.operation.verdicts.LoadAndDelete(urn)
	if err := cmp.Or(c.reportVerdict(verdict.(finding.List)), err); err != nil {
		return nil, err
	}
	record, unreadable := past.ReadRecord(cmp.Or(state[RecordKey].Text(), state[FormatOneKey].Text()))
	if unreadable != nil {
		return nil, unreadable
	}
	if record != nil && !c.Preview && state["id"].Unknown {
		return nil, Incomplete(c.Name + "-" + key)
	}
	return record, nil
}

// reportVerdict logs the warnings of a memo's check, and returns its refusals.
func (c *Component) reportVerdict(found finding.List) error {
	for _, warning := range found.Warnings() {
		if err := c.Warn(warning.String()); err != nil {
			return err
		}
	}
	if refusals := found.Refusals(); refusals != nil {
		return refusals
	}
	return nil
}
