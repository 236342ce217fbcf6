package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/specdrop/specdrop/tests/rig"
)

const dockerHost = "host.docker.internal"

func chooseSAM(ctx context.Context, with string) (bool, error) {
	if with == "emulator" {
		return false, nil
	}
	if with != "" && with != "sam" {
		return false, fmt.Errorf("WITH is sam or emulator, not %q", with)
	}
	_, err := exec.LookPath("sam")
	if err == nil && exec.CommandContext(ctx, "docker", "info").Run() != nil {
		err = errors.New("no Docker engine answers")
	}
	if err != nil && with == "sam" {
		return false, fmt.Errorf("cannot use sam: %w", err)
	}
	return err == nil, nil
}

// dockerBridge is the address at which a container meets its host. It is never a public one, or all of them.
func dockerBridge(ctx context.Context) (netip.Addr, bool) {
	out, _ := exec.CommandContext(ctx, "docker", "network", "inspect", "bridge", "--format", "{{range .IPAM.Config}}{{.Gateway}} {{end}}").Output()
	for field := range strings.FieldsSeq(string(out)) {
		if ip, err := netip.ParseAddr(field); err == nil && ip.Is4() && (ip.IsPrivate() || ip.IsLoopback()) {
			return ip, true
		}
	}
	return netip.Addr{}, false
}

// sam runs each invocation in a container.
type sam struct {
	env   environment
	built map[string]bool
}

func (*sam) close() {}

func (s *sam) invoke(ctx context.Context, function string, event []byte) ([]byte, error) {
	dir, err := s.env.functionDir(function)
	if err != nil {
		return nil, err
	}
	logicalID, buildDir := strings.ToUpper(function[:1])+function[1:], filepath.Join(dir, "build")
	if !s.built[function] {
		if err := os.RemoveAll(filepath.Join(dir, "log")); err != nil {
			return nil, err
		}
		// Otherwise sam copies the whole checkout first, with its tools.
		if _, err := s.run(ctx, dir, nil, "build", logicalID, "--template", "template.yaml", "--build-dir", buildDir, "--build-in-source"); err != nil {
			return nil, err
		}
		s.built[function] = true
	}
	args := []string{
		"local", "invoke", logicalID, "--template", filepath.Join(buildDir, "template.yaml"),
		"--event", "-", "--env-vars", s.env.variablesFile(),
	}
	if strings.Contains(s.env.ContainerURL, dockerHost) {
		// S3's client puts the bucket's name before the endpoint's.
		for _, prefix := range []string{"", s.env.Settings.Bucket + ".", s.env.Settings.StateBucket + "."} {
			args = append(args, "--add-host", prefix+dockerHost+":host-gateway")
		}
	}
	reply, err := s.run(ctx, dir, event, args...)
	if err != nil {
		return nil, err
	}
	return rig.ReadReply(bytes.TrimSpace(reply))
}

// parameters turn on the variables that the template leaves out by default, and sam would not set.
func (s *sam) parameters() []string {
	url, settings := s.env.ContainerURL, s.env.Settings
	parameters := []string{"BucketName=" + settings.Bucket, "AwsEndpointUrl=" + url, "SpotUrl=" + url, "GcpUrl=" + url, "SpotSecretArn=" + settings.SpotSecret}
	parameters = append(parameters, "AmazonQTopicArn="+settings.AmazonQTopic)
	for i, topic := range strings.Split(settings.ExtraTopics, ",") {
		parameters = append(parameters, fmt.Sprintf("ExtraTopicArn%d=%s", i+1, topic))
	}
	return parameters
}

// run keeps the user's own credentials from sam, which would hand them to the container.
func (s *sam) run(ctx context.Context, dir string, input []byte, args ...string) ([]byte, error) {
	root, err := rig.ModuleRoot()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(filepath.Join(dir, "log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.CommandContext(ctx, "sam", append(args, "--region", rig.Region, "--parameter-overrides", strings.Join(s.parameters(), " "))...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = root, bytes.NewReader(input), log
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // So that it removes its container.
	own := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"AWS_", "SPECDROP_", "GOOGLE_"}, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	cmd.Env = slices.Concat(own, rig.EnvFor(s.env.URL), []string{"SAM_CLI_TELEMETRY=0"})
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("sam %s: %w; `make local-env-stop local-env WITH=emulator` does without sam", args[0], err)
	}
	return out, nil
}
