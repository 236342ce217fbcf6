package spot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spotinst/spotinst-sdk-go/spotinst"
	"github.com/spotinst/spotinst-sdk-go/spotinst/client"
	"github.com/spotinst/spotinst-sdk-go/spotinst/credentials"
	"github.com/spotinst/spotinst-sdk-go/spotinst/session"

	"github.com/specdrop/specdrop/shared/resource"
)

const requestTimeout = 30 * time.Second

// api is the way to Spot that all kinds share.
type api struct {
	roster   roster
	hints    hints
	halted   haltedRecycles
	settings Settings
	http     *http.Client
}

func newAPI(settings Settings) *api {
	httpClient := *cmp.Or(settings.HTTPClient, &http.Client{Timeout: requestTimeout})
	httpClient.Transport = transport{next: cmp.Or(httpClient.Transport, http.DefaultTransport)}
	return &api{settings: settings, http: &httpClient}
}

// baseURL is strict because the SDK is not: it drops a path, and takes what it cannot parse for production.
func (a *api) baseURL() (*url.URL, error) {
	if a.settings.URL == "" {
		return spotinst.DefaultBaseURL(), nil
	}
	base, err := url.Parse(strings.TrimSuffix(a.settings.URL, "/"))
	if err != nil || base.Scheme != "https" && base.Scheme != "http" || base.Hostname() == "" ||
		*base != (url.URL{Scheme: base.Scheme, Host: base.Host}) {
		return nil, resource.Refuse(errors.New("SPECDROP_SPOT_URL must be http:// or https://, a host and at most a port, such as http://127.0.0.1:8080"))
	}
	return base, nil
}

// credentials prefers the given account to the operator's.
func (a *api) credentials(ctx context.Context, account string) (Credentials, error) {
	var found Credentials
	if a.settings.Credentials != nil {
		var err error
		if found, err = a.settings.Credentials(ctx); err != nil {
			return Credentials{}, resource.BeforeWrite(fmt.Errorf("getting Spot's credentials: %w", err))
		}
	}
	found = Credentials{Token: strings.TrimSpace(found.Token), Account: strings.TrimSpace(cmp.Or(account, found.Account))}
	switch {
	case found.Token == "":
		return Credentials{}, resource.Refuse(errors.New("no Spot token: set SPOTINST_TOKEN"))
	case strings.ContainsFunc(found.Token, unicode.IsControl):
		return Credentials{}, resource.Refuse(errors.New("SPOTINST_TOKEN holds a line break or another control character"))
	case found.Account == "":
		return Credentials{}, resource.Refuse(errors.New("no Spot account: set SPOTINST_ACCOUNT, or spotinst:account in the spec's config"))
	}
	return found, nil
}

// connection reaches one account.
type connection struct{ session *session.Session }

func (a *api) connect(ctx context.Context, place resource.Place) (connection, error) {
	base, err := a.baseURL()
	if err != nil {
		return connection{}, err
	}
	found, err := a.credentials(ctx, place.Account)
	if err != nil {
		return connection{}, err
	}
	// No logger: the SDK would dump the token into it.
	return connection{session.New(&spotinst.Config{
		BaseURL:     base,
		HTTPClient:  a.http,
		Credentials: credentials.NewStaticCredentials(found.Token, found.Account),
	})}, nil
}

// request is a call for the SDK's raw client. Its typed calls drop nulls, and fail on a harmless change of type in a reply.
type request struct {
	method, path string
	query        url.Values
	body         resource.Document
}

func get(path string) request { return request{method: http.MethodGet, path: path} }

// send returns the reply's items: nil if it has no list of them, and empty if the list is.
func (c connection) send(ctx context.Context, r request) ([]resource.Document, error) {
	return itemsOf[resource.Document](ctx, c, r)
}

func itemsOf[Item any](ctx context.Context, c connection, r request) ([]Item, error) {
	raw := client.NewRequest(r.method, r.path)
	maps.Copy(raw.Params, r.query)
	if r.body != nil {
		raw.Obj = r.body
	}
	response, err := client.New(c.session.Config).Do(ctx, raw)
	if err != nil {
		return nil, r.failed(err)
	}
	defer response.Body.Close()
	var reply struct {
		Response struct{ Items []Item }
	}
	if err := client.DecodeBody(response, &reply); err != nil {
		return nil, r.failed(fmt.Errorf("reading Spot's reply: %w", err))
	}
	return reply.Response.Items, nil
}

// list never takes a reply without a list for an empty one.
func (c connection) list(ctx context.Context, r request) ([]resource.Document, error) {
	return listOf[resource.Document](ctx, c, r)
}

func listOf[Item any](ctx context.Context, c connection, r request) ([]Item, error) {
	items, err := itemsOf[Item](ctx, c, r)
	if err == nil && items == nil {
		return nil, r.failed(errors.New("the reply from Spot has no list of items"))
	}
	return items, err
}

var errNoID = errors.New("the reply from Spot lists an item without an id")

// objects is list for items that each have an id.
func (c connection) objects(ctx context.Context, r request) ([]resource.Document, error) {
	items, err := c.list(ctx, r)
	if slices.ContainsFunc(items, func(item resource.Document) bool { return textAt(item, "id") == "" }) {
		return nil, r.failed(errNoID)
	}
	return items, err
}

// object reads one member of a collection.
func (c connection) object(ctx context.Context, collectionPath, id string) (resource.Document, error) {
	path, err := under(collectionPath, id)
	if err != nil {
		return nil, err
	}
	doc, err := c.one(ctx, get(path))
	if err == nil && textAt(doc, "id") != id {
		return nil, get(path).failed(fmt.Errorf("the reply from Spot is about %q", textAt(doc, "id")))
	}
	return doc, err
}

var errNoItem = errors.New("the reply from Spot lacks the item that was expected")

// one expects a reply with one object, which has an id.
func (c connection) one(ctx context.Context, r request) (resource.Document, error) {
	items, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	if len(items) != 1 || textAt(items[0], "id") == "" {
		return nil, r.failed(errNoItem)
	}
	return items[0], nil
}

func (r request) failed(err error) error {
	return fmt.Errorf("%s %s: %w", r.method, r.path, withoutURL(err))
}

// withoutURL takes off the wrapping that net/http adds.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// under gives the path of one member of a collection. Without an id, the call would go to the whole collection.
func under(path, id string) (string, error) {
	if strings.Trim(id, ".") == "" {
		return "", resource.Refuse(fmt.Errorf("%q is not a Spot id", id))
	}
	return path + "/" + url.PathEscape(id), nil
}

func textAt(doc resource.Document, path string) string {
	text, _ := doc.Get(path).(string)
	return text
}

func timeAt(doc resource.Document, path string) time.Time { return parseTime(textAt(doc, path)) }

// parseTime reads both of the API's ways to write a time. Anything else gives zero.
func parseTime(text string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if at, err := time.Parse(layout, text); err == nil {
			return at.UTC()
		}
	}
	return time.Time{}
}
