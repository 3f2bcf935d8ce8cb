package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/eksefs/pulumi-eksefs/doctor/internal/cloud"
	"github.com/eksefs/pulumi-eksefs/doctor/internal/diagnose"
	"github.com/eksefs/pulumi-eksefs/doctor/internal/kube"
	"github.com/eksefs/pulumi-eksefs/doctor/internal/probe"
	"github.com/eksefs/pulumi-eksefs/doctor/internal/report"
	"github.com/eksefs/pulumi-eksefs/internal/finding"
	"github.com/eksefs/pulumi-eksefs/internal/version"
)

// requestTimeout keeps a private endpoint that drops packets from looking like a hang.
const requestTimeout = 30 * time.Second

func (o *options) examine(ctx context.Context, target diagnose.Target, progress io.Writer) (report.Report, error) {
	config, name, err := o.readKubeconfig()
	if err == nil && !o.allNamespaces {
		target.Namespace, _, err = o.kubectl.ToRawKubeConfigLoader().Namespace()
	}
	if err != nil {
		return report.Report{}, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	doctor := &diagnose.Doctor{Skipped: o.skipChecks}
	if doctor.Kube, err = kube.Connect(config, target.Namespace); err != nil {
		return report.Report{}, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// Everything starts from the claims, so a cluster that does not answer is reported before AWS is tried.
	if _, err := doctor.Kube.Claims(ctx); err != nil {
		return report.Report{}, err
	}
	if o.probe {
		doctor.Probe = &probe.Prober{Kube: doctor.Kube, Image: o.image, Timeout: o.probeTimeout, Progress: progress}
	}
	if err := connectAWS(ctx, doctor, name, config.Host); err != nil {
		return report.Report{}, err
	}
	found, err := doctor.Examine(ctx, target)
	found.Version, found.Cluster, found.Region = version.Version, name.Name, name.Region
	if doctor.AWS != nil {
		found.Region = doctor.AWS.Region
	}
	return found, err
}

// readKubeconfig returns the access to the cluster, and its name in AWS as far as flags and kubeconfig tell.
func (o *options) readKubeconfig() (*rest.Config, kube.EKSName, error) {
	var name kube.EKSName
	raw, err := o.kubectl.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, name, err
	}
	var entry string
	if context := raw.Contexts[cmp.Or(*o.kubectl.Context, raw.CurrentContext)]; context != nil {
		entry = context.Cluster
	}
	config, err := o.kubectl.ToRESTConfig()
	if err != nil {
		return nil, name, err
	}
	// Where kubectl would try localhost:8080, say what is missing.
	if cluster := raw.Clusters[entry]; config.Host == clientcmd.ClusterDefaults.Server && *o.kubectl.APIServer == "" && (cluster == nil || cluster.Server == "") {
		return nil, name, errors.New("it has no current context with a server: run aws eks update-kubeconfig --name CLUSTER, or pass --kubeconfig or --context")
	}
	config.Timeout, config.QPS, config.Burst = cmp.Or(config.Timeout, requestTimeout), 50, 100
	config.WarningHandler = rest.NoWarnings{}

	name = kube.Identify(entry, config.Host, config.ExecProvider)
	if given, ok := kube.ParseEKSName(o.cluster); ok {
		name.Name, name.Region = given.Name, given.Region
	} else {
		name.Name = cmp.Or(o.cluster, name.Name)
	}
	if os.Getenv("AWS_PROFILE") != "" || os.Getenv("AWS_ACCESS_KEY_ID") != "" {
		name.Profile = ""
	}
	name.Region, name.Profile = cmp.Or(o.region, name.Region), cmp.Or(o.profile, name.Profile)
	return config, name, nil
}

// connectAWS tells the doctor what it can and cannot ask AWS. Its error is for a name that is another cluster's.
func connectAWS(ctx context.Context, doctor *diagnose.Doctor, name kube.EKSName, server string) error {
	doctor.AWS, doctor.NoAWS = cloud.Open(ctx, name.Region, name.Profile)
	switch {
	case doctor.NoAWS != nil:
		doctor.NoEKS = doctor.NoAWS
		return nil //nolint:nilerr // The links in AWS report it, and those in the cluster are still worth checking.
	case name.Name == "":
		doctor.NoEKS = errors.New("the kubeconfig does not name the EKS cluster: pass --cluster")
		return nil
	}
	switch doctor.EKS, doctor.NoEKS = doctor.AWS.Cluster(ctx, name.Name); {
	case doctor.NoEKS != nil:
	case doctor.EKS == nil:
		// These may be another account's credentials, in which every file system would seem to be missing.
		doctor.NoEKS = fmt.Errorf("these AWS credentials see no cluster %s in %s: pass --cluster, --region or --profile", name.Name, doctor.AWS.Region)
		doctor.NoAWS = doctor.NoEKS
	case kube.IsEKSEndpoint(server) && hostOf(server) != hostOf(doctor.EKS.Endpoint):
		return fmt.Errorf("the kubeconfig leads to %s, and the cluster %s is at %s: pass the right --context, --cluster or --profile [%s]",
			server, name.Name, doctor.EKS.Endpoint, finding.WrongCluster)
	}
	return nil //nolint:nilerr // As above.
}

// hostOf returns the first label of an endpoint, which identifies the cluster under each of EKS's domains.
func hostOf(endpoint string) string {
	label, _, _ := strings.Cut(strings.ToLower(endpoint), ".")
	return label
}
