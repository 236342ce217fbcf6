package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/rig"
)

// These are the names in the sample events.
const (
	stackName  = "specdrop"
	bucketName = "specdrop-example"
)

const spotToken = "local-spot-token"

// services are moto and the sandbox behind one port, since the template has one variable for AWS's endpoint.
type services struct {
	gateway http.Handler
	closers []func()
}

func (s *services) close() {
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
}

func (s *services) open(ctx context.Context, dir, with string) (env environment, err error) {
	useSAM, err := chooseSAM(ctx, with)
	if err != nil {
		return env, err
	}
	if err := s.startClouds(filepath.Join(dir, "moto")); err != nil {
		return env, err
	}
	loopback, err := s.listen(ctx, "127.0.0.1")
	if err != nil {
		return env, err
	}
	env = environment{Dir: dir, PID: os.Getpid(), URL: "http://" + loopback.String()}
	if useSAM {
		env.ContainerURL = s.admitContainers(ctx, loopback)
	}
	env.Stack, err = provision(ctx, env.URL)
	return env, err
}

var signedForMoto = regexp.MustCompile(`Credential=[^,]*/(s3|dynamodb|sqs|sns|scheduler|ssm|secretsmanager)/aws4_request`)

func (s *services) startClouds(motoDir string) error {
	box, err := sandbox.New(sandbox.Options{})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(motoDir, 0o700); err != nil {
		return err
	}
	server, moto, err := rig.StartMoto(motoDir)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, server.Kill)
	s.gateway = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if signedForMoto.MatchString(r.Header.Get("Authorization")) {
			moto.ServeHTTP(w, r)
		} else {
			box.ServeHTTP(w, r)
		}
	})
	return nil
}

func (s *services) listen(ctx context.Context, ip string) (*net.TCPAddr, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(ip, "0"))
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: s.gateway, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // It ends by being closed.
	s.closers = append(s.closers, func() { server.Close() })
	return listener.Addr().(*net.TCPAddr), nil
}

// admitContainers listens on Docker's bridge alone. Where that is not this machine's,
// as with Docker Desktop, a name leads from the container to our loopback.
func (s *services) admitContainers(ctx context.Context, loopback *net.TCPAddr) (url string) {
	if bridge, ok := dockerBridge(ctx); ok {
		if address, err := s.listen(ctx, bridge.String()); err == nil {
			return "http://" + address.String()
		}
	}
	return "http://" + net.JoinHostPort(dockerHost, strconv.Itoa(loopback.Port))
}

func provision(ctx context.Context, url string) (rig.Stack, error) {
	cfg := rig.ConfigFor(url)
	stack, err := rig.Provision(ctx, cfg, stackName, bucketName)
	if err != nil {
		return stack, err
	}
	secret, err := secretsmanager.NewFromConfig(cfg).CreateSecret(ctx, &secretsmanager.CreateSecretInput{
		Name: new(stackName + "-spot"), SecretString: new(fmt.Sprintf(`{"token": %q, "account": "act-00000000"}`, spotToken)),
	})
	if err != nil {
		return stack, err
	}
	if stack.Settings.AmazonQTopic, err = provisionChat(ctx, cfg); err != nil {
		return stack, err
	}
	stack.Settings.SpotSecret = *secret.ARN
	stack.Settings.ExtraTopics = rig.ARN("sns", "spot") + "," + rig.ARN("sns", "images")
	stack.Settings.ScopesPath = "/" + stackName + "/scopes"
	stack.Settings.ScheduleDeadLetters = rig.ARN("sqs", stackName+"-dead-letters") // No schedule fires, so a name is enough.
	return stack, nil
}
