package mountcheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront/iampolicy"
)

const controllerApp = "efs-csi-controller"

// checkController requires a ready controller that may create an access point, and returns its --tags argument.
func (a *account) checkController(fileSystemID string) (string, error) {
	pod, err := a.readyController()
	if err != nil {
		return "", err
	}
	var tags string
	for _, container := range pod.Spec.Containers {
		for _, arg := range container.Args {
			if value, found := strings.CutPrefix(arg, "--tags="); found {
				tags = value
			}
		}
	}
	cluster, err := a.chooseCluster("", fileSystemID)
	if err != nil {
		return "", err
	}
	// Where the cluster has EC2 nodes, the controller is taken to run on one: the sandbox's choice of node is arbitrary.
	on := EC2
	if a.Env["SANDBOX_COMPUTE"] == Fargate {
		on = Fargate
	}
	identity, err := a.podRole(cluster, pod, on)
	if err != nil {
		return "", err
	}
	prefix, _, _ := strings.Cut(strings.Replace(cluster.arn, ":eks:", ":elasticfilesystem:", 1), "cluster/")
	return tags, mayProvision(identity, prefix, fileSystemID, tags)
}

func (a *account) readyController() (*corev1.Pod, error) {
	deployments, err := a.Kube.AppsV1().Deployments("").List(a.ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	index := slices.IndexFunc(deployments.Items, func(d appsv1.Deployment) bool {
		return d.Spec.Template.Labels["app"] == controllerApp && d.Status.ReadyReplicas > 0
	})
	if index < 0 {
		return nil, errors.New("the claim stays Pending: no " + controllerApp + " Deployment is ready")
	}
	controller := deployments.Items[index]
	pod := &corev1.Pod{ObjectMeta: controller.ObjectMeta, Spec: controller.Spec.Template.Spec}
	if pod.Spec.ServiceAccountName == "" {
		pod.Spec.ServiceAccountName = "default"
	}
	return pod, nil
}

// mayProvision judges the calls of CreateVolume. arnPrefix is an EFS ARN up to its resource.
func mayProvision(identity role, arnPrefix, fileSystemID, extraTags string) error {
	keys := map[string]string{"elasticfilesystem:CreateAction": "CreateAccessPoint"}
	var tagKeys []string
	for _, pair := range append(strings.Fields(extraTags), "efs.csi.aws.com/cluster:true") {
		key, value, _ := strings.Cut(pair, ":")
		keys["aws:RequestTag/"+key] = value
		tagKeys = append(tagKeys, key)
	}
	for _, action := range []string{"DescribeFileSystems", "DescribeAccessPoints", "CreateAccessPoint", "TagResource"} {
		// One key at a time has the effect of ForAllValues on aws:TagKeys.
		for _, key := range tagKeys {
			keys["aws:TagKeys"] = key
			may := func(resource string) bool {
				return identity.may(iampolicy.Request{Action: "elasticfilesystem:" + action, Resource: arnPrefix + resource, Context: keys})
			}
			if !may("file-system/"+fileSystemID) && (action != "TagResource" || !may("access-point/*")) {
				return fmt.Errorf("the claim stays Pending with Access Denied: %s may not call %s with the tag %s", identity.arn, action, key)
			}
		}
	}
	return nil
}
