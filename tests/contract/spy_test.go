package contract

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	pprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

const (
	spyName     = "spy"
	logVariable = "EKSEFS_SPY_LOG"

	// thingType is a custom resource. A change of "value" updates it, and one of "fixed" replaces it. With "fail", its create and
	// update fail. Check adds a random value under the key that "stamp" names.
	thingType = "spy:index:Thing"
	// groupType is a component, locked as the package's are. It passes its inputs to one Thing, NAME-child, and then registers
	// "value" as its output "__receipt". With "refuse" it fails before that. With "unprotect" it first registers a stack
	// transform, which unprotects custom resources.
	groupType = "spy:index:Group"
	thingID   = "the-id"
)

// call is a line of the spy's log.
type call struct {
	Method, Name string
	Process      int
	Engine       string
	// Seed and Old are what Check got.
	Seed []byte
	Old  map[string]any
	// The rest is what Construct saw: the component's former receipt, and its option.
	Receipt       string
	IgnoreChanges []string
	// ChildDeployed is false if the child's ID is unknown, or if it has no other output.
	ChildDeployed bool
	// ChildName is the one in the URN that the engine answered with.
	ChildName string
	// FollowerHasState says whether getResource knew a second child, which depends on the first.
	FollowerHasState bool
}

// spy is a plugin that logs what the engine does to it.
type spy struct {
	rpc.UnimplementedResourceProviderServer
	host *pprovider.HostClient
}

func newSpy(host *pprovider.HostClient) (rpc.ResourceProviderServer, error) {
	return spy{host: host}, nil
}

func (s spy) log(got call) error {
	got.Process, got.Engine = os.Getpid(), s.host.EngineConn().Target()
	file, err := os.OpenFile(os.Getenv(logVariable), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(got), file.Close())
}

func nameIn(urn string) string { return resource.URN(urn).Name() }

func (spy) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{Version: "1.0.0"}, nil
}

func (spy) Configure(context.Context, *rpc.ConfigureRequest) (*rpc.ConfigureResponse, error) {
	return &rpc.ConfigureResponse{SupportsPreview: true, AcceptSecrets: true, AcceptResources: true}, nil
}

func (s spy) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.log(call{Method: "Cancel"})
}

func (s spy) Check(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	checked := req.GetNews()
	if key := checked.GetFields()["stamp"].GetStringValue(); key != "" {
		checked.Fields[key] = structpb.NewStringValue("stamp-" + rand.Text())
	}
	got := call{Method: "Check", Name: nameIn(req.GetUrn()), Seed: req.GetRandomSeed(), Old: req.GetOlds().AsMap()}
	return &rpc.CheckResponse{Inputs: checked}, s.log(got)
}

func (spy) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	was, is := req.GetOldInputs().AsMap(), req.GetNews().AsMap()
	switch {
	case was["fixed"] != is["fixed"]:
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Replaces: []string{"fixed"}}, nil
	case was["value"] != is["value"]:
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME}, nil
	}
	return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE}, nil
}

func (s spy) write(method, urn string, given *structpb.Struct) error {
	if given.GetFields()["fail"].GetBoolValue() {
		return errors.New("the thing has failed")
	}
	return s.log(call{Method: method, Name: nameIn(urn)})
}

func (s spy) Create(_ context.Context, req *rpc.CreateRequest) (*rpc.CreateResponse, error) {
	if req.GetPreview() {
		return &rpc.CreateResponse{Properties: req.GetProperties()}, nil
	}
	return &rpc.CreateResponse{Id: thingID, Properties: req.GetProperties()}, s.write("Create", req.GetUrn(), req.GetProperties())
}

func (s spy) Update(_ context.Context, req *rpc.UpdateRequest) (*rpc.UpdateResponse, error) {
	if req.GetPreview() {
		return &rpc.UpdateResponse{Properties: req.GetNews()}, nil
	}
	return &rpc.UpdateResponse{Properties: req.GetNews()}, s.write("Update", req.GetUrn(), req.GetNews())
}

func (s spy) Read(_ context.Context, req *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	return &rpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
}

func (s spy) Delete(_ context.Context, req *rpc.DeleteRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, s.log(call{Method: "Delete", Name: nameIn(req.GetUrn())})
}

func (s spy) Construct(ctx context.Context, req *rpc.ConstructRequest) (*rpc.ConstructResponse, error) {
	return pprovider.Construct(ctx, req, s.host.EngineConn(), func(
		ctx *pulumi.Context, _, name string, _ pprovider.ConstructInputs, options pulumi.ResourceOption,
	) (*pprovider.ConstructResult, error) {
		if req.GetInputs().AsMap()["unprotect"] != nil {
			if err := ctx.RegisterResourceTransform(protecting(false)); err != nil {
				return nil, err
			}
		}
		var self pulumi.ResourceState
		locks := pulumi.Composite(pulumi.Import(pulumi.ID("lock")), pulumi.IgnoreChanges([]string{"*"}))
		err := ctx.RegisterComponentResource(groupType, name, &self, options, locks)
		if err != nil {
			return nil, err
		}
		got, given := call{Method: "Construct", Name: name, IgnoreChanges: req.GetIgnoreChanges()}, req.GetInputs().AsMap()
		if got.Receipt, err = receiptOf(ctx, name, &self); err != nil {
			return nil, err
		}
		if err := errors.Join(addChild(ctx, &self, given, &got), s.log(got)); err != nil {
			return nil, err
		}
		if given["refuse"] != nil {
			return nil, errors.New("the group refuses")
		}
		outputs := pulumi.ToMap(inputs{"__receipt": given["value"]})
		return &pprovider.ConstructResult{URN: self.URN()}, ctx.RegisterResourceOutputs(&self, outputs)
	})
}

// protecting returns a transform that sets the option on every custom resource.
func protecting(protect bool) pulumi.ResourceTransform {
	return func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		if !args.Custom {
			return nil
		}
		args.Opts.Protect = protect
		return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
	}
}

func outputsOf(ctx *pulumi.Context, state *pulumi.ResourceState) (resource.PropertyMap, error) {
	result, err := internals.UnsafeAwaitOutput(ctx.Context(), pulumi.InternalGetRawOutputs(state))
	outputs, _ := result.Value.(resource.PropertyMap)
	return outputs, err
}

// receiptOf asks the engine's getResource.
func receiptOf(ctx *pulumi.Context, name string, self pulumi.Resource) (string, error) {
	urn, err := internals.UnsafeAwaitOutput(ctx.Context(), self.URN())
	if err != nil {
		return "", err
	}
	var state pulumi.ResourceState
	if err := ctx.RegisterResource(groupType, name, nil, &state, pulumi.URN_(string(urn.Value.(pulumi.URN)))); err != nil {
		return "", err
	}
	outputs, err := outputsOf(ctx, &state)
	receipt, _ := outputs["__receipt"].V.(string)
	return receipt, err
}

func addChild(ctx *pulumi.Context, parent pulumi.Resource, given inputs, got *call) error {
	var child pulumi.CustomResourceState
	name, options := got.Name+"-child", pulumi.ResourceOption(pulumi.Parent(parent))
	if given["renameChild"] != nil {
		name, options = got.Name+"-renamed", pulumi.Composite(options, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(name)}}))
	}
	if err := ctx.RegisterResource(thingType, name, pulumi.ToMap(given), &child, options); err != nil {
		return err
	}
	outputs, err := outputsOf(ctx, &child.ResourceState)
	if urn, isKnown := outputs["urn"].V.(string); isKnown {
		got.ChildName = resource.URN(urn).Name()
	}
	got.ChildDeployed = !outputs["id"].IsComputed() && resource.FromResourcePropertyMap(outputs).Delete("id", "urn").Len() > 0
	if err != nil || given["follower"] == nil {
		return err
	}
	var follower pulumi.CustomResourceState
	options = pulumi.Composite(pulumi.Parent(parent), pulumi.DependsOn([]pulumi.Resource{&child}))
	if err := ctx.RegisterResource(thingType, got.Name+"-follower", nil, &follower, options); err != nil {
		return err
	}
	_, err = receiptOf(ctx, got.Name+"-follower", &follower)
	got.FollowerHasState = err == nil
	return err
}
