package awsadapter

import (
	"context"
	"encoding/json"
	"slices"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// object is a node of a package schema.
type object = map[string]any

func (p *provider) GetSchema(ctx context.Context, _ *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	schema, err := p.config.cached("pulumi.json", func() ([]byte, error) {
		bridge, err := p.bridge()
		if err != nil {
			return nil, err
		}
		response, err := bridge.GetSchema(ctx, &pulumirpc.GetSchemaRequest{})
		if err != nil {
			return nil, err
		}
		return publicSchema([]byte(response.Schema), p.config.Major)
	})
	return &pulumirpc.GetSchemaResponse{Schema: string(schema)}, err
}

// publicSchema turns the bridge's schema into that of a plain plugin with pulumi-aws's tokens and shapes.
func publicSchema(bridgeSchema []byte, major string) ([]byte, error) {
	var schema object
	if err := json.Unmarshal(bridgeSchema, &schema); err != nil {
		return nil, err
	}
	for _, section := range []string{"resources", "functions"} {
		renamed := object{}
		for token, spec := range child(schema, section) {
			if m, ok := membersByBridgeToken[token]; ok {
				shapesOf(m.token, major).reshapeSpec(spec.(object))
				renamed[m.token] = spec
			}
		}
		schema[section] = renamed
	}
	if profile := child(child(schema, "resources"), "aws:eks/fargateProfile:FargateProfile"); profile != nil {
		profile["requiredInputs"] = slices.DeleteFunc(profile["requiredInputs"].([]any), func(name any) bool {
			return name == "fargateProfileName"
		})
	}
	shapesOf(providerToken, major).reshapeSpec(child(schema, "provider"))
	shapesOf(providerToken, major).reshapeProperties(child(schema, "config"), "variables", "defaults")
	delete(child(schema, "provider"), "methods")
	delete(schema, "parameterization")
	delete(schema, "version")
	return json.Marshal(schema)
}

func (all shapes) reshapeSpec(spec object) {
	all.reshapeProperties(spec, "properties", "required")
	all.reshapeProperties(spec, "inputProperties", "requiredInputs")
	all.reshapeProperties(child(spec, "stateInputs"), "properties", "required")
	all.reshapeProperties(child(spec, "outputs"), "properties", "required")
}

func (all shapes) reshapeProperties(owner object, propertiesKey, requiredKey string) {
	properties := child(owner, propertiesKey)
	required, _ := owner[requiredKey].([]any)
	for _, s := range all {
		property := child(properties, s.bridge)
		if property == nil {
			continue
		}
		if !s.copied {
			delete(properties, s.bridge)
		}
		if s.single {
			property = child(property, "items")
		}
		properties[s.public] = property
		if i := slices.Index(required, any(s.bridge)); i >= 0 {
			required[i] = s.public
		}
	}
}

func child(parent object, key string) object {
	found, _ := parent[key].(object)
	return found
}
