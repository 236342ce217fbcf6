package provider_test

import (
	"path/filepath"
	"testing"

	"github.com/specdrop/specdrop/shared/provider"
)

func TestKeylessGoogleSignInUsesTheFunctionsOwnIdentity(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
		"AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": "made-up-key", "AWS_SECRET_ACCESS_KEY": "made-up-secret",
	} {
		t.Setenv(name, value)
	}
	env := map[string]string{"SPECDROP_GCP_AUDIENCE": "audience", "SPECDROP_GCP_SERVICE_ACCOUNT": "account"}
	federation := provider.FromEnv(func(name string) string { return env[name] }, nil).GCP.Federation
	config, err := federation.AWS(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	keys, err := config.Credentials.Retrieve(t.Context())
	got := [...]string{federation.Audience, federation.ServiceAccount, config.Region, keys.AccessKeyID}
	if want := [...]string{"audience", "account", "eu-west-1", "made-up-key"}; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
