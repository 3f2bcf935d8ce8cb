// Command aws stands in for the AWS CLI's `eks get-token` inside a sandbox.
// Like the real one it contacts nothing: the cluster judges the token.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/ekstoken"
)

const tokenLifetime = 14 * time.Minute

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "aws (sandbox):", err)
		os.Exit(252)
	}
}

func run(args []string) error {
	if err := logCall(args); err != nil {
		return err
	}
	token, err := parse(args)
	if err != nil {
		return err
	}
	bearer, err := token.Encode()
	if err != nil {
		return err
	}
	info := struct {
		APIVersion string `json:"apiVersion"`
	}{"client.authentication.k8s.io/v1beta1"}
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("KUBERNETES_EXEC_INFO"), "{}")), &info); err != nil {
		return fmt.Errorf("reading KUBERNETES_EXEC_INFO: %w", err)
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{
		"apiVersion": info.APIVersion,
		"kind":       "ExecCredential",
		"status":     map[string]any{"token": bearer, "expirationTimestamp": token.Expires},
	})
}

func parse(args []string) (ekstoken.Token, error) {
	token := ekstoken.Token{
		Key:     os.Getenv("SANDBOX_TOKEN_KEY"),
		Expires: time.Now().UTC().Add(tokenLifetime).Truncate(time.Second),
	}
	flags := flag.NewFlagSet("aws", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&token.Cluster, "cluster-name", "", "")
	flags.StringVar(&token.Region, "region", cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), "")
	flags.StringVar(&token.User, "role-arn", "", "")
	flags.StringVar(&token.User, "role", "", "")
	profile := flags.String("profile", cmp.Or(os.Getenv("AWS_PROFILE"), "default"), "")
	output := flags.String("output", "json", "")

	// The AWS CLI takes options before, between and after the words of a command.
	var words []string
	for {
		if err := flags.Parse(args); err != nil {
			return token, err
		}
		if flags.NArg() == 0 {
			break
		}
		words, args = append(words, flags.Arg(0)), flags.Args()[1:]
	}
	switch {
	case !slices.Equal(words, []string{"eks", "get-token"}) || *output != "json":
		return token, errors.New("only `aws eks get-token` with JSON output exists here; point the real CLI at AWS_ENDPOINT_URL for the rest")
	case token.Cluster == "":
		return token, errors.New("--cluster-name is required")
	case token.Region == "":
		return token, errors.New("no region: pass --region or set AWS_REGION")
	case token.User == "" && *profile != "default":
		token.User = "profile:" + *profile
	}
	return token, nil
}

func logCall(args []string) error {
	log, err := os.OpenFile(os.Getenv("SANDBOX_AWS_LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return fmt.Errorf("opening SANDBOX_AWS_LOG: %w", err)
	}
	if profile := os.Getenv("AWS_PROFILE"); profile != "" {
		args = append([]string{"AWS_PROFILE=" + profile}, args...)
	}
	_, err = fmt.Fprintln(log, strings.Join(args, " "))
	return errors.Join(err, log.Close())
}
