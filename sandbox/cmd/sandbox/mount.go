package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
)

// mount prints the mount check's verdict. Its status is 1 if the mount would fail.
func mount(ctx context.Context, args []string) (int, error) {
	request := mountcheck.Request{Env: os.Environ()}
	flags := newFlags()
	flags.StringVar(&request.On, "on", "", "fargate or ec2 (default: each kind that the cluster has)")
	flags.StringVar(&request.Zone, "zone", "", "the pod's zone (default: each zone)")
	flags.StringVar(&request.Pod, "pod", "", "check as this pod of the claim's namespace")
	flags.BoolVar(&request.Write, "write", false, "also check that the pod could write")
	if err := flags.Parse(args); err != nil {
		return 0, err
	}
	request.Namespace, request.Claim, _ = strings.Cut(flags.Arg(0), "/")
	if flags.NArg() != 1 || request.Namespace == "" || request.Claim == "" {
		return 0, fmt.Errorf("mount takes one NAMESPACE/CLAIM, such as default/data, and got %q", flags.Args())
	}
	if os.Getenv("SANDBOX_DIR") == "" {
		return 0, errors.New("mount works only inside a sandbox: start one with `sandbox -- bash`")
	}
	verdict, err := mountcheck.Run(ctx, request)
	if err != nil {
		return 0, err
	}
	fmt.Println(strings.TrimRight(verdict.String(), "\n"))
	if !verdict.OK {
		return 1, nil
	}
	return 0, nil
}
