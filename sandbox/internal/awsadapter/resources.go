package awsadapter

import (
	"context"
	"fmt"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// route rewrites a request's URN and type for the bridge.
func (p *provider) route(urn, typ *string) (pulumirpc.ResourceProviderClient, shapes, error) {
	before, token, after := splitURN(*urn)
	resource, err := findMember(token)
	if err != nil {
		return nil, nil, err
	}
	*urn, *typ = before+resource.bridgeToken+after, resource.bridgeToken
	bridge, err := p.bridge()
	return bridge, shapesOf(token, p.config.Major), err
}

func (p *provider) Check(ctx context.Context, request *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	applyDefaults(request)
	bridge, shapes, err := p.route(&request.Urn, &request.Type)
	if err != nil {
		return nil, err
	}
	shapes.toBridge(request.Olds, request.News)
	response, err := bridge.Check(ctx, request)
	shapes.toPublic(response.GetInputs())
	for _, failure := range response.GetFailures() {
		failure.Property = shapes.publicPath(failure.Property)
	}
	return response, err
}

// applyDefaults adds the defaults that pulumi-aws has and Terraform lacks.
func applyDefaults(request *pulumirpc.CheckRequest) {
	_, token, name := splitURN(request.Urn)
	var property, value string
	switch token {
	case "aws:ec2/securityGroup:SecurityGroup":
		property, value = "description", "Managed by Pulumi"
	case "aws:eks/fargateProfile:FargateProfile":
		property, value = "fargateProfileName", fmt.Sprintf("%s-%.4x", strings.TrimPrefix(name, "::"), request.RandomSeed)
		if old, ok := request.Olds.GetFields()[property]; ok {
			value = old.GetStringValue()
		}
	default:
		return
	}
	if request.News.GetFields() == nil {
		request.News = &structpb.Struct{Fields: map[string]*structpb.Value{}}
	}
	if _, given := request.News.Fields[property]; !given {
		request.News.Fields[property] = structpb.NewStringValue(value)
	}
}

func (p *provider) Diff(ctx context.Context, request *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	bridge, shapes, err := p.route(&request.Urn, &request.Type)
	if err != nil {
		return nil, err
	}
	shapes.toBridge(request.Olds, request.OldInputs, request.News)
	rewritePaths(shapes.bridgePath, request.IgnoreChanges)
	response, err := bridge.Diff(ctx, request)
	if err != nil {
		return nil, err
	}
	rewritePaths(shapes.publicPath, response.Diffs, response.Replaces, response.Stables)
	detailed := make(map[string]*pulumirpc.PropertyDiff, len(response.DetailedDiff))
	for path, diff := range response.DetailedDiff {
		detailed[shapes.publicPath(path)] = diff
	}
	response.DetailedDiff = detailed
	return response, nil
}

func (p *provider) Create(ctx context.Context, request *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	bridge, shapes, err := p.route(&request.Urn, &request.Type)
	if err != nil {
		return nil, err
	}
	shapes.toBridge(request.Properties)
	response, err := bridge.Create(ctx, request)
	shapes.toPublic(response.GetProperties())
	return response, err
}

func (p *provider) Read(ctx context.Context, request *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	bridge, shapes, err := p.route(&request.Urn, &request.Type)
	if err != nil {
		return nil, err
	}
	shapes.toBridge(request.Properties, request.Inputs)
	response, err := bridge.Read(ctx, request)
	shapes.toPublic(response.GetProperties(), response.GetInputs())
	// Terraform declares tags_all as optional, but no program sets it.
	delete(response.GetInputs().GetFields(), "tagsAll")
	return response, err
}

func (p *provider) Update(ctx context.Context, request *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	bridge, shapes, err := p.route(&request.Urn, &request.Type)
	if err != nil {
		return nil, err
	}
	shapes.toBridge(request.Olds, request.OldInputs, request.News)
	rewritePaths(shapes.bridgePath, request.IgnoreChanges)
	response, err := bridge.Update(ctx, request)
	shapes.toPublic(response.GetProperties())
	return response, err
}

func (p *provider) Delete(ctx context.Context, request *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	bridge, shapes, err := p.route(&request.Urn, &request.Type)
	if err != nil {
		return nil, err
	}
	shapes.toBridge(request.Properties, request.OldInputs)
	return bridge.Delete(ctx, request)
}
