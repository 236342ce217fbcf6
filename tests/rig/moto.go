package rig

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

const (
	Region   = "us-east-1"
	Account  = "123456789012"
	dummyKey = "testing"
)

var motoAddress = regexp.MustCompile(`Running on http://(127\.0\.0\.1:\d+)\D`)

// StartMoto starts an empty moto in dir, which takes a few seconds. It stands in for S3, DynamoDB, SQS,
// SNS, SSM and Secrets Manager, and keeps schedules that never fire. Clients must go through front.
func StartMoto(dir string) (server *Process, front http.Handler, err error) {
	program, err := motoProgram()
	if err != nil {
		return nil, nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "sitecustomize.py"), []byte(forgetCopies), 0o600); err != nil {
		return nil, nil, err
	}
	env := []string{"HOME=" + dir, "PYTHONPATH=" + dir, "AWS_EC2_METADATA_DISABLED=true", "PYTHONUNBUFFERED=1"}
	if server, err = Start(dir, env, program, "-H", "127.0.0.1", "-p", "0"); err != nil {
		return nil, nil, err
	}
	var address []string
	err = server.Await(func() bool {
		address = motoAddress.FindStringSubmatch(server.Output())
		return address != nil
	})
	if err != nil {
		return nil, nil, fmt.Errorf("start moto: %w", err)
	}
	return server, serialiseDynamoDB(&url.URL{Scheme: "http", Host: address[1]}), nil
}

// forgetCopies runs as Python starts. moto copies a whole table for each item of a transaction, and keeps every object that
// it ever made for its dashboard, which for the largest spec comes to over 24 GB. No API's answer depends on that list.
const forgetCopies = `from moto.core.common_models import BaseModel

tracked = BaseModel.__new__

def new(cls, *args, **kwargs):
    if cls.__module__.startswith("moto.dynamodb."):
        return super(BaseModel, cls).__new__(cls)
    return tracked(cls, *args, **kwargs)

BaseModel.__new__ = new
`

// motoProgram never searches PATH: tests rely on the pinned version's behaviour.
func motoProgram() (string, error) {
	program := os.Getenv("SPECDROP_MOTO")
	if program == "" {
		root, err := ModuleRoot()
		if err != nil {
			return "", err
		}
		program = filepath.Join(root, ".tools", "moto", "bin", "moto_server")
	}
	if _, err := os.Stat(program); err != nil {
		return "", fmt.Errorf("moto is missing; run `make tools`, or set SPECDROP_MOTO to a moto_server: %w", err)
	}
	return filepath.Abs(program)
}

// serialiseDynamoDB lets one DynamoDB request through at a time. On its own,
// moto lets two conditional writes to one item both win.
func serialiseDynamoDB(target *url.URL) http.Handler {
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = r.In.Host // moto builds queue URLs from it.
		// moto finishes a request whose client has died, so the turn must last as long.
		r.Out = r.Out.WithContext(context.WithoutCancel(r.Out.Context()))
	}}
	var turn sync.Mutex
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A client that is killed while it sends must leave no half request.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		if strings.HasPrefix(r.Header.Get("X-Amz-Target"), "DynamoDB_") {
			turn.Lock()
			defer turn.Unlock()
		}
		proxy.ServeHTTP(w, r)
	})
}

// ConfigFor sends every AWS call to endpoint with dummy keys. It reads neither
// the environment, nor shared files, nor instance metadata.
func ConfigFor(endpoint string) awssdk.Config {
	return awssdk.Config{
		Region:       Region,
		BaseEndpoint: &endpoint,
		Credentials:  credentials.NewStaticCredentialsProvider(dummyKey, dummyKey, ""),
	}
}

// EnvFor does for a child process what ConfigFor does for this one.
func EnvFor(endpoint string) []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + dummyKey,
		"AWS_SECRET_ACCESS_KEY=" + dummyKey,
		"AWS_REGION=" + Region,
		"AWS_ENDPOINT_URL=" + endpoint,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}
