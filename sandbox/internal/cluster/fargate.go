package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const fargatePath = "/fargate"

var fargateToleration = corev1.Toleration{Key: computeTypeLabel, Value: fargate, Effect: corev1.TaintEffectNoSchedule}

// registerFargateWebhook models a Fargate profile that selects every pod that Fargate can run.
func (c *Cluster) registerFargateWebhook(ctx context.Context) error {
	_, err := c.client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(ctx, &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "0500-amazon-eks-fargate-mutation.amazonaws.com"},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name:         "fargate.eks.amazonaws.com",
			ClientConfig: registrationv1.WebhookClientConfig{URL: new(c.webhookURL + fargatePath), CABundle: c.keys.ca},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
			SideEffects:             new(registrationv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
			TimeoutSeconds:          new(int32(30)),
		}},
	}, metav1.CreateOptions{})
	return err
}

// fargateAdmits reports whether the webhook is in force.
func (c *Cluster) fargateAdmits(ctx context.Context) error {
	pod, err := c.client.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "probe"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
	}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil && !slices.Contains(pod.Spec.Tolerations, fargateToleration) {
		return errors.New("pods are not admitted to Fargate")
	}
	return err
}

func admitPod(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil || review.Request == nil {
		http.Error(w, "expected an AdmissionReview", http.StatusBadRequest)
		return
	}
	var pod corev1.Pod
	if err := json.Unmarshal(review.Request.Object.Raw, &pod); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	placeOnOrOffFargate(&pod)
	patch, err := json.Marshal([]map[string]any{
		{"op": "add", "path": "/spec/tolerations", "value": pod.Spec.Tolerations},
		{"op": "add", "path": "/spec/affinity", "value": pod.Spec.Affinity},
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true, Patch: patch, PatchType: new(admissionv1.PatchTypeJSONPatch),
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review)
}

// placeOnOrOffFargate bars a pod by affinity, as the taint does not stop one that tolerates everything.
func placeOnOrOffFargate(pod *corev1.Pod) {
	if fargateCanRun(pod) {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, fargateToleration)
		return
	}
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	if pod.Spec.Affinity.NodeAffinity == nil {
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	affinity := pod.Spec.Affinity.NodeAffinity
	if affinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)}
	}
	terms := affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	for i := range terms {
		terms[i].MatchExpressions = append(terms[i].MatchExpressions, corev1.NodeSelectorRequirement{
			Key: computeTypeLabel, Operator: corev1.NodeSelectorOpNotIn, Values: []string{fargate},
		})
	}
}

func fargateCanRun(pod *corev1.Pod) bool {
	if owner := metav1.GetControllerOf(pod); pod.Spec.HostNetwork || owner != nil && owner.Kind == "DaemonSet" {
		return false
	}
	return !slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(container corev1.Container) bool {
		security := container.SecurityContext
		return security != nil && security.Privileged != nil && *security.Privileged
	})
}
