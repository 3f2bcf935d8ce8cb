package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const introduction = `<!-- Written by ` + "`make generate`" + ` from schema.json. -->
# Reference

Names are those of TypeScript and YAML. Python has them in snake case, and Go with a capital. Every input, nested ones
included, also takes an Output. An enum also takes its value as a string.

`

type page struct{ bytes.Buffer }

// reference returns the manual's page on every member and type.
func reference(pkg *schema.Package) []byte {
	var p page
	fmt.Fprint(&p, introduction)
	for _, member := range pkg.Resources {
		fmt.Fprintf(&p, "- %s\n", link(member.Token))
	}
	for _, member := range pkg.Resources {
		description := codegen.FilterExamples(member.Comment, "typescript")
		p.section("##", member.Token, strings.Replace(description, "## Example Usage\n### ", "### Example: ", 1))
		p.properties("Input", member.InputProperties)
		p.properties("Output", member.Properties)
	}
	fmt.Fprint(&p, "\n## Types\n")
	for _, named := range pkg.Types {
		switch typed := named.(type) {
		case *schema.ObjectType:
			if typed.IsPlainShape() {
				p.section("###", typed.Token, typed.Comment)
				p.properties("Input", typed.Properties)
			}
		case *schema.EnumType:
			p.section("###", typed.Token, typed.Comment)
			fmt.Fprint(&p, "\n| Value | Meaning |\n|---|---|\n")
			for _, element := range typed.Elements {
				fmt.Fprintf(&p, "| `%v` | %s |\n", element.Value, cell(element.Comment))
			}
		}
	}
	return p.Bytes()
}

func (p *page) section(level, token, text string) {
	fmt.Fprintf(p, "\n%s %s\n\n%s\n", level, name(token), strings.TrimSpace(text))
}

func (p *page) properties(kind string, properties []*schema.Property) {
	fmt.Fprintf(p, "\n| %s | Type | Meaning |\n|---|---|---|\n", kind)
	optional := func(property *schema.Property) bool { return !property.IsRequired() }
	required := slices.DeleteFunc(slices.Clone(properties), optional)
	rest := slices.DeleteFunc(slices.Clone(properties), (*schema.Property).IsRequired)
	for _, property := range append(required, rest...) {
		facts := typeName(property.Type)
		if kind == "Input" && property.IsRequired() {
			facts += ", required"
		}
		if property.Secret {
			facts += ", secret"
		}
		fmt.Fprintf(p, "| `%s` | %s | %s |\n", property.Name, facts, cell(property.Comment))
	}
}

func typeName(of schema.Type) string {
	switch typed := codegen.UnwrapType(of).(type) {
	case *schema.ArrayType:
		return "list of " + typeName(typed.ElementType)
	case *schema.MapType:
		return "map of " + typeName(typed.ElementType)
	case *schema.UnionType:
		// The only unions are of a string and an enum.
		return typeName(typed.ElementTypes[len(typed.ElementTypes)-1])
	case *schema.ObjectType:
		return link(typed.Token)
	case *schema.EnumType:
		return link(typed.Token)
	default:
		return strings.ToLower(name(typed.String()))
	}
}

func name(token string) string { return token[strings.LastIndex(token, ":")+1:] }

func link(token string) string {
	return fmt.Sprintf("[%s](#%s)", name(token), strings.ToLower(name(token)))
}

var cell = strings.NewReplacer("|", `\|`, "\n", " ").Replace
