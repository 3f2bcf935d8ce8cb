package component

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/memo"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/internal/preflight"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/apply"
	"github.com/eksefs/pulumi-eksefs/provider/internal/lookup"
	"github.com/eksefs/pulumi-eksefs/provider/internal/survey"
)

// deployment is one component while it is being built.
type deployment struct {
	Request
	ctx     *pulumi.Context
	member  input.Member
	self    *pulumi.ResourceState
	applier *apply.Applier
	lookups lookup.AWS
	aws     survey.AWS
	// given holds the program's inputs until the memo answers, and the record's from then on. programs stays as it is.
	given, programs input.Given
	undecoded       finding.List
	common          spec.Common
	// receipt is that of the last finished update, and storedReceipt its text.
	receipt       memo.Receipt
	storedReceipt string
	// observed is what was read now, and past what the memo has made of it.
	observed memo.Observation
	past     plan.Context
	// cluster is set by connect.
	cluster survey.Kubernetes
	// adoptsClaim is set by checkAdoption.
	adoptsClaim bool
	// fileSystem is set by sharedFileSystem.
	fileSystem *sharedFileSystem
	outputs    map[string]any
}

func (d *deployment) unskipped(lists ...finding.List) finding.List {
	return slices.DeleteFunc(slices.Concat(lists...).Without(spec.SkipChecks(d.given)), func(f finding.Finding) bool {
		return (f.ID == finding.Drifted || f.ID == finding.UpdateIncomplete) && !d.isDeployed()
	})
}

// isDeployed is false if the operation only passes through the component. Its children are then left as they are,
// whole or not, and so is its receipt.
func (d *deployment) isDeployed() bool {
	return slices.ContainsFunc([]string{plan.MemoKey, plan.ReadyKey, plan.BindingKey}, func(key string) bool { return d.Operation.Deploys(d.Name + "-" + key) })
}

// report logs the warnings, and returns the refusals as one error. A missing permission is no warning: it is said
// once in a deployment, as some callers are meant to lack it.
func (d *deployment) report(lists ...finding.List) error {
	found := d.unskipped(lists...)
	for i, warning := range found {
		log := d.ctx.Log.Warn
		if warning.ID == finding.CheckDenied {
			if _, said := d.Shared.denials.LoadOrStore(warning.Input, true); said {
				continue
			}
			log = d.ctx.Log.Info
		}
		if !warning.Warning || slices.Contains(found[:i], warning) {
			continue
		}
		if err := log(d.given.Redact(warning.String()), &pulumi.LogArgs{Resource: d.self}); err != nil {
			return err
		}
	}
	if refusals := found.Refusals(); refusals != nil {
		return slices.Compact(refusals)
	}
	return nil
}

// logInfo logs a message that is not a problem. An ephemeral one is shown only while it is the latest.
func (d *deployment) logInfo(message string, ephemeral bool) error {
	return d.ctx.Log.Info(d.given.Redact(message), &pulumi.LogArgs{Resource: d.self, Ephemeral: ephemeral})
}

// announce reports the findings and then, unless one refuses, logs the note if there is one.
func (d *deployment) announce(note string, found finding.List) error {
	if err := d.report(found); err != nil || note == "" {
		return err
	}
	return d.logInfo(note, false)
}

// reporting and applying return report and apply as steps.
func (d *deployment) reporting(found finding.List) func() error {
	return d.applying(plan.Plan{Findings: found})
}

func (d *deployment) applying(stage plan.Plan) func() error {
	return func() error { return d.apply(stage) }
}

// apply registers a stage, unless it holds a refusal. It does not wait for the children.
func (d *deployment) apply(stage plan.Plan) error {
	if err := d.report(stage.Findings); err != nil {
		return err
	}
	for _, note := range stage.Notes {
		if err := d.logInfo(note, false); err != nil {
			return err
		}
	}
	maps.Copy(d.outputs, stage.Outputs)
	return d.applier.Register(stage.Children)
}

// surveyStep reads a member's own facts into the observation, and checks them.
type surveyStep func(aws survey.AWS, now *memo.Observation) finding.List

// observe reads and checks the region, the cluster, the way into it and the member's own facts, and passes them
// through the memo. Nothing else is registered before it has returned.
func (d *deployment) observe(common spec.Common, step surveyStep) error {
	provider, err := d.inheritedURN("aws")
	if err != nil {
		return err
	}
	lookups := lookup.New(d.ctx, d.self, provider, &d.Shared.Lookups)
	if len(d.Dependencies) > 0 && !d.given.Has("fileSystemId") {
		lookups = lookups.WithFreshLists()
	}
	now, found := d.survey(lookups, common, step)
	// Shared answers may be older than this component's dependencies, so nothing is refused on them alone.
	if len(d.Dependencies) > 0 && hasDoubts(d.unskipped(found)) {
		now, found = d.survey(lookups.Fresh(), common, step)
	}
	if err := d.report(found); err != nil {
		return err
	}
	d.observed = now
	return d.remember()
}

func (d *deployment) surveyor(lookups lookup.AWS) survey.AWS {
	return survey.AWS{
		Account: lookups, Network: lookups, Instances: lookups, Storage: lookups, Given: d.given, Receipt: d.receipt,
		StackTag: plan.StackTagValue(d.ctx.Project(), d.ctx.Stack()), CanCheckLiveState: !d.ctx.DryRun() || len(d.Dependencies) == 0,
	}
}

func (d *deployment) survey(lookups lookup.AWS, common spec.Common, step surveyStep) (now memo.Observation, found finding.List) {
	d.lookups, d.aws = lookups, d.surveyor(lookups)
	d.aws.ReadRegion(&now.AWS)
	if found = d.unskipped(preflight.Region(common, now.AWS)); found != nil {
		return now, found
	}
	if now.AWS.Region.Known() {
		d.aws.ReadCluster(&now.AWS)
	}
	if found = d.unskipped(preflight.Cluster(common, now.AWS)); found.Refusals() != nil {
		return now, found
	}
	if d.member.Name != spec.FileSystemMember.Name && !spec.RenderOnly(d.given) {
		found.Add(d.findAccess(common, &now))
	}
	if now.AWS.Region.Known() {
		found.Add(step(d.aws, &now))
	}
	return now, found
}
