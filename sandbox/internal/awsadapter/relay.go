package awsadapter

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/eksefs/pulumi-eksefs/sandbox/internal/process"
)

const terraformService = "/tfplugin5.Provider/"

var terraformEnv = []string{
	// The handshake of Terraform's plugin protocol.
	"TF_PLUGIN_MAGIC_COOKIE=d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2", "PLUGIN_PROTOCOL_VERSIONS=5",
	// Providers format a trace of everything unless told not to.
	"TF_LOG_SDK=off", "TF_LOG_SDK_PROTO=off", "TF_LOG_SDK_MUX=off", "TF_LOG_SDK_FRAMEWORK=off", "TF_LOG_SDK_HELPER_SCHEMA=off",
	"TF_LOG_PROVIDER_AWS=off", "TF_LOG_AWS_BASE=off",
	"GOGC=400",
}

// relay passes the bridge's calls to the Terraform provider, but answers the request for its schema from the cache,
// as Terraform itself does. Building and loading the full schema takes seconds.
type relay struct {
	config    Config
	terraform func() (*grpc.ClientConn, error)
}

// startRelay writes a launcher, which the bridge runs as if it were the provider, and which sends it to the relay.
func startRelay(ctx context.Context, config Config, group *process.Group, launcher string) error {
	dir := filepath.Dir(launcher)
	r := relay{config, sync.OnceValues(func() (*grpc.ClientConn, error) { return startTerraform(ctx, config, group, dir) })}
	go r.terraform() //nolint:errcheck // The first call that needs the provider gets the error.

	certificate, err := selfSigned()
	if err != nil {
		return err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "relay"))
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(&certificate)), grpc.UnknownServiceHandler(r.handle))
	go server.Serve(listener) //nolint:errcheck // Serves until the process ends.

	handshake := fmt.Sprintf("1|5|unix|%s|grpc|%s\n", listener.Addr(), base64.RawStdEncoding.EncodeToString(certificate.Certificate[0]))
	if err := os.WriteFile(filepath.Join(dir, "handshake"), []byte(handshake), 0o600); err != nil {
		return err
	}
	script := "#!/bin/sh\ncat \"${0%/*}/handshake\"\nexec sleep 2147483647\n"
	// A child that is forked while the script is open for writing would keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(launcher, []byte(script), 0o700) //nolint:gosec // It has to be executable.
}

// handle carries messages as Empty, which keeps the fields that it does not know.
func (r relay) handle(_ any, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	if !strings.HasPrefix(method, terraformService) {
		return status.Error(codes.Unimplemented, method)
	}
	var request emptypb.Empty
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	forward := func() ([]byte, error) {
		terraform, err := r.terraform()
		if err != nil {
			return nil, err
		}
		var reply emptypb.Empty
		err = terraform.Invoke(stream.Context(), method, &request, &reply)
		return reply.ProtoReflect().GetUnknown(), err
	}
	answer := forward
	if method == terraformService+"GetSchema" {
		answer = func() ([]byte, error) {
			return r.config.cached("terraform.pb", func() ([]byte, error) {
				schema, err := forward()
				if err != nil {
					return nil, err
				}
				return trimTerraformSchema(schema)
			})
		}
	}
	fields, err := answer()
	if err != nil {
		return err
	}
	var reply emptypb.Empty
	reply.ProtoReflect().SetUnknown(fields)
	return stream.SendMsg(&reply)
}

func startTerraform(ctx context.Context, config Config, group *process.Group, dir string) (*grpc.ClientConn, error) {
	log, err := os.Create(filepath.Join(dir, "provider.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(config.Provider)
	cmd.Env, cmd.Stderr = append(os.Environ(), terraformEnv...), log
	line, err := startPlugin(group, cmd)
	if err != nil {
		return nil, fmt.Errorf("%w (see %s)", err, log.Name())
	}
	handshake := strings.Split(line, "|")
	if len(handshake) < 4 {
		return nil, fmt.Errorf("%s printed %q in place of its address", config.Provider, line)
	}
	connection, err := dial("unix://" + handshake[3])
	if err != nil {
		return nil, err
	}
	go drainOutput(ctx, connection)
	return connection, nil
}

// drainOutput reads what the provider prints, which it would otherwise block on.
func drainOutput(ctx context.Context, connection *grpc.ClientConn) {
	stream, err := connection.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/plugin.GRPCStdio/StreamStdio")
	if err == nil {
		err = stream.SendMsg(&emptypb.Empty{})
	}
	for err == nil {
		err = stream.RecvMsg(&emptypb.Empty{})
	}
}

// selfSigned returns a certificate of the kind that the bridge insists on.
func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().AddDate(1, 0, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}
