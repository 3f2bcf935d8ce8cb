package ship

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// breaks lists the changes that could fail a program written for the old schema.
func breaks(old, current packageSchema) []string {
	return slices.Concat(memberBreaks(old.Resources, current.Resources, false), memberBreaks(old.Types, current.Types, true))
}

func memberBreaks(old, current map[string]*member, areTypes bool) (found []string) {
	for token, before := range old {
		after := current[token]
		if after == nil {
			found = append(found, token+" was removed")
			continue
		}
		report := func(names []string, what string) {
			for _, name := range names {
				found = append(found, token+": "+name+" "+what)
			}
		}
		report(propertyBreaks(before.InputProperties, after.InputProperties), "as an input")
		report(missingFrom(before.RequiredInputs, after.RequiredInputs), "is newly required")
		report(missingFrom(enumValues(after), enumValues(before)), "was removed from the enum")
		// The package's object types are all inputs.
		if areTypes {
			report(propertyBreaks(before.Properties, after.Properties), "as an input")
			report(missingFrom(before.Required, after.Required), "is newly required")
		} else {
			report(propertyBreaks(before.Properties, after.Properties), "as an output")
			report(missingFrom(after.Required, before.Required), "is no longer always set")
		}
		if before.IsComponent != after.IsComponent {
			found = append(found, token+" changed between component and custom resource")
		}
	}
	return found
}

func propertyBreaks(old, current map[string]*property) (found []string) {
	for name, before := range old {
		if after := current[name]; after == nil {
			found = append(found, name+" was removed")
		} else if !reflect.DeepEqual(before.typeSpec, after.typeSpec) {
			found = append(found, name+" changed its type")
		}
	}
	return found
}

func missingFrom(list, wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return slices.Contains(list, name) })
}

func enumValues(enum *member) (values []string) {
	for _, choice := range enum.Enum {
		values = append(values, choice.Value)
	}
	return values
}

func TestSchemaIsCompatibleWithTheRelease(t *testing.T) {
	released := readJSON[packageSchema](t, "testdata/released_schema.json")
	assert.Contains(t, released.Resources, volumeToken)
	assert.Empty(t, breaks(released, currentSchema(t)))
}

func TestBreakingChangesAreFound(t *testing.T) {
	const network, method = "eksefs:index:Network", "eksefs:index:InstallMethod"
	for want, change := range map[string]func(s packageSchema, volume *member){
		"EksEfsVolume was removed":          func(s packageSchema, _ *member) { delete(s.Resources, volumeToken) },
		"Network was removed":               func(s packageSchema, _ *member) { delete(s.Types, network) },
		"path was removed as an input":      func(_ packageSchema, v *member) { delete(v.InputProperties, "path") },
		"path was removed as an output":     func(_ packageSchema, v *member) { delete(v.Properties, "path") },
		"subnetIds was removed":             func(s packageSchema, _ *member) { delete(s.Types[network].Properties, "subnetIds") },
		"uid changed its type as an input":  func(_ packageSchema, v *member) { v.InputProperties["uid"].Type = "string" },
		"uid changed its type as an output": func(_ packageSchema, v *member) { v.Properties["uid"].Type = "string" },
		"secondaryGids changed its type":    func(_ packageSchema, v *member) { v.InputProperties["secondaryGids"].Items.Type = "string" },
		"path is newly required":            func(_ packageSchema, v *member) { v.RequiredInputs = append(v.RequiredInputs, "path") },
		"subnetIds is newly required":       func(s packageSchema, _ *member) { s.Types[network].Required = []string{"subnetIds"} },
		"is no longer always set":           func(_ packageSchema, v *member) { v.Required = v.Required[1:] },
		"helm was removed from the enum":    func(s packageSchema, _ *member) { s.Types[method].Enum = s.Types[method].Enum[1:] },
		"changed between component":         func(_ packageSchema, v *member) { v.IsComponent = false },
	} {
		changed := currentSchema(t)
		change(changed, changed.Resources[volumeToken])
		if found := breaks(currentSchema(t), changed); assert.Len(t, found, 1, want) {
			assert.Contains(t, found[0], want)
		}
	}
}

func TestAdditionsAreNotBreaking(t *testing.T) {
	changed := currentSchema(t)
	volume, method := changed.Resources[volumeToken], changed.Types["eksefs:index:InstallMethod"]
	changed.Resources["eksefs:index:New"] = volume
	volume.InputProperties["new"], volume.Properties["new"] = &property{}, &property{}
	volume.Required, volume.RequiredInputs = append(volume.Required, "new"), nil
	volume.InputProperties["path"].Description = "Reworded."
	method.Enum = append(method.Enum, enumValue{Value: "new"})
	assert.Empty(t, breaks(currentSchema(t), changed))
}
