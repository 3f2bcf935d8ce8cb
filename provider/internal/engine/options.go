package engine

import (
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/eksefs/pulumi-eksefs/internal/plan"
	"github.com/eksefs/pulumi-eksefs/provider/internal/props"
)

// neverReplaced is the import ID of each component. A replacement would erase its receipt while the children stayed. The
// engine imports no component, but it does refuse to replace one that has an ID to import.
const neverReplaced = "never-replaced"

// keepOutputs is for a component or group. If a transform changed its inputs, the step would be an update, which drops
// its outputs, and with them the receipt. It also passes on no option but protect: the children get theirs one by one.
func keepOutputs(options *rpc.TransformResourceOptions) {
	options.IgnoreChanges, options.ReplaceOnChanges, options.ReplacementTrigger, options.ReplaceWith = []string{"*"}, nil, nil, nil
	options.RetainOnDelete, options.DeletedWith = nil, ""
}

func overrideComponent(request *rpc.TransformRequest) error {
	keepOutputs(request.Options)
	request.Options.Import = neverReplaced
	return nil
}

// overrideChild gives a child its planned options. Those that a transform has added stay, unless they would make an edit
// leak or get stuck.
func (c *Component) overrideChild(child plan.Child) override {
	importID, takeBackID, deployed := c.importID(child), c.takeBackID(child), c.Receipt.Children[child.Key]
	// A destroy that runs the program saves the program's options, and keeps the guards' inputs. The two must still agree.
	child.Retain = child.Retain || !c.IsTargeted() && slices.Contains(c.Receipt.Retained, child.Key)
	return func(request *rpc.TransformRequest) (err error) {
		options := request.Options
		if child.Group {
			keepOutputs(options)
			return nil
		}
		c.transformed.Store(child.Key, request)
		fixed, err := fixedDigest(child, request)
		if err != nil {
			return err
		}
		imported := child.Import
		if takeBackID != "" && fixed == deployed.Fixed && !asksForReplacements(options) {
			imported = takeBackID
		}
		c.overrideDeletion(child, options)
		options.IgnoreChanges = union(options.IgnoreChanges, child.IgnoreChanges)
		options.ReplaceOnChanges = union(options.ReplaceOnChanges, child.ReplaceOnChanges)
		options.AdditionalSecretOutputs = union(options.AdditionalSecretOutputs, child.SecretOutputs)
		if child.DeleteBeforeReplace {
			options.DeleteBeforeReplace = new(true)
		}
		if child.ReplaceWithParent {
			options.ReplaceWith = union(options.ReplaceWith, []string{request.GetParent()})
		}
		// Python's SDK fails on a trigger that a transform hands back, so the program's transforms must not see it.
		if child.ReplacementTrigger != nil {
			if options.ReplacementTrigger, err = structpb.NewValue(child.ReplacementTrigger); err != nil {
				return err
			}
		}
		// The engine adopts what it has not recorded, and refuses to replace what it has.
		if imported != "" {
			options.Import, err = importID(imported, request)
		}
		return err
	}
}

// overrideDeletion sets protect, retainOnDelete and deletedWith. An option that the component has too was inherited, or
// comes from a transform of everything. One that only the child has was meant for it.
func (c *Component) overrideDeletion(child plan.Child, options *rpc.TransformResourceOptions) {
	if child.Unprotected {
		options.Protect = new(false)
	}
	if child.Retain || child.Unprotected || c.Retained {
		options.RetainOnDelete = new(child.Retain)
	}
	if deletedWith := c.request.GetDeletedWith(); deletedWith != "" {
		if options.DeletedWith = ""; child.GoesWithCluster() {
			options.DeletedWith = deletedWith
		}
	}
}

func union(first, second []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(first, second))))
}

// importID returns a function that gives "" if the update has skipped something that the child needs. The engine imports
// even what --target leaves out, and would write a state that refers to a missing dependency, provider or parent. A
// skipped child of the same group shows that the group may have been skipped too.
func (c *Component) importID(child plan.Child) func(string, *rpc.TransformRequest) (string, error) {
	var needed []pulumi.Resource
	for _, other := range c.children {
		isSibling := child.Parent != "" && other.Parent == child.Parent
		if other.Key == child.Provider || slices.Contains(child.After, other.Key) && (isSibling || !other.Optional) {
			needed = append(needed, c.resources[other.Key])
		}
	}
	isOrphan, orphanErr := c.mayLackParent(child)
	return func(imported string, request *rpc.TransformRequest) (string, error) {
		if isOrphan || orphanErr != nil {
			return "", orphanErr
		}
		if c.Preview {
			return imported, nil
		}
		for _, other := range needed {
			if id, err := c.outputOf(other, "id"); id.Unknown || err != nil {
				return "", err
			}
		}
		// In an update, only an input that comes from a skipped child is unknown.
		if inputs, err := plainInputs(request.GetProperties()); property.New(inputs).HasComputed() || err != nil {
			return "", err
		}
		return imported, nil
	}
}

// mayLackParent reports whether the operation passes through a component whose nested file system the state has lost. That
// group has had outputs since the update that deployed it.
func (c *Component) mayLackParent(child plan.Child) (bool, error) {
	if child.Import == "" || child.Parent != plan.NestedKey || c.IsTargeted() || !c.Receipt.Outputs.ManagedFileSystem() {
		return false, nil
	}
	outputs, err := c.stateOf(c.resources[child.Parent])
	return outputs.Len() == 0, err
}

// ProtectsChildren reports whether the children get the option protect, from the component or from a transform. The memo
// must have answered.
func (c *Component) ProtectsChildren() bool {
	return c.Protected || c.asTransformed(plan.MemoKey).GetOptions().GetProtect()
}

// SendsTag reports whether a planned tag of a child reaches its provider. A transform may drop it, or have it ignored.
// The child must have been awaited.
func (c *Component) SendsTag(key, tag string) (bool, error) {
	request := c.asTransformed(key)
	for _, ignored := range request.GetOptions().GetIgnoreChanges() {
		// The engine, too, passes over a path that it cannot parse.
		if path, err := resource.ParsePropertyPath(ignored); err == nil && path.Contains(resource.PropertyPath{"tags", tag}) {
			return false, nil
		}
	}
	inputs, err := plainInputs(request.GetProperties())
	tags, _ := props.Plain(inputs.Get("tags")).(map[string]any)
	return tags[tag] != nil, err
}

// asTransformed returns the registration of a child that has been awaited.
func (c *Component) asTransformed(key string) *rpc.TransformRequest {
	stored, _ := c.transformed.Load(key)
	request, _ := stored.(*rpc.TransformRequest)
	return request
}

func plainInputs(encoded *structpb.Struct) (property.Map, error) {
	inputs, err := plugin.UnmarshalProperties(encoded, plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true, KeepResources: true})
	return resource.FromResourcePropertyMap(inputs), err
}

// IgnoredPaths returns the component's option ignoreChanges. A path ends before its first wildcard or index, as every
// list among the inputs stands for a set.
func (c *Component) IgnoredPaths() (paths [][]string, _ error) {
	for _, text := range c.request.GetIgnoreChanges() {
		parsed, err := resource.ParsePropertyPath(text)
		if err != nil {
			return nil, fmt.Errorf("ignoreChanges: %q is not a path such as storage.throughputMode: %w", text, err)
		}
		var path []string
		for _, element := range parsed {
			key, isKey := element.(string)
			if !isKey || key == "*" {
				break
			}
			path = append(path, key)
		}
		paths = append(paths, path)
	}
	return paths, nil
}
