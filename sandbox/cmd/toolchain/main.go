// Command toolchain offers the sandbox's `install` and `path` subcommands without the cost of compiling the sandbox.
// Run it anywhere in the checkout.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/toolchain"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "toolchain:", err)
		os.Exit(1)
	}
}

func run() error {
	root, err := toolchain.FindRoot(".")
	if err != nil {
		return err
	}
	tools, err := toolchain.New(root)
	if err != nil {
		return err
	}
	return tools.Command(context.Background(), os.Args[1:], os.Stdout)
}
