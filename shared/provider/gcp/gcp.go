// Package gcp holds the Google Cloud kinds.
package gcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/option"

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
}

func Kinds(settings Settings) []resource.Kind {
	return []resource.Kind{newDeployments(newCloud(settings))}
}

const (
	requestTimeout = 30 * time.Second
	// A project is an id, perhaps under a domain, or a number.
	projectPattern = `^([a-z0-9][-a-z0-9.]*:)?[a-z0-9][-a-z0-9]*$`
	projectInWords = "a Google Cloud project id, such as shop-prod"
)

var validProject = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(projectPattern) })

// cloud is what the kinds share: a default project and one signed-in client.
type cloud struct {
	settings Settings
	plain    *http.Client
	signedIn *http.Client // nil without credentials
}

func newCloud(settings Settings) *cloud {
	c := &cloud{settings: settings, plain: cmp.Or(settings.HTTPClient, &http.Client{Timeout: requestTimeout})}
	if settings.Key != nil {
		c.signedIn = signIn(c.plain, keyExchange{settings.Key, c.plain})
	}
	return c
}

// clientOptions always name an HTTP client. Without one, Google's libraries
// would search for default credentials and probe a metadata server.
func (c *cloud) clientOptions(endpoint string) ([]option.ClientOption, error) {
	client := c.signedIn
	if c.settings.URL != "" {
		root, err := url.Parse(c.settings.URL)
		if err != nil || root.Scheme != "http" && root.Scheme != "https" || root.Hostname() == "" ||
			root.User != nil || strings.ContainsAny(c.settings.URL, "?#") {
			return nil, resource.Refuse(errors.New("SPECDROP_GCP_URL must be an http or https address with no user, query or fragment, such as http://127.0.0.1:8080"))
		}
		client, endpoint = c.plain, strings.TrimRight(root.String(), "/")+"/"
	}
	if client == nil {
		return nil, resource.Refuse(errors.New("specdrop has no Google Cloud credentials: give it a service-account key (SPECDROP_GCP_SECRET), or a stand-in (SPECDROP_GCP_URL)"))
	}
	return []option.ClientOption{option.WithHTTPClient(client), option.WithEndpoint(endpoint)}, nil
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
