// Package inframanager simulates Google Cloud Infrastructure Manager (config/v1).
package inframanager

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

const (
	pathPrefix       = "/v1/projects/"
	defaultPageSize  = 500
	largestPageSize  = 1000
	changesPerMinute = 20
	// maxObjects is the quota for deployments, and the one for previews.
	maxObjects = 1000
)

type (
	apiError = core.GoogleError
	output   map[string]any
	handler  func(*call) (output, *apiError)
)

var endpoints = []struct {
	operation string
	method    string
	// verb is what follows a colon at the end of the path.
	path, verb string
	handle     handler
}{
	{"deployments.create", http.MethodPost, "deployments", "", once(createDeployment)},
	{"deployments.list", http.MethodGet, "deployments", "", listDeployments},
	{"deployments.get", http.MethodGet, "deployments/{id}", "", onDeployment(getDeployment)},
	{"deployments.patch", http.MethodPatch, "deployments/{id}", "", once(onDeployment(patchDeployment))},
	{"deployments.delete", http.MethodDelete, "deployments/{id}", "", once(onDeployment(deleteDeployment))},
	{"deployments.lock", http.MethodPost, "deployments/{id}", "lock", onDeployment(lockDeployment)},
	{"deployments.unlock", http.MethodPost, "deployments/{id}", "unlock", onDeployment(unlockDeployment)},
	{"deployments.exportLock", http.MethodGet, "deployments/{id}", "exportLock", onDeployment(exportLock)},
	{"revisions.list", http.MethodGet, "deployments/{id}/revisions", "", onDeployment(listRevisions)},
	{"revisions.get", http.MethodGet, "deployments/{id}/revisions/{revision}", "", onRevision(getRevision)},
	{"resources.list", http.MethodGet, "deployments/{id}/revisions/{revision}/resources", "", onRevision(listResources)},
	{"operations.list", http.MethodGet, "operations", "", listOperations},
	{"operations.get", http.MethodGet, "operations/{id}", "", getOperation},
	{"operations.cancel", http.MethodPost, "operations/{id}", "cancel", cancelOperation},
	{"previews.create", http.MethodPost, "previews", "", once(createPreview)},
	{"previews.get", http.MethodGet, "previews/{id}", "", onPreview(getPreview)},
	{"previews.delete", http.MethodDelete, "previews/{id}", "", once(onPreview(deletePreview))},
	{"resourceChanges.list", http.MethodGet, "previews/{id}/resourceChanges", "", onPreview(listResourceChanges)},
}

type call struct {
	*core.Request
	tx *core.Tx
	// parent is projects/{project}/locations/{location}, the scope of every table and quota.
	parent string
	params core.Params
}

type Service struct{ core.GoogleService }

func (Service) Name() string { return "inframanager" }

func (Service) Route(r *core.Request) (core.Route, bool) {
	if !strings.HasPrefix(r.URL.Path, pathPrefix) {
		return core.Route{}, false
	}
	if params, ok := r.Match("GET " + pathPrefix + "{project}/locations"); ok {
		return core.Route{Operation: "locations.list", Handle: func(tx *core.Tx) core.Response {
			return core.GoogleAnswer(listLocations(&call{Request: r, tx: tx, params: params}))
		}}, true
	}
	write := r.Method != http.MethodGet
	for _, e := range endpoints {
		params, ok := r.Match(e.method + " " + pathPrefix + "{project}/locations/{location}/" + e.path)
		id, verb, _ := strings.Cut(params["id"], ":")
		if !ok || verb != e.verb {
			continue
		}
		params["id"] = id
		return core.Route{Operation: e.operation, Write: write, Handle: func(tx *core.Tx) core.Response {
			c := &call{r, tx, "projects/" + params["project"] + "/locations/" + params["location"], params}
			if write && !c.withinQuota() {
				return core.GoogleErrorf(http.StatusTooManyRequests, "rateLimitExceeded",
					"Quota exceeded: %s may make %d changing requests per minute", c.parent, changesPerMinute).Response()
			}
			return core.GoogleAnswer(e.handle(c))
		}}, true
	}
	return core.UnknownGoogleRoute(r), true
}

// recentChanges are the times of a parent's accepted changing requests.
const recentChanges core.Table[[]time.Time] = "inframanager.changes"

func (c *call) withinQuota() bool {
	times, _ := recentChanges.Get(c.tx, c.parent)
	times = slices.DeleteFunc(times, func(at time.Time) bool { return c.tx.Now.Sub(at) >= time.Minute })
	recentChanges.Put(c.tx, append(times, c.tx.Now), c.parent)
	return len(times) < changesPerMinute
}

func invalid(format string, args ...any) *apiError {
	return core.GoogleErrorf(http.StatusBadRequest, "invalid", format, args...)
}

func notFound(name string) *apiError {
	return core.GoogleErrorf(http.StatusNotFound, "notFound", "Resource '%s' was not found", name)
}

// checkRoom refuses a new object whose name is taken, or that would be one too many.
func checkRoom(name string, taken bool, count int) *apiError {
	switch {
	case taken:
		return core.GoogleErrorf(http.StatusConflict, "alreadyExists", "Resource '%s' already exists", name)
	case count >= maxObjects:
		return core.GoogleErrorf(http.StatusForbidden, "quotaExceeded", "Quota exceeded: '%s' would be more than the %d that a location holds", name, maxObjects)
	}
	return nil
}

// page lists, under member and in order of name, the items that the query asks for.
func (c *call) page(member string, items []output) (output, *apiError) {
	if c.Query.Has("filter") || c.Query.Has("orderBy") {
		return nil, invalid("The sandbox does not model filter or orderBy")
	}
	size, err := strconv.Atoi(c.Query.Get("pageSize"))
	if err != nil && c.Query.Has("pageSize") || size < 0 {
		return nil, invalid("pageSize must be a whole number that is not negative")
	}
	if size == 0 {
		size = defaultPageSize
	}
	byName := map[string]output{}
	for _, item := range items {
		byName[item["name"].(string)] = item
	}
	names, next, ok := core.Page(slices.Sorted(maps.Keys(byName)), c.Query.Get("pageToken"), min(size, largestPageSize))
	if !ok {
		return nil, invalid("Invalid value for pageToken")
	}
	result := output{}
	if next != "" {
		result["nextPageToken"] = next
	}
	var listed []output
	for _, name := range names {
		listed = append(listed, byName[name])
	}
	if len(listed) > 0 {
		result[member] = listed
	}
	return result, nil
}
