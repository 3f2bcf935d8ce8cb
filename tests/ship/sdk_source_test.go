package ship

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// providerSDKs are the Go SDKs, by package, against which tokens and property names are checked. They are only parsed.
var providerSDKs = map[string][]string{
	"aws":        {"github.com/pulumi/pulumi-aws/sdk/v6@v6.83.4", "github.com/pulumi/pulumi-aws/sdk/v7@v7.51.1"},
	"kubernetes": {"github.com/pulumi/pulumi-kubernetes/sdk/v4@v4.34.2"},
}

// shape is the type of a value: "list", "map" or "object" with its parts, or a scalar's name. A nil shape fits any.
type shape struct {
	kind    string
	element *shape
	fields  map[string]*shape
}

// misfits lists where a shape names a property, or has a type, that the declared one does not.
func (s *shape) misfits(declared *shape, path string) (found []string) {
	switch {
	case s == nil || declared == nil:
	case s.kind == "object" && declared.kind == "map":
	case s.kind != declared.kind:
		found = append(found, fmt.Sprintf("%s is a %s, not a %s", path, declared.kind, s.kind))
	default:
		found = s.element.misfits(declared.element, path+"[]")
		for name, field := range s.fields {
			if other, exists := declared.fields[name]; exists {
				found = append(found, field.misfits(other, path+"."+name)...)
			} else {
				found = append(found, path+" has no "+name)
			}
		}
	}
	return found
}

// goPackage is the parsed source of a folder.
type goPackage struct {
	dir       string
	functions []*ast.FuncDecl
	types     map[string]ast.Expr
	constants map[string]ast.Expr
}

var parsedPackages = map[string]*goPackage{}

func parsePackage(t *testing.T, dir string) *goPackage {
	if parsed := parsedPackages[dir]; parsed != nil {
		return parsed
	}
	p := &goPackage{dir: dir, types: map[string]ast.Expr{}, constants: map[string]ast.Expr{}}
	parsedPackages[dir] = p
	for _, path := range glob(t, filepath.Join(dir, "*.go")) {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		ast.Inspect(file, func(node ast.Node) bool {
			switch typed := node.(type) {
			case *ast.FuncDecl:
				p.functions = append(p.functions, typed)
				return false
			case *ast.TypeSpec:
				p.types[typed.Name.Name] = typed.Type
			case *ast.ValueSpec:
				if len(typed.Values) == 1 {
					p.constants[typed.Names[0].Name] = typed.Values[0]
				}
			}
			return true
		})
	}
	return p
}

// shapeOf reads a Go type, by the `pulumi` tags of its structs.
func (p *goPackage) shapeOf(t *testing.T, expression ast.Expr) *shape {
	switch typed := expression.(type) {
	case *ast.StarExpr:
		return p.shapeOf(t, typed.X)
	case *ast.ArrayType:
		return &shape{kind: "list", element: p.shapeOf(t, typed.Elt)}
	case *ast.MapType:
		return &shape{kind: "map", element: p.shapeOf(t, typed.Value)}
	case *ast.StructType:
		fields := map[string]*shape{}
		for _, field := range typed.Fields.List {
			if field.Tag != nil {
				fields[reflect.StructTag(literalText(field.Tag)).Get("pulumi")] = p.shapeOf(t, field.Type)
			}
		}
		return &shape{kind: "object", fields: fields}
	case *ast.SelectorExpr:
		// The Kubernetes SDK imports a sibling such as meta/v1 as metav1.
		if group, ok := strings.CutSuffix(types.ExprString(typed.X), "v1"); ok {
			return parsePackage(t, filepath.Join(p.dir, "..", "..", group, "v1")).shapeOf(t, typed.Sel)
		}
	case *ast.Ident:
		if declared := p.types[typed.Name]; declared != nil {
			return p.shapeOf(t, declared)
		}
		if kind := scalarKinds[typed.Name]; kind != "" {
			return &shape{kind: kind}
		}
	}
	return nil
}

var scalarKinds = map[string]string{"string": "string", "bool": "bool", "int": "number", "int64": "number", "float64": "number"}

func literalText(node ast.Node) string {
	if literal, ok := node.(*ast.BasicLit); ok {
		text, _ := strconv.Unquote(literal.Value)
		return text
	}
	return ""
}

// declaration is what one SDK declares for a token. A resource has no result.
type declaration struct {
	sdk               string
	arguments, result *shape
}

// declarations finds a token's constructor or lookup function in each SDK of its package.
func declarations(t *testing.T, wanted string) (found []declaration) {
	parts := strings.Split(wanted, ":")
	folder := strings.Replace(parts[1], "helm.sh", "helm", 1)
	if folder = strings.Replace(folder, ".k8s.io", "", 1); parts[0] == "aws" {
		folder = strings.TrimPrefix(filepath.Dir(folder), "index")
	}
	require.NotEmpty(t, providerSDKs[parts[0]], wanted)
	for _, sdk := range providerSDKs[parts[0]] {
		p := parsePackage(t, filepath.Join(moduleDir(t, sdk), "go", parts[0], folder))
		i := slices.IndexFunc(p.functions, func(function *ast.FuncDecl) bool { return sends(function, wanted) })
		require.NotEqual(t, -1, i, "%s has no %s", sdk, wanted)
		function := p.functions[i]
		if resource, ok := strings.CutPrefix(function.Name.Name, "New"); ok {
			plainArguments := ast.NewIdent(strings.ToLower(resource[:1]) + resource[1:] + "Args")
			found = append(found, declaration{sdk, p.shapeOf(t, plainArguments), nil})
			continue
		}
		arguments := p.shapeOf(t, function.Type.Params.List[1].Type)
		if arguments == nil {
			arguments = &shape{kind: "object"}
		}
		found = append(found, declaration{sdk, arguments, p.shapeOf(t, function.Type.Results.List[0].Type)})
	}
	return found
}

// sends tells whether a function registers or invokes the token.
func sends(function *ast.FuncDecl, wanted string) bool {
	for node := range ast.Preorder(function) {
		if call, ok := node.(*ast.CallExpr); ok && len(call.Args) > 0 && literalText(call.Args[0]) == wanted {
			return slices.Contains([]string{"ctx.RegisterResource", "ctx.Invoke"}, types.ExprString(call.Fun))
		}
	}
	return false
}

var moduleDirs = map[string]string{}

func moduleDir(t *testing.T, pinned string) string {
	if moduleDirs[pinned] == "" {
		var downloaded struct{ Dir string }
		require.NoError(t, json.Unmarshal([]byte(run(t, t.TempDir(), "go", "mod", "download", "-json", pinned)), &downloaded))
		moduleDirs[pinned] = downloaded.Dir
	}
	return moduleDirs[pinned]
}
