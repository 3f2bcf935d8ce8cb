package mountcheck

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// securityGroupPolicy is the spec of a SecurityGroupPolicy.
type securityGroupPolicy struct {
	PodSelector, ServiceAccountSelector *metav1.LabelSelector
	SecurityGroups                      struct{ GroupIDs []string }
}

// selects follows the VPC resource controller: there must be a selector, and each one that there is must match.
func (p securityGroupPolicy) selects(podLabels, accountLabels labels.Set) bool {
	matches := func(given *metav1.LabelSelector, set labels.Set) bool {
		selector, err := metav1.LabelSelectorAsSelector(given)
		return given == nil || err == nil && selector.Matches(set)
	}
	return cmp.Or(p.PodSelector, p.ServiceAccountSelector) != nil &&
		matches(p.PodSelector, podLabels) && matches(p.ServiceAccountSelector, accountLabels)
}

// fargatePodGroups returns the groups of all SecurityGroupPolicies that select the pod, as if it were created now. They
// take the place of the cluster's group.
func (c *check) fargatePodGroups(ctx context.Context) ([]string, error) {
	return remember(c.account, "groups of the pod", func() (groups []string, _ error) {
		policies, err := c.securityGroupPolicies(ctx)
		if err != nil || len(policies) == 0 {
			return nil, err
		}
		pod := c.workload.pod
		account, err := c.Kube.CoreV1().ServiceAccounts(c.request.Namespace).Get(ctx, cmp.Or(pod.Spec.ServiceAccountName, "default"), metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		for _, policy := range policies {
			if policy.selects(pod.Labels, account.Labels) {
				groups = append(groups, policy.SecurityGroups.GroupIDs...)
			}
		}
		groups = slices.Compact(slices.Sorted(slices.Values(groups)))
		return groups, c.checkGroupsExist(groups)
	})
}

func (c *check) securityGroupPolicies(ctx context.Context) (policies []securityGroupPolicy, _ error) {
	body, err := c.Kube.Discovery().RESTClient().Get().
		AbsPath("/apis/vpcresources.k8s.aws/v1beta1/namespaces", c.request.Namespace, "securitygrouppolicies").DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var list struct {
		Items []struct{ Spec securityGroupPolicy }
	}
	if err := json.Unmarshal(body, &list); err != nil {
		return nil, err
	}
	for _, item := range list.Items {
		policies = append(policies, item.Spec)
	}
	return policies, nil
}

func (c *check) checkGroupsExist(ids []string) error {
	for _, id := range ids {
		group, err := c.account.securityGroup(id)
		if hasCode(err, "InvalidGroup.NotFound") || err == nil && *group.VpcId != c.cluster.vpcID {
			return broken(LinkNode, "Fargate cannot start the pod: a SecurityGroupPolicy gives it %s, which is not in %s", id, c.cluster.vpcID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
