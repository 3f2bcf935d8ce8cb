package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/eksefs/pulumi-eksefs/sandbox/awsfront"
)

const (
	driverAddon  = "aws-efs-csi-driver"
	addonTimeout = time.Minute
)

func (s *Sandbox) startFront(ctx context.Context) (err error) {
	if err := s.moto.Await(ctx); err != nil {
		return err
	}
	s.front, err = awsfront.Start(ctx, awsfront.Options{
		MotoURL: s.moto.URL, Region: Region, ClusterEndpoint: s.cluster.URL(), ClusterCA: s.cluster.CA(),
	})
	if err != nil {
		return err
	}
	s.front.OnAddon(s.followAddon)
	return nil
}

func (s *Sandbox) followAddon(event awsfront.AddonEvent) {
	ctx, cancel := context.WithTimeout(context.Background(), addonTimeout)
	defer cancel()
	var err error
	switch {
	case event.Name != driverAddon:
	case !event.Deleted:
		err = s.cluster.ApplyAddon(ctx, event.ConfigurationValues, event.ServiceAccountRoleARN)
	case !event.Preserve:
		err = s.cluster.DeleteAddon(ctx)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
	}
}

// hasCluster lets the cluster accept a token for any EKS cluster that exists, as they all share its endpoint.
func (s *Sandbox) hasCluster(ctx context.Context, region, name string) (bool, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.front.URL()+"/clusters/"+url.PathEscape(name), nil)
	if err != nil {
		return false, err
	}
	// The front takes the caller, region and service from the signature's scope, and verifies nothing.
	request.Header.Set("Authorization", fmt.Sprintf(
		"AWS4-HMAC-SHA256 Credential=%s/20000101/%s/eks/aws4_request, SignedHeaders=host, Signature=0", awsfront.UnobservedAccessKey, region))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false, err
	}
	return response.StatusCode == http.StatusOK, response.Body.Close()
}
