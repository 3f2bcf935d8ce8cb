// Command pulumi-resource-eksefs is the plugin that Pulumi runs. With the one argument "schema", it prints schema.json.
package main

import (
	"context"
	"fmt"
	"os"

	pprovider "github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"

	"github.com/eksefs/pulumi-eksefs/provider"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	if len(os.Args) != 2 || os.Args[1] != "schema" {
		return pprovider.MainContext(context.Background(), provider.Name, provider.New)
	}
	schema, err := provider.Schema()
	if err == nil {
		_, err = fmt.Printf("%s\n", schema)
	}
	return err
}
