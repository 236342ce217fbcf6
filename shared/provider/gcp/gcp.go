// Package gcp holds the Google Cloud kinds.
package gcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/option"

	"github.com/specdrop/specdrop/shared/internal/lazy"
	"github.com/specdrop/specdrop/shared/resource"
)

// Settings are the operator's. Nothing is checked or fetched until a spec uses Google Cloud.
type Settings struct {
	// URL is the root of a stand-in for Google's APIs. It is sent no credentials.
	URL string
	// Project is used when neither the resource nor the spec's config names one.
	Project string
	// HTTPClient is optional.
	HTTPClient *http.Client
	// Key returns a service-account key's JSON. It is called again for each
	// new access token, so a rotated key is picked up.
	Key func(context.Context) ([]byte, error)
	// Federation is the alternative to Key.
	Federation Federation
}

func Kinds(settings Settings) []resource.Kind {
	c := &cloud{settings: settings, plain: cmp.Or(settings.HTTPClient, &http.Client{Timeout: requestTimeout})}
	c.signedIn = sync.OnceValues(c.signIn)
	return []resource.Kind{newDeployments(c), newInfraDeployments(c)}
}

const (
	requestTimeout = 30 * time.Second
	// A project is an id, perhaps under a domain, or a number.
	projectPattern = `^([a-z0-9][-a-z0-9.]*:)?[a-z0-9][-a-z0-9]*$`
	projectInWords = "a Google Cloud project id, such as shop-prod"
)

var validProject = lazy.Regexp(projectPattern)

// cloud is what the kinds share: a default project and one signed-in client.
type cloud struct {
	settings Settings
	plain    *http.Client
	signedIn func() (*http.Client, error)
}

// lazyService always names an HTTP client. Without one, Google's libraries
// would search for default credentials and probe a metadata server.
func lazyService[Service any](c *cloud, endpoint string, build func(context.Context, ...option.ClientOption) (*Service, error)) func() (*Service, error) {
	return sync.OnceValues(func() (*Service, error) {
		client, root, err := c.reach(endpoint)
		if err != nil {
			return nil, resource.Refuse(err)
		}
		return build(context.Background(), option.WithHTTPClient(withWholeReplies(client)), option.WithEndpoint(root))
	})
}

// reach gives the way to an API, or to the stand-in for it.
func (c *cloud) reach(endpoint string) (*http.Client, string, error) {
	if c.settings.URL == "" {
		client, err := c.signedIn()
		return client, endpoint, err
	}
	root, err := url.Parse(c.settings.URL)
	if err != nil || root.Scheme != "http" && root.Scheme != "https" || root.Hostname() == "" ||
		root.User != nil || strings.ContainsAny(c.settings.URL, "?#") {
		return nil, "", errors.New("SPECDROP_GCP_URL must be an http or https address with no user, query or fragment, such as http://127.0.0.1:8080")
	}
	return c.plain, strings.TrimRight(root.String(), "/") + "/", nil
}

func (c *cloud) Locate(_ context.Context, config resource.Config, properties resource.Values) (resource.Place, error) {
	project := cmp.Or(properties.Text("project"), config["gcp:project"], c.settings.Project)
	switch {
	case !resource.IsKnown(properties["project"]):
		return resource.Place{}, resource.Refuse(errors.New("project cannot come from a resource that does not exist yet"))
	case project == "":
		return resource.Place{}, resource.Refuse(errors.New("no Google Cloud project is named: set the project property, the config value gcp:project or GOOGLE_CLOUD_PROJECT"))
	case !validProject().MatchString(project):
		return resource.Place{}, resource.Refuse(fmt.Errorf("the project must be %s", projectInWords))
	}
	return resource.Place{Cloud: "gcp", Account: project}, nil
}
