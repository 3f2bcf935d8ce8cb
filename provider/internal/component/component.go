// Package component builds the package's components. Each goes one way: inputs, a specification, facts, the memo's
// record, and only then resources, which are planned from that record alone.
package component

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/memo"
	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/custom"
	"github.com/eksefs/pulumi-eksefs/provider/internal/lookup"
	"github.com/eksefs/pulumi-eksefs/provider/internal/props"
)

// TypeOf returns a member's type token.
func TypeOf(member input.Member) string { return "eksefs:index:" + member.Name }

var builders = []struct {
	member input.Member
	build  func(*component) (pulumi.Map, error)
}{
	{spec.DriverMember, buildDriver},
	{spec.VolumeMember, buildVolume},
	{spec.FileSystemMember, buildFileSystem},
	{spec.StorageClassMember, buildStorageClass},
}

// Members lists the components.
func Members() (members []input.Member) {
	for _, builder := range builders {
		members = append(members, builder.member)
	}
	return members
}

// Request asks for one component.
type Request struct {
	Type, Name string
	Inputs     property.Map
	Options    pulumi.ResourceOption
	// Dependencies are the resources that the component's options and inputs depend on.
	Dependencies []pulumi.Resource
	// Waits ends when the user cancels the update.
	Waits context.Context
	Cache *lookup.Cache
}

// component is one component while it is being built.
type component struct {
	Request
	ctx    *pulumi.Context
	member input.Member
	self   pulumi.Resource
	aws    lookup.AWS
	// given holds the program's inputs until the memo answers, and the record's from then on.
	given input.Given
	// undecoded holds the findings about the inputs' form, which are reported with those about their meaning.
	undecoded finding.List
	memo      pulumi.Resource
	record    memo.Record
	// isNew is set when this deployment created the memo, so that no earlier one can have left anything behind.
	isNew bool
}

// errUntargeted ends the building of a new component that --target leaves out.
var errUntargeted = errors.New("the component is not targeted")

// Construct registers a component and its children.
func Construct(ctx *pulumi.Context, req Request) (*provider.ConstructResult, error) {
	for _, builder := range builders {
		if TypeOf(builder.member) != req.Type {
			continue
		}
		c := &component{Request: req, ctx: ctx, member: builder.member}
		var self pulumi.ResourceState
		if err := ctx.RegisterComponentResource(req.Type, req.Name, &self, req.Options); err != nil {
			return nil, err
		}
		c.self = &self
		c.aws = lookup.New(ctx, c.self, c.inheritedURN("aws"), req.Cache)
		c.given, c.undecoded = props.Decode(c.member, req.Inputs)
		secrets := c.given

		outputs, err := builder.build(c)
		if err != nil && !errors.Is(err, errUntargeted) {
			return nil, errors.New(secrets.Redact(err.Error()))
		}
		return &provider.ConstructResult{URN: self.URN(), State: outputs}, ctx.RegisterResourceOutputs(c.self, outputs)
	}
	return nil, fmt.Errorf("this version of the plugin has no component %s", req.Type)
}

// report logs the warnings, and returns the refusals as one error.
func (c *component) report(lists ...finding.List) error {
	var found finding.List
	found.Add(lists...)
	found = c.unskipped(found)
	for _, warning := range found.Warnings() {
		if err := c.ctx.Log.Warn(c.given.Redact(warning.String()), &pulumi.LogArgs{Resource: c.self}); err != nil {
			return err
		}
	}
	if refusals := found.Refusals(); refusals != nil {
		return refusals
	}
	return nil
}

func (c *component) unskipped(found finding.List) finding.List {
	return found.Without(spec.SkipChecks(c.given))
}

func (c *component) skips(id finding.ID) bool { return c.unskipped(finding.List{{ID: id}}) == nil }

// tell logs a message that is not a problem. An ephemeral one is shown only while it is the latest.
func (c *component) tell(message string, ephemeral bool) {
	_ = c.ctx.Log.Info(c.given.Redact(message), &pulumi.LogArgs{Resource: c.self, Ephemeral: ephemeral})
}

// judgesLiveFacts reports whether AWS is now as the component will find it. At preview it is only if nothing in
// the same update is ordered before the component.
func (c *component) judgesLiveFacts() bool { return !c.ctx.DryRun() || len(c.Dependencies) == 0 }

// mayHaveLeftovers reports whether to look for children that an interrupted update made and Pulumi never recorded.
// Importing a child that it did record changes nothing.
func (c *component) mayHaveLeftovers() bool { return !c.ctx.DryRun() && !c.isNew }

// remember passes the observation through the memo, and continues from its record.
func (c *component) remember(now memo.Observation) error {
	now.Subject, now.Given = c.member.Name, c.given
	now.Proposed = plan.Owner{ID: strings.ToLower(rand.Text()[:16]), BaseName: plan.BaseName(c.Name)}
	var err error
	if now.Facts.Route, err = c.route(now.Facts); err != nil {
		return err
	}
	if c.memo, c.record, err = c.registerMemo("memo", now, c.Dependencies...); err != nil {
		return err
	}
	c.isNew = c.record.Owner.ID == now.Proposed.ID
	var stale finding.List
	if !c.record.Reflects(c.given) {
		stale.Warn(finding.MemoNotTargeted, c.Name, "the update leaves out this component's memo, so its edits are not applied",
			"Target the component itself, with --target-dependents.")
	}
	c.given = c.record.Given
	return c.report(stale)
}

func (c *component) registerMemo(suffix string, now memo.Observation, after ...pulumi.Resource) (pulumi.Resource, memo.Record, error) {
	var record memo.Record
	var registered struct {
		pulumi.CustomResourceState
		Record pulumi.StringPtrOutput `pulumi:"record"`
	}
	observation, err := json.Marshal(now)
	if err != nil {
		return nil, record, err
	}
	err = c.ctx.RegisterResource(custom.MemoType, c.childName(suffix), pulumi.Map{custom.ObservationKey: pulumi.ToSecret(string(observation))},
		&registered, pulumi.Parent(c.self), pulumi.DependsOn(after), pulumi.DeleteBeforeReplace(true))
	if err != nil {
		return nil, record, err
	}
	stored, _, err := await[*string](c, registered.Record)
	if err != nil {
		return nil, record, err
	}
	if stored == nil {
		return nil, record, errUntargeted
	}
	return &registered, record, json.Unmarshal([]byte(*stored), &record)
}
