package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	sdkImport = regexp.MustCompile(`"(github\.com/aws/aws-sdk-go-v2/service/(\w+))"`)
	// An operation shows as its method, its input or its paginator.
	selector = regexp.MustCompile(`\.(?:New)?([A-Z]\w*?)(?:Input|Paginator)?\b`)
)

// sourceOf joins a package's files, without its tests.
func sourceOf(t *testing.T, dir string) string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	must(t, err)
	var source strings.Builder
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			text, err := os.ReadFile(file)
			must(t, err)
			source.Write(text)
		}
	}
	return source.String()
}

// actionsIn names, as IAM does, each operation that the source mentions of each SDK client that it imports.
func actionsIn(t *testing.T, source string) map[string]bool {
	t.Helper()
	services, actions := map[string]string{}, map[string]bool{}
	for _, match := range sdkImport.FindAllStringSubmatch(source, -1) {
		services[match[2]] = match[1]
	}
	for service, module := range services {
		dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
		must(t, err)
		for _, match := range selector.FindAllStringSubmatch(source, -1) {
			if _, err := os.Stat(filepath.Join(strings.TrimSpace(string(dir)), "api_op_"+match[1]+".go")); err == nil {
				actions[service+":"+match[1]] = true
			}
		}
	}
	return actions
}

func TestWorkerMayMakeEveryCallOfTheProviders(t *testing.T) {
	packages, err := filepath.Glob("../../shared/provider/*")
	must(t, err)
	found := map[string]bool{}
	for _, dir := range append(packages, "../../shared/provider") {
		for action := range actionsIn(t, sourceOf(t, dir)) {
			found[action] = true
			// Anyone may ask who they are.
			if action != "sts:GetCallerIdentity" && len(plain.grants("WorkerRole", "Allow "+action+" ")) == 0 {
				t.Errorf("%s calls %s, which the worker's role lacks", dir, action)
			}
		}
	}
	for _, action := range []string{"codedeploy:ListDeployments", "autoscaling:PutWarmPool", "ec2:CreateLaunchTemplateVersion"} {
		equal(t, "the search finds "+action, true, found[action])
	}
}
