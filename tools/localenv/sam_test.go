package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/rig"
)

// recordingSAM notes its arguments, input and environment beside itself, and replies with the file "reply".
const recordingSAM = `cd "${0%/*}"; printf '[%s]' "$@" >>calls; echo >>calls; env >environment; cat >input; cat reply`

// standIns puts scripts ahead of any real sam and docker, and returns their folder.
func standIns(t *testing.T, docker string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"sam": "#!/bin/sh\n" + recordingSAM, "docker": "#!/bin/sh\n" + docker, "reply": wokeShop + "}\n"} {
		expect.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	expect.NoError(t, err)
	return string(text)
}

func TestSAMIsChosenOnlyWithADockerEngine(t *testing.T) {
	for _, c := range []struct{ with, docker, want string }{
		{"", "exit 0", "true <nil>"},
		{"", "exit 1", "false <nil>"},
		{"emulator", "exit 0", "false <nil>"},
		{"sam", "exit 1", "false cannot use sam: no Docker engine answers"},
		{"docker", "exit 0", `false WITH is sam or emulator, not "docker"`},
	} {
		standIns(t, c.docker)
		chosen, err := chooseSAM(t.Context(), c.with)
		expect.Same(t, "the choice for "+c.with+" and "+c.docker, c.want, fmt.Sprint(chosen, " ", err))
	}
	t.Setenv("PATH", t.TempDir())
	chosen, err := chooseSAM(t.Context(), "")
	expect.Same(t, "the choice without sam", "false <nil>", fmt.Sprint(chosen, " ", err))
}

func TestOnlyAPrivateAddressCountsAsDockersBridge(t *testing.T) {
	for gateways, want := range map[string]bool{"172.17.0.1": true, "fd00::1 10.1.0.1": true, "0.0.0.0": false, "192.0.2.1": false, "": false} {
		standIns(t, "echo "+gateways)
		_, got := dockerBridge(t.Context())
		expect.Same(t, gateways, want, got)
	}
}

func TestSAMBuildsAndInvokesWithTheLocalSettingsAlone(t *testing.T) {
	bin := standIns(t, "echo 127.0.0.1")
	t.Setenv("AWS_PROFILE", "production")
	t.Setenv("AWS_SESSION_TOKEN", "production")
	s, out := open(t, "")
	expect.NoError(t, play(t, s, "upload/put.json"))

	env, url := s.env, s.env.ContainerURL
	common := fmt.Sprintf("[--region][us-east-1][--parameter-overrides][BucketName=specdrop-example AwsEndpointUrl=%[1]s SpotUrl=%[1]s GcpUrl=%[1]s SpotSecretArn=%s "+
		"AmazonQTopicArn=arn:aws:sns:us-east-1:123456789012:specdrop-chat "+
		"ExtraTopicArn1=arn:aws:sns:us-east-1:123456789012:spot ExtraTopicArn2=arn:aws:sns:us-east-1:123456789012:images]\n", url, env.Settings.SpotSecret)
	expect.Same(t, "the calls", "[build][Upload][--template][template.yaml][--build-dir][DIR/upload/build][--build-in-source]"+common+
		"[local][invoke][Upload][--template][DIR/upload/build/template.yaml][--event][-][--env-vars][DIR/env.json]"+common,
		strings.ReplaceAll(read(t, bin, "calls"), env.Dir, "DIR"))
	expect.Same(t, "the event", read(t, "../../events/upload/put.json"), read(t, bin, "input"))
	expect.Same(t, "whether the reply is shown", true, strings.Contains(out.String(), "with sam\n"+wokeShop))
	given := strings.Split(read(t, bin, "environment"), "\n")
	for variable, want := range map[string]bool{
		"SAM_CLI_TELEMETRY=0": true, "AWS_ACCESS_KEY_ID=testing": true, "AWS_PROFILE=production": false, "AWS_SESSION_TOKEN=production": false,
	} {
		expect.Same(t, "whether sam gets "+variable, want, slices.Contains(given, variable))
	}
	_, err := aws.NewBucket(rig.ConfigFor(url), bucketName).Get(t.Context(), "specs/shop/web.yaml", 1<<20)
	expect.Same(t, "the error of a read on the bridge", nil, err)
	wantTemplateToFit(t, s)

	expect.NoError(t, os.WriteFile(filepath.Join(bin, "reply"), []byte(`{"errorMessage": "oops", "errorType": "errorString"}`), 0o600))
	if err := play(t, s, "upload/put.json"); err == nil || !strings.Contains(err.Error(), "oops") {
		t.Errorf("got %v, want the handler's error", err)
	}
}

// wantTemplateToFit matters because sam silently drops a variable that the template does not declare.
func wantTemplateToFit(t *testing.T, s *session) {
	t.Helper()
	type function struct {
		Environment struct {
			Variables map[string]yaml.Node `yaml:"Variables"`
		} `yaml:"Environment"`
	}
	var template struct {
		Parameters map[string]struct {
			AllowedPattern string `yaml:"AllowedPattern"`
		} `yaml:"Parameters"`
		Globals   map[string]function `yaml:"Globals"`
		Resources map[string]struct {
			Properties function `yaml:"Properties"`
		} `yaml:"Resources"`
	}
	expect.NoError(t, yaml.Unmarshal([]byte(read(t, "../../template.yaml")), &template))
	for _, override := range s.lambda.(*sam).parameters() {
		name, value, _ := strings.Cut(override, "=")
		parameter, declared := template.Parameters[name]
		if !declared || parameter.AllowedPattern != "" && !regexp.MustCompile("^(?:"+parameter.AllowedPattern+")$").MatchString(value) {
			t.Errorf("the template does not take %s", override)
		}
	}

	var file struct{ Parameters map[string]string }
	expect.NoError(t, json.Unmarshal([]byte(read(t, s.env.variablesFile())), &file))
	expect.Same(t, "the container's endpoint", s.env.ContainerURL, file.Parameters["AWS_ENDPOINT_URL"])
	declared := map[string]bool{}
	declare := func(f function) {
		for name, value := range f.Environment.Variables {
			declared[name] = true
			if fromStack := value.Tag != "!If" && value.Tag != "!!str"; fromStack && file.Parameters[name] == "" {
				t.Errorf("the file has no value for %s", name)
			}
		}
	}
	declare(template.Globals["Function"])
	for _, resource := range template.Resources {
		declare(resource.Properties)
	}
	for name := range file.Parameters {
		expect.Same(t, "whether the template declares "+name, true, declared[name])
	}
}

func TestWithoutABridgeContainersComeToLoopbackByName(t *testing.T) {
	bin := standIns(t, "exit 0")
	s, _ := open(t, "sam")
	expect.NoError(t, play(t, s, "worker/batch.json"))
	address := strings.TrimPrefix(s.env.URL, "http://")
	expect.Same(t, "the container's URL", "http://"+strings.Replace(address, "127.0.0.1", dockerHost, 1), s.env.ContainerURL)
	expect.Same(t, "whether the bucket has a host name", true, strings.Contains(read(t, bin, "calls"), "[--add-host][specdrop-example.host.docker.internal:host-gateway]"))

	// As in the container, every name leads to our port.
	cfg := rig.ConfigFor(s.env.ContainerURL)
	cfg.HTTPClient = &http.Client{Transport: &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}}}
	services, err := aws.New(cfg, s.env.Settings)
	expect.NoError(t, err)
	specs, err := services.Bucket.List(t.Context(), "specs/shop/web")
	expect.NoError(t, err)
	expect.Same(t, "the specs", 1, len(specs))
	_, err = services.Blobs.Put(t.Context(), []byte("a snapshot"))
	expect.NoError(t, err)
	expect.NoError(t, services.Queue.Send(t.Context(), "a wake-up", 0))
}
