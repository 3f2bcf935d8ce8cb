package mountcheck_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/eksefs/pulumi-eksefs/sandbox/handmade"
	"github.com/eksefs/pulumi-eksefs/sandbox/mountcheck"
)

func TestHealthySetupPassesEverywhereUnobserved(t *testing.T) {
	box.Front().ResetCalls()
	setup := withPlugin(t).Healthy()
	var want []mountcheck.Result
	for _, on := range []string{mountcheck.Fargate, mountcheck.EC2} {
		for _, zone := range []string{zoneA, zoneB, zoneC} {
			want = append(want, mountcheck.Result{
				On: on, Zone: zone, OK: true, UID: 1000, GID: 1000, Options: []string{"accesspoint=" + setup.AccessPoint.ID, "tls"},
			})
		}
	}
	assert.Equal(t, want, passes(t, setup.Claim, writing).Results)
	assert.Empty(t, box.Front().Calls())
}

func TestCommonMistakes(t *testing.T) {
	b := withPlugin(t)
	fails(t, b.ReadOnlyMany().Claim, reading, mountcheck.LinkDriver, "Volume capability not supported")
	fails(t, b.BareIDServer().Claim, reading, mountcheck.LinkDNS, "Failed to resolve server fs-")
	fails(t, b.ClasslessClaim().Claim, reading, mountcheck.LinkClaim, `Pending, with storage class "gp2"`)
	walked := run(t, b.FSGroupWalk().Claim, writing)
	assert.True(t, walked.Chowns())
	assert.Contains(t, walked.String(), "kubelet would chown the whole tree")
}

func TestOnlyEC2NeedsTheNodePlugin(t *testing.T) {
	claim := builder(t).Healthy().Claim
	passes(t, claim, onFargate)
	fails(t, claim, onEC2, mountcheck.LinkNodePlugin, "not found in the list of registered CSI drivers")
}

func TestPrefixedHandleFailsOnlyOnFargate(t *testing.T) {
	claim := withPlugin(t).Healthy(func(volume *corev1.PersistentVolume) {
		volume.Spec.CSI.VolumeHandle = "efs:" + volume.Spec.CSI.VolumeHandle
	}).Claim
	fails(t, claim, onFargate, mountcheck.LinkDriver, "Expected a file system ID of the form 'fs-...'")
	passes(t, claim, onEC2)
}

func TestCSIDriverObject(t *testing.T) {
	claim := builder(t).Healthy().Claim
	for message, spec := range map[string]*storagev1.CSIDriverSpec{
		"is missing":     nil,
		"attachRequired": {},
		"podInfoOnMount": {AttachRequired: new(false), PodInfoOnMount: new(true)},
	} {
		t.Run(message, func(t *testing.T) {
			builder(t).ReplaceCSIDriver(spec)
			fails(t, claim, onFargate, mountcheck.LinkCSIDriver, message)
		})
	}
}

func TestVolumeSettings(t *testing.T) {
	b := builder(t)
	setup := b.Healthy()
	with := func(edit func(*corev1.PersistentVolume)) handmade.Claim {
		return b.BoundClaim(setup.Namespace, setup.AccessPoint.Handle, edit)
	}
	fails(t, with(handmade.WithAttribute("iam", "true")), onFargate, mountcheck.LinkDriver, "iam not supported")
	fails(t, with(handmade.WithMountOptions("notls")), onFargate, mountcheck.LinkMountOptions, "exclude each other")
	passes(t, with(handmade.WithAccessModes(corev1.ReadWriteMany, corev1.ReadOnlyMany)), onFargate)
	passes(t, with(func(volume *corev1.PersistentVolume) { volume.Spec.CSI.ReadOnly = true }), onFargate)

	readOnly := with(handmade.WithMountOptions("ro"))
	fails(t, readOnly, onFargate, mountcheck.LinkReadOnly, `"ro"`)
	assert.True(t, passes(t, readOnly, mountcheck.Request{On: mountcheck.Fargate}).Results[0].ReadOnly)

	pinned := with(handmade.InZones(zoneB))
	assert.Len(t, passes(t, pinned, onFargate).Results, 1)
	fails(t, pinned, mountcheck.Request{Zone: zoneA}, mountcheck.LinkNodeAffinity, "affinity conflict")
}

func TestOneHandleTwiceInAPod(t *testing.T) {
	b := builder(t)
	setup := b.Healthy()
	twin := b.BoundClaim(setup.Namespace, setup.AccessPoint.Handle)
	sibling := b.BoundClaim(setup.Namespace, b.AccessPoint(setup.FileSystem.ID).Handle)
	request := onFargate
	request.Pod = b.Pod(setup.Claim, handmade.Mounting(sibling))
	passes(t, setup.Claim, request)
	request.Pod = b.Pod(setup.Claim, handmade.Mounting(twin))
	fails(t, setup.Claim, request, mountcheck.LinkDuplicateHandle, "one handle")
}

func TestBadRequests(t *testing.T) {
	for message, request := range map[string]mountcheck.Request{
		"no kind of compute": {On: "lambda"},
		"has no subnet in":   {Zone: "us-east-1z"},
		"this is no sandbox": {Env: []string{}},
	} {
		request.Namespace, request.Claim = "default", "missing"
		_, err := box.Mount(t.Context(), request)
		assert.ErrorContains(t, err, message)
	}
	fails(t, handmade.Claim{Namespace: "default", Name: "missing"}, reading, mountcheck.LinkClaim, "does not exist")
}
