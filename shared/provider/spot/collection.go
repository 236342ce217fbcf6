package spot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"

	"github.com/specdrop/specdrop/shared/resource"
)

// collection is what Spot's kinds have in common: they are all listed, read, created, patched and deleted alike.
type collection struct {
	api         *api
	declaration *resource.Declaration
	path        string
	// wrapper is the key that holds the object in a request.
	wrapper string
	// notFound is the error code for an object that does not exist.
	notFound string
}

func (c *collection) Declaration() *resource.Declaration { return c.declaration }

func (c *collection) Locate(ctx context.Context, config resource.Config, properties resource.Values) (resource.Place, error) {
	if !resource.IsKnown(properties["region"]) {
		return resource.Place{}, resource.Refuse(errors.New("region cannot depend on a resource that does not exist yet"))
	}
	region := cmp.Or(properties.Text("region"), config["aws:region"], regionOfZones(properties))
	if region == "" {
		return resource.Place{}, resource.Refuse(errors.New("no region: set the region property, or aws:region in the spec's config"))
	}
	found, err := c.api.credentials(ctx, config["spotinst:account"])
	if err != nil {
		return resource.Place{}, err
	}
	return resource.Place{Cloud: "spot", Account: found.Account, Region: region}, nil
}

var regionInZone = regexp.MustCompile(`^[a-z]+(-[a-z]+)+-\d+`)

// regionOfZones serves objects that name zones and no region, which the API allows.
func regionOfZones(properties resource.Values) string {
	return regionInZone.FindString(cmp.Or(properties.Strings("availabilityZones")...))
}

func (c *collection) Observe(ctx context.Context, q resource.Query) ([]resource.Live, error) {
	if len(q.IDs)+len(q.Names) == 0 {
		return nil, nil
	}
	conn, err := c.api.connect(ctx, q.Place)
	if err != nil {
		return nil, err
	}
	var found []resource.Live
	if len(q.IDs) != 1 || len(q.Names) > 0 {
		if found, err = c.search(ctx, conn, q); err != nil {
			return nil, err
		}
	}
	// A list may lag or be cut short, and what is taken for gone is created again. So only Spot's word counts.
	for _, id := range q.IDs {
		if slices.ContainsFunc(found, func(live resource.Live) bool { return live.ID == id }) {
			continue
		}
		switch doc, err := c.read(ctx, conn, id); {
		case err == nil:
			found = append(found, c.live(doc))
		case !hasCode(err, c.notFound):
			return nil, err
		}
	}
	return found, nil
}

// search lists the whole account, as the API has no filter.
func (c *collection) search(ctx context.Context, conn connection, q resource.Query) ([]resource.Live, error) {
	docs, err := conn.list(ctx, get(c.path))
	if err != nil {
		return nil, err
	}
	var found []resource.Live
	for _, doc := range docs {
		byID := slices.Contains(q.IDs, textAt(doc, "id"))
		if !byID && !slices.Contains(q.Names, textAt(doc, "name")) {
			continue
		}
		if live := c.live(doc); byID || live.Properties.Text("region") == q.Place.Region {
			found = append(found, live)
		}
	}
	return found, nil
}

func (c *collection) read(ctx context.Context, conn connection, id string) (resource.Document, error) {
	path, err := under(c.path, id)
	if err != nil {
		return nil, err
	}
	doc, err := conn.one(ctx, get(path))
	if err == nil && textAt(doc, "id") != id {
		return nil, get(path).failed(fmt.Errorf("the reply from Spot is about %q", textAt(doc, "id")))
	}
	return doc, err
}

func (c *collection) live(doc resource.Document) resource.Live {
	properties, outputs := c.declaration.Decode(doc)
	if region := cmp.Or(properties.Text("region"), regionOfZones(properties)); region != "" {
		properties["region"] = region
	}
	return resource.Live{
		ID: textAt(doc, "id"), Name: textAt(doc, "name"), CreatedAt: timeAt(doc, "createdAt"),
		Properties: properties, Outputs: outputs,
	}
}

// open connects to an object's account, and gives the object's path.
func (c *collection) open(ctx context.Context, ref resource.Ref) (connection, string, error) {
	path, err := under(c.path, ref.ID)
	if err != nil {
		return connection{}, "", err
	}
	conn, err := c.api.connect(ctx, ref.Place)
	return conn, path, err
}

func (c *collection) create(ctx context.Context, place resource.Place, properties resource.Values) (resource.Document, error) {
	conn, err := c.api.connect(ctx, place)
	if err != nil {
		return nil, err
	}
	doc := c.declaration.Encode(properties.With(resource.Values{"region": place.Region}))
	return conn.one(ctx, request{method: http.MethodPost, path: c.path, body: resource.Document{c.wrapper: replaceEmptyLists(doc, false)}})
}

func (c *collection) patch(ctx context.Context, u resource.Update, query url.Values) (resource.Document, error) {
	conn, path, err := c.open(ctx, u.Ref)
	if err != nil {
		return nil, err
	}
	body := resource.Document{c.wrapper: replaceEmptyLists(c.declaration.MergePatch(u), true)}
	return conn.one(ctx, request{method: http.MethodPut, path: path, query: query, body: body})
}

// remove takes a nil body for a delete without options.
func (c *collection) remove(ctx context.Context, ref resource.Ref, body resource.Document) error {
	conn, path, err := c.open(ctx, ref)
	if err != nil {
		return err
	}
	if _, err := conn.send(ctx, request{method: http.MethodDelete, path: path, body: body}); !hasCode(err, c.notFound) {
		return err
	}
	return nil
}

// replaceEmptyLists says "none" as Spot's own clients do: by null in a patch, and elsewhere by leaving the list out.
func replaceEmptyLists(block map[string]any, withNull bool) map[string]any {
	replaced := make(map[string]any, len(block))
	for key, value := range block {
		switch v := value.(type) {
		case map[string]any:
			replaced[key] = replaceEmptyLists(v, withNull)
		case []any:
			for _, item := range v {
				if inner, ok := item.(map[string]any); ok {
					item = replaceEmptyLists(inner, false) // A patch does not reach into a list.
				}
				items, _ := replaced[key].([]any)
				replaced[key] = append(items, item)
			}
			if len(v) == 0 && withNull {
				replaced[key] = nil
			}
		default:
			replaced[key] = value
		}
	}
	return replaced
}
