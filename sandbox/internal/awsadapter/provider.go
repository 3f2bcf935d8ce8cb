package awsadapter

import (
	"context"
	"os"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// provider is the plugin that the engine talks to. This file has the calls about the provider itself.
type provider struct {
	pulumirpc.UnimplementedResourceProviderServer
	config Config
	bridge func() (pulumirpc.ResourceProviderClient, error)
}

// version is above every release, as the engine warns about a plugin that is older than a program's SDK.
const version = "999.0.0"

func (p *provider) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: version}, nil
}

func (p *provider) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// CheckConfig leaves validation to Configure. The Terraform provider's own check audits every one of its resources'
// schemas, which costs more than the rest of the start.
func (p *provider) CheckConfig(_ context.Context, request *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	inputs := &structpb.Struct{Fields: map[string]*structpb.Value{"region": structpb.NewStringValue(os.Getenv("AWS_REGION"))}}
	proto.Merge(inputs, request.News)
	return &pulumirpc.CheckResponse{Inputs: inputs}, nil
}

// DiffConfig replaces the provider, and so its resources, only when the region changes.
func (p *provider) DiffConfig(_ context.Context, request *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	before := request.Olds.GetFields()["region"].GetStringValue()
	after := request.News.GetFields()["region"].GetStringValue()
	if before == after || before == "" || after == unknownString {
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_UNKNOWN}, nil
	}
	region := []string{"region"}
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_SOME, Diffs: region, Replaces: region}, nil
}

func (p *provider) Configure(ctx context.Context, request *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	bridge, err := p.bridge()
	if err != nil {
		return nil, err
	}
	// Any SDK may configure either major version, so every shape applies.
	shapesByToken[providerToken].toBridge(request.Args)
	request.Variables = nil //nolint:staticcheck // The bridge must not read this older copy of Args.
	response, err := bridge.Configure(ctx, request)
	if err != nil {
		return nil, err
	}
	// As with pulumi-aws, the engine then sends plain values, and itself marks the outputs of secret inputs.
	response.AcceptSecrets = false
	return response, nil
}

func (p *provider) Invoke(ctx context.Context, request *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	function, err := findMember(request.Tok)
	if err != nil {
		return nil, err
	}
	bridge, err := p.bridge()
	if err != nil {
		return nil, err
	}
	request.Tok = function.bridgeToken
	response, err := bridge.Invoke(ctx, request)
	shapesOf(function.token, p.config.Major).toPublic(response.GetReturn())
	return response, err
}
