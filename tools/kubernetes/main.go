// Command pulumi-resource-kubernetes serves the upstream Kubernetes provider.
// Upstream's own main embeds generated files that its Go module does not ship.
package main

import (
	"log"
	"os"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
)

// version is above every v4 release, as the engine warns about a plugin that is older than a program's SDK.
const version = "4.999.0"

func main() {
	executable, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	schema, err := os.ReadFile(executable + ".schema.json")
	if err != nil {
		log.Fatal(err)
	}
	provider.Serve("kubernetes", version, schema, nil)
}
