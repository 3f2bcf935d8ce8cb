package ship

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// CONTRIBUTING.md tells writers what these declare.
const (
	typeScriptImports = `import * as pulumi from "@pulumi/pulumi"; import * as eksefs from "@eksefs/pulumi"; ` +
		`import * as aws from "@pulumi/aws"; import * as eks from "@pulumi/eks"; import * as k8s from "@pulumi/kubernetes"; `
	typeScriptNames = typeScriptImports + `declare global {
	const clusterName: string, fileSystemId: string, kubeconfig: string, cluster: eks.Cluster;
	const driver: eksefs.EfsCsiInstall, shared: eksefs.EksEfsFileSystem, data: eksefs.EksEfsVolume;
}`

	pythonImports = "import pulumi, pulumi_eksefs as eksefs, pulumi_aws as aws, pulumi_eks as eks, pulumi_kubernetes as k8s; "
	pythonNames   = `import pulumi_eks as _eks, pulumi_eksefs as _eksefs
cluster_name: str; file_system_id: str; kubeconfig: str; cluster: _eks.Cluster
driver: _eksefs.EfsCsiInstall; shared: _eksefs.EksEfsFileSystem; data: _eksefs.EksEfsVolume
`

	goProgram = `package block
import ("github.com/pulumi/pulumi/sdk/v3/go/pulumi"; "` + module + `/sdk/go/eksefs")
var (clusterName, fileSystemId, kubeconfig string; driver *eksefs.EfsCsiInstall; shared *eksefs.EksEfsFileSystem; data *eksefs.EksEfsVolume)
func _(ctx *pulumi.Context) error {
`
	goSandboxTest = `package block
import ("context"; "` + module + `/sandbox")
func _(ctx context.Context, checkout string) error {
`
)

var hasImport = regexp.MustCompile(`(?m)^(import|from) `)

func withImports(b block, imports string) string {
	if hasImport.MatchString(b.code) {
		return b.code
	}
	return imports + "\n" + b.code
}

func TestTypeScriptBlocks(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "tsconfig.json"), fmt.Sprintf(`{"extends": %q, "include": ["."]}`, inCheckout("tsconfig.json")))
	write(t, filepath.Join(dir, "predeclared.ts"), typeScriptNames)
	for _, b := range blocksIn(t, "typescript", "ts") {
		write(t, filepath.Join(dir, b.name+".ts"), withImports(b, typeScriptImports))
	}
	run(t, dir, built(t, ".build/node/node_modules/.bin/tsc"))
}

func TestPythonBlocks(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "predeclared.py"), pythonNames)
	for _, b := range blocksIn(t, "python") {
		write(t, filepath.Join(dir, b.name+".py"), "from predeclared import *\n"+withImports(b, pythonImports))
	}
	run(t, inCheckout(), built(t, ".build/python/bin/mypy"), dir)
}

func TestGoBlocks(t *testing.T) {
	dir := t.TempDir()
	copyInto(t, dir, inCheckout("tests/go.mod"), inCheckout("tests/go.sum"))
	run(t, dir, "go", "mod", "edit", "-require", module+"/sdk@v0.0.0", "-replace", module+"="+inCheckout(),
		"-replace", module+"/sdk="+inCheckout("sdk"), "-replace", module+"/sandbox="+inCheckout("sandbox"))
	for _, b := range blocksIn(t, "go") {
		write(t, filepath.Join(dir, b.name, "block.go"), goFile(t, b))
	}
	run(t, dir, "go", "vet", "-mod=mod", "./...")
}

// goFile puts a function around a block, which uses the block's variables and returns if the block does not.
func goFile(t *testing.T, b block) string {
	if strings.HasPrefix(b.code, "package ") {
		return b.code
	}
	source := goProgram + b.code
	if strings.Contains(b.code, "sandbox.") {
		source = goSandboxTest + b.code
	}
	file, err := parser.ParseFile(token.NewFileSet(), b.name, source+"}", parser.SkipObjectResolution)
	require.NoError(t, err)

	uses, ending := "", "return nil\n"
	for _, statement := range file.Decls[len(file.Decls)-1].(*ast.FuncDecl).Body.List {
		switch typed := statement.(type) {
		case *ast.AssignStmt:
			for _, target := range typed.Lhs {
				if variable, ok := target.(*ast.Ident); ok && variable.Name != "_" {
					uses += "_ = " + variable.Name + "\n"
				}
			}
		case *ast.ReturnStmt:
			source, ending = source[:typed.Pos()-file.FileStart], source[typed.Pos()-file.FileStart:]
		}
	}
	return source + uses + ending + "}\n"
}
