// Command pulumi-resource-aws stands in for the pulumi-aws plugin inside a sandbox.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/awsadapter"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "pulumi-resource-aws is a plugin: run pulumi inside a sandbox")
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := awsadapter.Serve(ctx, awsadapter.Config{
		// The engine's address follows any logging flags.
		Engine:   os.Args[len(os.Args)-1],
		Major:    os.Getenv("SANDBOX_AWS_PROVIDER"),
		Bridge:   os.Getenv("SANDBOX_BRIDGE"),
		Provider: os.Getenv("SANDBOX_TERRAFORM_PROVIDER"),
		Cache:    os.Getenv("SANDBOX_SCHEMA_CACHE"),
	})
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "pulumi-resource-aws:", err)
		os.Exit(1)
	}
}
