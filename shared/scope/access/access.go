// Package access gives each scope its own way into the clouds: its role, its Spot account and its Google project.
package access

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/platform/aws"
	"github.com/specdrop/specdrop/shared/provider"
	"github.com/specdrop/specdrop/shared/scope"
)

// Connector starts from the worker's own settings.
type Connector struct {
	Config awssdk.Config
	Getenv func(string) string

	known sync.Map
}

// Connect makes no call. It keeps what it makes, so that sessions and tokens last from one pass to the next.
func (c *Connector) Connect(s scope.Scope, all scope.Set) engine.Access {
	hidden := append(all.Credentials(), c.Getenv(aws.EnvSpotSecret), c.Getenv(aws.EnvGCPSecret), c.Getenv(aws.EnvSlackSecret))
	key, _ := json.Marshal([]any{s, hidden}) // Both hold only text.
	found, ok := c.known.Load(string(key))
	if !ok {
		found, _ = c.known.LoadOrStore(string(key), c.connect(s, hidden))
	}
	return found.(engine.Access)
}

func (c *Connector) connect(s scope.Scope, hidden []string) engine.Access {
	cfg := c.Config.Copy()
	if s.Role != "" {
		cfg.Credentials = awssdk.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(c.Config), s.Role,
			func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = sessionName(s) }))
	}
	// The scope's Spot secret is in the stack's keeping, so the worker's own role reads it.
	clouds := provider.FromEnv(c.settingsOf(s), aws.NewSecrets(c.Config))
	clouds.AWS = func(context.Context) (awssdk.Config, error) { return cfg, nil }
	return engine.Access{Catalog: clouds.Catalog(), Alarms: clouds.Alarms(), Checks: clouds.Checks(), LookUps: clouds.LookUps(aws.NewLookUps(cfg, hidden...))}
}

// settingsOf puts the scope's defaults in place of the stack's.
func (c *Connector) settingsOf(s scope.Scope) func(string) string {
	own := map[string]string{}
	if s.SpotAccount != "" {
		own["SPOTINST_ACCOUNT"] = s.SpotAccount
	}
	if s.SpotSecret != "" {
		own["SPOTINST_TOKEN"], own[aws.EnvSpotSecret] = "", s.SpotSecret
	}
	if i := slices.IndexFunc(s.GCPProjects, func(project string) bool { return !strings.Contains(project, "*") }); i >= 0 {
		own["GOOGLE_CLOUD_PROJECT"] = s.GCPProjects[i]
	}
	return func(name string) string {
		if value, ok := own[name]; ok {
			return value
		}
		return c.Getenv(name)
	}
}

// sessionName tells the scopes apart in CloudTrail.
func sessionName(s scope.Scope) string {
	const longest = 64
	name := "specdrop-" + strings.ReplaceAll(strings.TrimSuffix(s.Prefix, "/"), "/", ".")
	return name[:min(len(name), longest)]
}
