package component

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/eksefs/pulumi-eksefs/internal/facts"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/past"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/internal/preflight"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/survey"
)

// scope is a request once the memo has answered: all that its children are planned from. It too is never changed.
type scope struct {
	request
	plan.Context
	seen observation
}

// remember passes the observation through the memo, whose check runs guard.Edit, and goes on from the memo's record.
func (r request) remember(seen observation) (scope, error) {
	now := seen.Observation
	now.Subject, now.Given, now.Proposed.BaseName = r.member.Name, r.programInputs, past.BaseName(r.engine.Name)
	now.Stack = past.StackTagValue(r.engine.Project, r.engine.Stack)
	if err := r.noteUses(seen.AWS); err != nil {
		return scope{}, err
	}
	history, err := r.engine.Remember(now)
	if err != nil {
		return scope{}, cmp.Or(seen.refusal, err)
	}
	if err := r.engine.RefuseIfTargeted(seen.refusal); err != nil {
		return scope{}, err
	}
	record := history.Record
	r.engine.Hide(record.Given)
	if !record.Reflects(r.programInputs) {
		if err := r.warnOfUntargetedMemo(); err != nil {
			return scope{}, err
		}
	}
	r.effectiveInputs = record.Given
	return scope{request: r, seen: seen, Context: plan.Context{
		Name: r.engine.Name, Project: r.engine.Project, Stack: r.engine.Stack, History: history,
		OwnProvider: !r.engine.HasProvider("kubernetes") || record.Given.Has(spec.KubeconfigPath),
	}}.withGuarding()
}

func (r request) warnOfUntargetedMemo() error {
	var stale finding.List
	if r.programInputs.Unknown == nil {
		stale.Warn(finding.MemoNotTargeted, r.engine.Name, "the update leaves out this component's memo, so its edits are not applied",
			"Target the component itself, with --target-dependents.")
	}
	return r.report(stale)
}

// effectiveSpec returns the specification to deploy. It is not the program's if the record has answered an unknown
// input, or if --target has left the memo as it was.
func effectiveSpec[Spec any](s scope, programs Spec, parse func(input.Given) (Spec, finding.List)) Spec {
	if s.Record.Reflects(s.programInputs) && slices.Equal(s.programInputs.Unknown, s.effectiveInputs.Unknown) {
		return programs
	}
	effective, _ := parse(s.effectiveInputs) //nolint:errcheck // The memo keeps no inputs that are refused.
	return effective
}

func (s scope) aws() survey.AWS { return s.surveyor(s.seen.lookups, s.History) }

// awaitChildren waits for the children that have been registered, and refuses to build on one that is not as planned.
func (s scope) awaitChildren() error {
	_, err := s.engine.Await()
	return err
}

// finish waits for every child, and writes the receipt.
func (s scope) finish(common spec.Common) error {
	if s.engine.ProtectsChildren() {
		if err := s.engine.Register(plan.UnprotectFormerSteps(s.Context)); err != nil {
			return err
		}
	}
	results, err := s.engine.Await()
	if err != nil {
		return err
	}
	lineage, err := s.noteHoldings(results)
	if err := cmp.Or(s.engine.HeldRefusal(), err); err != nil {
		return err
	}
	if !s.engine.IsTargeted() {
		return s.passThrough()
	}
	receipt := s.ReceiptFor(results).WithLineage(lineage)
	receipt.Leaving = s.leaving()
	if err := s.checkCreated(common, results, receipt); err != nil {
		return err
	}
	if err := s.checkSettings(common, results); err != nil {
		return err
	}
	if err := s.report(s.checkThroughput(results)); err != nil {
		return err
	}
	if err := s.eraseRetentionMarks(results); err != nil {
		return err
	}
	nested := func() past.Receipt { return s.Record.NestedFileSystemReceipt(receipt) }
	return s.engine.Finish(receipt, nested, spec.Ignorable(s.Record.Given))
}

// passThrough ends an operation that leaves the component out, and so writes no receipt. It hands out nothing that a later
// edit would not know to be in use.
func (s scope) passThrough() error {
	if s.NeedsReceiptToShowUse() {
		return s.engine.Register(plan.Untargeted(s.member))
	}
	return nil
}

// listingPatience covers the time that AWS takes to list what it has just made.
const listingPatience = 10 * time.Second

// checkCreated looks again for the children that were missing. Pulumi has not recreated those that its state still has.
func (s scope) checkCreated(common spec.Common, results []plan.Result, receipt past.Receipt) error {
	missing := slices.DeleteFunc(slices.Clone(results), func(child plan.Result) bool { return !child.Gone })
	if len(missing) == 0 || s.Preview {
		return nil
	}
	fileSystem, fileSystemErr := s.engine.Output("fileSystemId")
	group, groupErr := s.engine.Output("securityGroupId")
	if err := cmp.Or(fileSystemErr, groupErr); err != nil {
		return err
	}
	isAccessPoint := func(child plan.Result) bool { return child.Type == plan.AccessPointType }
	return s.eventually(min(listingPatience, common.ReadyTimeout), func(context.Context) finding.List {
		aws := s.surveyor(s.seen.lookups.Fresh(), past.History{Record: s.Record, Receipt: receipt})
		existing := map[string]facts.Fact[[]string]{}
		if slices.ContainsFunc(missing, isAccessPoint) {
			existing[plan.AccessPointType] = facts.Of(aws.Storage.AccessPointIDs(fileSystem.Text()))
		}
		if slices.ContainsFunc(missing, func(child plan.Result) bool { return !isAccessPoint(child) }) {
			groups, rules, targets := aws.ReadNetworkByID(fileSystem.Text(), group.Text())
			existing[plan.GroupType], existing[plan.RuleType], existing[plan.MountTargetType] = groups, rules, targets
		}
		return preflight.Created(s.Name, missing, existing)
	})
}
