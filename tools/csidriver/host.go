package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubernetes-sigs/aws-efs-csi-driver/pkg/cloud"
)

const recordingMount = "#!/bin/sh\nprintf '%s\\0' \"$@\" > \"$MOUNT_RECORD\"\n"

// host is the machine as the driver sees it: ECS task metadata, and a PATH that holds only a recording mount.
type host struct {
	dir      string
	metadata *httptest.Server
}

// newHost replaces the environment of this process.
func newHost(zone string) (*host, error) {
	dir, err := os.MkdirTemp("", "csidriver")
	if err != nil {
		return nil, err
	}
	h := &host{dir: dir, metadata: httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(cloud.TMDSV4Response{TaskARN: "task/sandbox", AvailabilityZone: zone})
	}))}
	// The driver's AWS SDK uses this client. Until create routes it, it reaches nothing.
	http.DefaultClient.Transport = redirect{}

	os.Clearenv()
	err = os.WriteFile(filepath.Join(dir, "mount"), []byte(recordingMount), 0o700) //nolint:gosec // It has to be executable.
	for name, value := range map[string]string{
		"PATH":                          dir,
		"HOME":                          dir,
		"MOUNT_RECORD":                  h.record(),
		"ECS_CONTAINER_METADATA_URI_V4": h.metadata.URL,
		"AWS_EC2_METADATA_DISABLED":     "true",
		"AWS_ACCESS_KEY_ID":             "SANDBOXCONTROLLER",
		"AWS_SECRET_ACCESS_KEY":         "unused",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *host) record() string { return filepath.Join(h.dir, "record") }

// lastMount returns the arguments of the latest mount command.
func (h *host) lastMount() ([]string, error) {
	recorded, err := os.ReadFile(h.record())
	return strings.Split(strings.TrimSuffix(string(recorded), "\x00"), "\x00"), err
}

func (h *host) close() {
	h.metadata.Close()
	_ = os.RemoveAll(h.dir)
}
