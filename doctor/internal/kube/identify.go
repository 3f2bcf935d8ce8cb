package kube

import (
	"cmp"
	"io"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/spf13/pflag"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

var (
	eksEndpoint = regexp.MustCompile(`^https://[^./]+\.[^./]+\.([a-z0-9-]+)\.(?:eks\.amazonaws\.com(?:\.cn)?|api\.aws)(?::443)?/?$`)
	eksctlName  = regexp.MustCompile(`^([^.]+)\.([a-z0-9-]+)\.eksctl\.io$`)
)

// EKSName is how AWS knows a cluster. Any field may be empty.
type EKSName struct{ Name, Region, Profile string }

// ParseEKSName reads an ARN, or the name that eksctl gives a kubeconfig entry.
func ParseEKSName(text string) (name EKSName, ok bool) {
	if parsed, err := arn.Parse(text); err == nil {
		name.Region = parsed.Region
		name.Name, ok = strings.CutPrefix(parsed.Resource, "cluster/")
		return name, ok
	}
	if parts := eksctlName.FindStringSubmatch(text); parts != nil {
		return EKSName{Name: parts[1], Region: parts[2]}, true
	}
	return name, false
}

// Identify finds the cluster in a kubeconfig's context: its entry's name, its server, and its token command, which may be nil.
func Identify(entryName, server string, command *clientcmdapi.ExecConfig) EKSName {
	var fromEntry EKSName
	if parsed, ok := ParseEKSName(entryName); ok {
		fromEntry = parsed
	}
	if parts := eksEndpoint.FindStringSubmatch(strings.ToLower(server)); parts != nil {
		fromEntry.Region = parts[1]
	}
	fromCommand := readTokenCommand(command)
	return EKSName{cmp.Or(fromCommand.Name, fromEntry.Name), cmp.Or(fromEntry.Region, fromCommand.Region), fromCommand.Profile}
}

// IsEKSEndpoint reports whether the server is a cluster's own address, not a proxy or a tunnel.
func IsEKSEndpoint(server string) bool { return eksEndpoint.MatchString(strings.ToLower(server)) }

// readTokenCommand knows the flags of "aws eks get-token" and of aws-iam-authenticator.
func readTokenCommand(command *clientcmdapi.ExecConfig) (name EKSName) {
	if command == nil {
		return name
	}
	env := map[string]string{}
	for _, variable := range command.Env {
		env[variable.Name] = variable.Value
	}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringVar(&name.Name, "cluster-name", "", "")
	flags.StringVarP(&name.Name, "cluster-id", "i", "", "")
	flags.StringVar(&name.Region, "region", cmp.Or(env["AWS_REGION"], env["AWS_DEFAULT_REGION"]), "")
	flags.StringVar(&name.Profile, "profile", env["AWS_PROFILE"], "")
	// A wrapper such as aws-vault puts the real command after "--". What does not parse is another program's business.
	for args := command.Args; len(args) > 0 && flags.Parse(args) == nil && flags.ArgsLenAtDash() >= 0; {
		args = flags.Args()[flags.ArgsLenAtDash():]
		flags.Init("", pflag.ContinueOnError)
	}
	return name
}
