package cluster

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/process"
)

//go:embed stages.yaml
var stages string

var controllers = []string{
	"clusterrole-aggregation-controller", "daemonset-controller", "deployment-controller", "garbage-collector-controller",
	"job-controller", "namespace-controller", "persistentvolume-binder-controller", "persistentvolume-protection-controller",
	"persistentvolumeclaim-protection-controller", "pod-garbage-collector-controller", "replicaset-controller",
	"resourcequota-controller", "serviceaccount-controller", "statefulset-controller", "endpoints-controller",
}

// Kubeconfig returns a kubeconfig with one context.
func Kubeconfig(name, server string, ca []byte, user *clientcmdapi.AuthInfo) clientcmdapi.Config {
	return clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: ca}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: user},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
}

func (c *Cluster) writeFiles() error {
	var errs []error
	for name, content := range map[string][]byte{
		"serving.crt": c.keys.cert,
		"serving.key": c.keys.key,
		"tokens.csv":  fmt.Appendf(nil, "%s,eks:control-plane,1,system:masters\n", c.adminToken),
		"stages.yaml": fmt.Appendf(nil, stages, c.config.DriverPodDelay.Milliseconds()),
	} {
		errs = append(errs, os.WriteFile(filepath.Join(c.config.Dir, name), content, 0o600))
	}
	for name, config := range map[string]clientcmdapi.Config{
		"admin.conf":   Kubeconfig("admin", c.RESTConfig().Host, c.keys.ca, &clientcmdapi.AuthInfo{Token: c.adminToken}),
		"webhook.conf": Kubeconfig("webhook", c.webhookURL, c.keys.ca, &clientcmdapi.AuthInfo{}),
	} {
		errs = append(errs, clientcmd.WriteToFile(config, filepath.Join(c.config.Dir, name)))
	}
	return errors.Join(errs...)
}

func (c *Cluster) run(tool string, args ...string) (*process.Daemon, error) {
	// Memory is cheaper than the time that a short-lived control plane spends collecting garbage.
	// Its load is light, so a second thread would mostly spin, on a core that other sandboxes need.
	return c.config.Group.StartDaemon(c.config.Dir, []string{"GOGC=300", "GOMAXPROCS=1"}, c.config.Tools[tool], args...)
}

func (c *Cluster) startEtcd(ctx context.Context) error {
	client, peer := loopbackURL("http", c.ports.etcd), loopbackURL("http", c.ports.etcdPeer)
	etcd, err := c.run("etcd",
		"--data-dir=etcd", "--unsafe-no-fsync", "--heartbeat-interval=100", "--election-timeout=500",
		"--listen-client-urls="+client, "--advertise-client-urls="+client,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	if err != nil {
		return err
	}
	return etcd.AwaitURL(ctx, client+"/health")
}

func (c *Cluster) startAPIServer(ctx context.Context) (err error) {
	c.apiServer, err = c.run("kube-apiserver",
		"--etcd-servers="+loopbackURL("http", c.ports.etcd),
		"--bind-address=127.0.0.1", "--secure-port="+strconv.Itoa(c.ports.api),
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=172.20.0.0/16",
		"--tls-cert-file=serving.crt", "--tls-private-key-file=serving.key",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=serving.key", "--service-account-signing-key-file=serving.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--allow-privileged",
		"--authentication-token-webhook-config-file=webhook.conf", "--authentication-token-webhook-version=v1",
		"--kubelet-client-certificate=serving.crt", "--kubelet-client-key=serving.key",
		// Only the real node has such an address, on loopback. The other nodes' names and addresses are made up.
		"--kubelet-preferred-address-types=ExternalIP",
		"--enable-priority-and-fairness=false", "--profiling=false",
		// No node lifecycle controller runs to lift the taint that this plugin puts on new nodes.
		"--disable-admission-plugins=TaintNodesByCondition",
		// This etcd is too old for streaming lists, and kwok's watches fail with them.
		"--feature-gates=WatchList=false")
	if err != nil {
		return err
	}
	return c.apiServer.Await(ctx, func(ctx context.Context) error {
		return c.client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

// RestartAPIServer kills kube-apiserver and returns when a new one is ready.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.apiServer.Kill()
	return c.startAPIServer(ctx)
}

func (c *Cluster) startControllers(ctx context.Context) error {
	common := []string{"--kubeconfig=admin.conf", "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500"}
	manager, err := c.run("kube-controller-manager", append(common, "--controllers="+strings.Join(c.controllers(), ","))...)
	if err != nil {
		return err
	}
	if _, err := c.run("kube-scheduler", common...); err != nil {
		return err
	}
	kwok, err := c.run("kwok", "--kubeconfig=admin.conf", "--config=stages.yaml", "--cidr=100.64.0.0/16",
		"--manage-nodes-with-label-selector="+RealNodeLabel+"!=true")
	if err != nil {
		return err
	}
	c.startAgent(c.followNodePlugins)
	if err := kwok.Await(ctx, c.nodesReady); err != nil {
		return err
	}
	return manager.Await(ctx, func(ctx context.Context) error {
		_, err := c.client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func loopbackURL(scheme string, port int) string {
	return scheme + "://127.0.0.1:" + strconv.Itoa(port)
}
