// Package component builds the package's components. Each member's page calls the same steps in order: parse the
// inputs, survey, check, pass the result through the memo, and then plan and apply one stage after another.
package component

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"

	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/input"
	"github.com/eksefs/pulumi-eksefs/internal/spec"
	"github.com/eksefs/pulumi-eksefs/provider/internal/apply"
	"github.com/eksefs/pulumi-eksefs/provider/internal/custom"
	"github.com/eksefs/pulumi-eksefs/provider/internal/lookup"
	"github.com/eksefs/pulumi-eksefs/provider/internal/props"
)

// TypeOf returns a member's type token.
func TypeOf(member input.Member) string { return "eksefs:index:" + member.Name }

var builders = []struct {
	member input.Member
	build  func(*deployment) error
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

// Shared is what the components of one deployment have in common.
type Shared struct {
	Lookups lookup.Cache
	// samples holds a *sample for each sampleKey.
	samples sync.Map
	// denials holds the missing permissions that have been reported.
	denials sync.Map
	// fileSystems holds a *sharedFileSystem by its ID and by its components' URNs, and driverRoles a driverRole by its driver's URN.
	fileSystems, driverRoles sync.Map
}

// Request asks for one component.
type Request struct {
	Type, Name string
	Inputs     property.Map
	Options    pulumi.ResourceOption
	// Dependencies are the resources that the component's options and inputs depend on.
	Dependencies []pulumi.Resource
	// FileSystemSources are the URNs of those that fileSystemId comes from.
	FileSystemSources []string
	Operation         *custom.Operation
	Shared            *Shared
}

// errUntargeted ends the building of a new component that --target leaves out.
var errUntargeted = errors.New("the component is not targeted")

// Construct registers a component and its children.
func Construct(ctx *pulumi.Context, req Request) (*provider.ConstructResult, error) {
	for _, builder := range builders {
		if TypeOf(builder.member) != req.Type {
			continue
		}
		d := &deployment{Request: req, ctx: ctx, member: builder.member, self: &pulumi.ResourceState{}, outputs: map[string]any{}}
		if err := apply.Untraced(func() error {
			return ctx.RegisterComponentResource(req.Type, req.Name, d.self, req.Options, neverReplaced)
		}); err != nil {
			return nil, err
		}
		d.given, d.undecoded = props.Decode(d.member, req.Inputs)
		d.programs = d.given
		err := d.readReceipt()
		d.applier = apply.New(ctx, d.self, req.Name, d.receipt.Name, d.isDeployed)
		if err == nil {
			err = builder.build(d)
		}
		switch {
		case err == nil:
			err = d.finish()
		case errors.Is(err, errUntargeted):
			d.leaveUntargeted()
			err = nil
		}
		if err != nil {
			return nil, errors.New(d.given.Redact(d.programs.Redact(err.Error())))
		}
		return &provider.ConstructResult{URN: d.self.URN(), State: d.applier.Inputs(d.outputs)}, nil
	}
	return nil, fmt.Errorf("this version of the plugin has no component %s", req.Type)
}

// prepare is how each member starts: it parses the inputs, and has the facts read, checked and remembered.
func prepare[Spec interface{ Shared() spec.Common }](d *deployment, parse func(input.Given) (Spec, finding.List), step func(Spec) surveyStep) (Spec, error) {
	wanted, found := parse(d.given)
	if err := d.report(d.undecoded, found); err != nil {
		return wanted, err
	}
	err := d.observe(wanted.Shared(), step(wanted))
	// The record may have answered an unknown input, or --target may have left the memo as it was.
	if err == nil && (!d.past.Record.Reflects(d.programs) || !slices.Equal(d.programs.Unknown, d.given.Unknown)) {
		wanted, _ = parse(d.given) //nolint:errcheck // The memo keeps no inputs that are refused.
	}
	d.common = wanted.Shared()
	return wanted, err
}

// inOrder runs the steps until one fails.
func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
