package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"github.com/container-storage-interface/spec/lib/go/csi"
)

type createRequest struct {
	// Endpoint is the sandbox's AWS endpoint, and Tags the controller's --tags argument.
	Endpoint, Tags string
	Name           string
	Bytes          int64
	Capabilities   []capability
	Parameters     map[string]string
}

// created is the driver's refusal, or the new volume.
type created struct {
	Refusal  string
	VolumeID string
	Context  map[string]string
}

func create(ctx context.Context, controller csi.ControllerServer, in createRequest) (*created, error) {
	endpoint, err := url.Parse(in.Endpoint)
	if err != nil || !net.ParseIP(endpoint.Hostname()).IsLoopback() {
		return nil, fmt.Errorf("the Endpoint %q is not a loopback URL: give the sandbox's AWS_ENDPOINT_URL", in.Endpoint)
	}
	http.DefaultClient.Transport = redirect{endpoint}

	call := &csi.CreateVolumeRequest{Name: in.Name, CapacityRange: &csi.CapacityRange{RequiredBytes: in.Bytes}, Parameters: in.Parameters}
	for _, capability := range in.Capabilities {
		call.VolumeCapabilities = append(call.VolumeCapabilities, capability.toCSI())
	}
	out, err := controller.CreateVolume(ctx, call)
	if err != nil {
		return &created{Refusal: refusal(err)}, nil
	}
	return &created{VolumeID: out.Volume.VolumeId, Context: out.Volume.VolumeContext}, nil
}

// redirect sends every request to one endpoint, as version 1 of the AWS SDK ignores AWS_ENDPOINT_URL.
type redirect struct{ endpoint *url.URL }

func (r redirect) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.endpoint == nil {
		return nil, errors.New("no AWS endpoint was given")
	}
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host = r.endpoint.Scheme, r.endpoint.Host
	return (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
}
