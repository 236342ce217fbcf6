package provider_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/platform/memory"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/provider/spot"
	"github.com/specdrop/specdrop/shared/resource"
)

const token = "s3cr3t-t0ken"

type settings map[string]string

// vault counts reads, and fails them while outage is set.
type vault struct {
	*memory.Platform
	reads  atomic.Int32
	outage error
}

func newVault(value string) *vault {
	v := &vault{Platform: memory.New()}
	v.SetSecret("stored", value)
	return v
}

func (v *vault) Get(ctx context.Context, id string) (platform.Secret, error) {
	v.reads.Add(1)
	if v.outage != nil {
		return platform.Secret{}, v.outage
	}
	return v.Secrets.Get(ctx, id)
}

func (v *vault) clouds(env settings) provider.Clouds {
	return provider.FromEnv(func(name string) string { return env[name] }, v)
}

func wantFault(t *testing.T, err error, class resource.FaultClass, naming string) {
	t.Helper()
	if err == nil || resource.Classify(err).Class != class || !strings.Contains(err.Error(), naming) || strings.Contains(err.Error(), token) {
		t.Errorf("got %v, want a fault of class %d that names %s and holds no secret", err, class, naming)
	}
}

func TestSpotCredentialsComeFromTheEnvironmentBeforeTheSecret(t *testing.T) {
	const both = `{"token": "stored-token", "account": "act-stored"}`
	for _, c := range []struct {
		name, secret string
		env          settings
		want         spot.Credentials
		reads        int32
	}{
		{"nothing set", both, nil, spot.Credentials{}, 0},
		{"secret", both, settings{"SPECDROP_SPOT_SECRET": "stored"}, spot.Credentials{Token: "stored-token", Account: "act-stored"}, 1},
		{"secret without an account", `{"token": "t", "note": 1}`, settings{"SPECDROP_SPOT_SECRET": "stored"}, spot.Credentials{Token: "t"}, 1},
		{
			"account in the environment", both, settings{"SPECDROP_SPOT_SECRET": "stored", "SPOTINST_ACCOUNT": "act-env"},
			spot.Credentials{Token: "stored-token", Account: "act-env"}, 1,
		},
		{"token in the environment", both, settings{"SPECDROP_SPOT_SECRET": "stored", "SPOTINST_TOKEN": "env"}, spot.Credentials{Token: "env"}, 0},
	} {
		v := newVault(c.secret)
		got, err := v.clouds(c.env).Spot.Credentials(t.Context())
		if err != nil || got != c.want || v.reads.Load() != c.reads {
			t.Errorf("%s: got %+v, %v after %d reads; want %+v after %d", c.name, got, err, v.reads.Load(), c.want, c.reads)
		}
	}
}

func TestSpotSecretOfAnotherShapeIsRefusedWithoutBeingQuoted(t *testing.T) {
	for _, secret := range []string{
		"", "null", token, `"` + token + `"`, `["` + token + `"]`, `{"token": "` + token, `{"key": "` + token + `"}`,
		`{"token": ["` + token + `"]}`, `{"token": "` + token + `", "account": 7}`, `{"token": ""}`,
	} {
		_, err := newVault(secret).clouds(settings{"SPECDROP_SPOT_SECRET": "stored"}).Spot.Credentials(t.Context())
		wantFault(t, err, resource.Refused, `"stored" must hold {"token"`)
	}
}

// readers give the part of a secret that each cloud uses, by the setting that names it.
var readers = map[string]func(context.Context, provider.Clouds) (string, error){
	"SPECDROP_SPOT_SECRET": func(ctx context.Context, c provider.Clouds) (string, error) {
		credentials, err := c.Spot.Credentials(ctx)
		return credentials.Token, err
	},
	"SPECDROP_GCP_SECRET": func(ctx context.Context, c provider.Clouds) (string, error) {
		key, err := c.GCP.Key(ctx)
		return string(key), err
	},
}

func TestMissingSecretIsRefusedAndAnOutageIsTriedAgain(t *testing.T) {
	for setting, read := range readers {
		v := newVault(`{"token": "` + token + `"}`)
		_, err := read(t.Context(), v.clouds(settings{setting: "absent"}))
		wantFault(t, err, resource.Refused, setting+` names the secret "absent"`)

		clouds := v.clouds(settings{setting: "stored"})
		v.outage = errors.New("no answer")
		_, err = read(t.Context(), clouds)
		wantFault(t, err, resource.NotYet, setting)
		v.outage = nil
		if got, err := read(t.Context(), clouds); !strings.Contains(got, token) {
			t.Errorf("after the outage, %s gives %q, %v", setting, got, err)
		}
	}
}

func TestSecretIsReadOnceForManyCallsAndARotationShowsInFiveMinutes(t *testing.T) {
	for setting, read := range readers {
		synctest.Test(t, func(t *testing.T) {
			v := newVault(forBothClouds("old"))
			clouds := v.clouds(settings{setting: "stored"})
			want := func(text string, reads int32) {
				var callers sync.WaitGroup
				for range 10 {
					callers.Go(func() {
						if got, err := read(t.Context(), clouds); !strings.Contains(got, text) {
							t.Errorf("%s gives %q, %v; want %q", setting, got, err, text)
						}
					})
				}
				callers.Wait()
				if got := v.reads.Load(); got != reads {
					t.Errorf("%s has been read %d times, want %d", setting, got, reads)
				}
			}
			want("old", 1)
			v.SetSecret("stored", forBothClouds("new"))
			time.Sleep(4 * time.Minute)
			want("old", 1)
			time.Sleep(time.Minute)
			want("new", 2)
		})
	}
}

func TestGoogleKeyComesFromTheSecretThenAFileAndIsNeverSearchedFor(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(file, []byte("from the file"), 0o600); err != nil {
		t.Fatal(err)
	}
	v := newVault("from the secret")
	for secret, want := range map[string]string{"stored": "from the secret", "": "from the file"} {
		key, err := v.clouds(settings{"SPECDROP_GCP_SECRET": secret, "GOOGLE_APPLICATION_CREDENTIALS": file}).GCP.Key(t.Context())
		if string(key) != want {
			t.Errorf("got %q, %v; want %q", key, err, want)
		}
	}
	_, err := v.clouds(settings{"GOOGLE_APPLICATION_CREDENTIALS": file + ".absent"}).GCP.Key(t.Context())
	wantFault(t, err, resource.Refused, "GOOGLE_APPLICATION_CREDENTIALS")
	if v.clouds(nil).GCP.Key != nil {
		t.Error("with no setting there is still a source of keys")
	}
}

func TestCatalogReadsNoSecretUntilACloudIsUsed(t *testing.T) {
	v := newVault(token)
	catalog := v.clouds(settings{"SPECDROP_SPOT_SECRET": "stored", "SPECDROP_GCP_SECRET": "stored"}).Catalog()
	if len(catalog.Declarations()) == 0 || v.reads.Load() != 0 {
		t.Errorf("got %d types after %d reads, want some after none", len(catalog.Declarations()), v.reads.Load())
	}
}

func TestMendedSecretCountsAtOnce(t *testing.T) {
	for setting, read := range readers {
		for _, malformed := range []string{"", "{", `{"type": "authorized_user"}`} {
			v := newVault(malformed)
			clouds := v.clouds(settings{setting: "stored"})
			if got, _ := read(t.Context(), clouds); got != "" && got != malformed {
				t.Errorf("%s gives %q for %q", setting, got, malformed)
			}
			v.SetSecret("stored", forBothClouds("mended"))
			if got, err := read(t.Context(), clouds); !strings.Contains(got, "mended") {
				t.Errorf("after %q was mended, %s gives %q, %v", malformed, setting, got, err)
			}
		}
	}
}

func forBothClouds(token string) string {
	return `{"token": "` + token + `", "type": "service_account", "client_email": "a@example.com", "private_key": "k"}`
}
