// Package deploymentmanager simulates Google Cloud Deployment Manager v2.
package deploymentmanager

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const (
	pathPrefix  = "/deploymentmanager/v2/"
	pageSize    = 500
	dailyWrites = 1000
	timeLayout  = "2006-01-02T15:04:05.000-07:00"
)

type (
	apiError = core.GoogleError
	output   map[string]any
	handler  func(*call) (output, *apiError)
)

var endpoints = []struct {
	operation    string
	method, path string
	handle       handler
}{
	{"insert", http.MethodPost, "deployments", metered(insertDeployment)},
	{"list", http.MethodGet, "deployments", listDeployments},
	{"get", http.MethodGet, "deployments/{deployment}", onDeployment(getDeployment)},
	{"update", http.MethodPut, "deployments/{deployment}", metered(onDeployment(updateDeployment))},
	{"patch", http.MethodPatch, "deployments/{deployment}", metered(onDeployment(updateDeployment))},
	{"delete", http.MethodDelete, "deployments/{deployment}", onDeployment(deleteDeployment)},
	{"stop", http.MethodPost, "deployments/{deployment}/stop", metered(onDeployment(stopDeployment))},
	{"cancelPreview", http.MethodPost, "deployments/{deployment}/cancelPreview", metered(onDeployment(cancelPreview))},
	{"manifests.get", http.MethodGet, "deployments/{deployment}/manifests/{manifest}", onDeployment(getManifest)},
	{"resources.list", http.MethodGet, "deployments/{deployment}/resources", onDeployment(listResources)},
	{"operations.get", http.MethodGet, "operations/{operation}", getOperation},
}

type call struct {
	*core.Request
	tx      *core.Tx
	project string
	params  core.Params
}

type Service struct{ core.GoogleService }

func (Service) Name() string { return "deploymentmanager" }

func (Service) Route(r *core.Request) (core.Route, bool) {
	if !strings.HasPrefix(r.URL.Path, pathPrefix) {
		return core.Route{}, false
	}
	write := r.Method != http.MethodGet
	for _, e := range endpoints {
		if params, ok := r.Match(e.method + " " + pathPrefix + "projects/{project}/global/" + e.path); ok {
			return core.Route{Operation: e.operation, Write: write, Handle: func(tx *core.Tx) core.Response {
				return core.GoogleAnswer(e.handle(&call{r, tx, params["project"], params}))
			}}, true
		}
	}
	return core.UnknownGoogleRoute(r), true
}

// writeCounts are keyed by project and day.
const writeCounts core.Table[int] = "deploymentmanager.writes"

// metered counts accepted calls against the project's quota for the UTC day.
func metered(handle handler) handler {
	return func(c *call) (output, *apiError) {
		day := c.tx.Now.Format(time.DateOnly)
		used, _ := writeCounts.Get(c.tx, c.project, day)
		if used >= dailyWrites {
			return nil, core.GoogleErrorf(http.StatusForbidden, "dailyLimitExceeded", "Quota exceeded: project %s may make %d write requests a day", c.project, dailyWrites)
		}
		writeCounts.Put(c.tx, used+1, c.project, day)
		return handle(c)
	}
}

func invalid(format string, args ...any) *apiError {
	return core.GoogleErrorf(http.StatusBadRequest, "invalid", format, args...)
}

// path names an object of the project, such as path("deployments", "web").
func (c *call) path(parts ...string) string {
	return "projects/" + c.project + "/global/" + strings.Join(parts, "/")
}

func (c *call) link(parts ...string) string {
	return "https://www.googleapis.com" + pathPrefix + c.path(parts...)
}

func (c *call) notFound(parts ...string) *apiError {
	return core.GoogleErrorf(http.StatusNotFound, "notFound", "The object '%s' is not found.", c.path(parts...))
}

// nextID is above 2^53, as real ids are, so a client that reads one as a float loses digits.
func (c *call) nextID() string { return strconv.FormatUint(1<<62+c.tx.Next("deploymentmanager"), 10) }

// page lists, under member, the items of the sorted names that the query asks for.
func (c *call) page(member string, names []string, item func(name string) output) (output, *apiError) {
	if c.Query.Has("filter") || c.Query.Has("orderBy") {
		return nil, invalid("The sandbox does not model filter or orderBy")
	}
	size := pageSize
	if c.Query.Has("maxResults") {
		asked, err := strconv.Atoi(c.Query.Get("maxResults"))
		if err != nil || asked < 0 || asked > pageSize {
			return nil, invalid("maxResults must be between 0 and %d", pageSize)
		}
		if asked > 0 {
			size = asked
		}
	}
	page, next, ok := core.Page(names, c.Query.Get("pageToken"), size)
	if !ok {
		return nil, invalid("Invalid value for pageToken")
	}
	var items []output
	for _, name := range page {
		items = append(items, item(name))
	}
	result := output{"nextPageToken": next}
	if len(items) > 0 {
		result[member] = items
	}
	return result.withoutBlanks(), nil
}

// withoutBlanks drops empty strings, which Google leaves out.
func (o output) withoutBlanks() output {
	for name, value := range o {
		if value == "" {
			delete(o, name)
		}
	}
	return o
}
