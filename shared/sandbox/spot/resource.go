package spot

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
)

// kind declares one type of resource. All kinds are created, read, updated and deleted alike.
type kind struct {
	// name ends the names of its operations, as in CreateGroup.
	name     string
	path     string
	wrapper  string
	idPrefix string
	itemKind string
	notFound string
	// required and fixed are dotted paths. An update may not mention a fixed one.
	required []string
	fixed    []string
	defaults document
	// launch checks a document, and says which instances it asks for.
	launch  func(document) (launch, *apiError)
	actions []endpoint
}

// resource is a stored object of any kind.
type resource struct {
	ID       string
	Account  string
	Document document
	Fleet    fleet
}

// serverFields are set by the API alone.
var serverFields = []string{"id", "createdAt", "updatedAt"}

func (k *kind) table() core.Table[resource] { return core.Table[resource]("spot." + k.wrapper) }

func (k *kind) root() string { return "body:" + k.wrapper + "." }

func (k *kind) resourceEndpoints() []endpoint {
	return []endpoint{
		{"Create" + k.name, http.MethodPost, "", createResource},
		{"List" + k.name + "s", http.MethodGet, "", listResources},
		{"Get" + k.name, http.MethodGet, "/{id}", reading(getResource)},
		{"Update" + k.name, http.MethodPut, "/{id}", changing(updateResource)},
		{"Delete" + k.name, http.MethodDelete, "/{id}", reading(deleteResource)},
	}
}

type resourceHandler func(*call, *resource) (reply, *apiError)

// reading hands over the resource that the path names, as it is by now.
func reading(handle resourceHandler) func(*call) (reply, *apiError) {
	return func(c *call) (reply, *apiError) {
		r, found := c.kind.table().Get(c.tx, c.account, c.params["id"])
		if !found {
			return reply{}, refuse(c.kind.notFound, "%s %s does not exist", c.kind.name, c.params["id"])
		}
		r.Fleet.advance(c.tx)
		return handle(c, &r)
	}
}

// changing is reading, and then saves the resource.
func changing(handle resourceHandler) func(*call) (reply, *apiError) {
	return reading(func(c *call, r *resource) (reply, *apiError) {
		result, refused := handle(c, r)
		c.kind.save(c.tx, r)
		return result, refused
	})
}

func (k *kind) save(tx *core.Tx, r *resource) { k.table().Put(tx, *r, r.Account, r.ID) }

// patch merges a change into the resource, and starts or ends instances to match its size.
func (k *kind) patch(tx *core.Tx, r *resource, change document) *apiError {
	doc, refused := merge(r.Document, change, fmt.Appendf(nil, `{"updatedAt":%q}`, tx.Now.Format(documentTime)))
	if refused != nil {
		return refused
	}
	var content fields
	if refused := decode(doc, k.root(), &content); refused != nil {
		return refused
	}
	if refused := content.require(k.root(), k.required...); refused != nil {
		return refused
	}
	if r.Document, refused = merge(k.defaults, doc); refused != nil {
		return refused
	}
	wanted, refused := k.launch(r.Document)
	if refused != nil {
		return refused
	}
	r.Fleet.configure(tx, wanted)
	return nil
}

// patchFromBody applies the request's document, unless it mentions a forbidden field.
func (c *call) patchFromBody(r *resource, forbidden []string) (reply, *apiError) {
	change, content, refused := unwrap(c.Body, c.kind.wrapper)
	if refused != nil {
		return reply{}, refused
	}
	for _, path := range forbidden {
		if _, present := content.lookup(path); present {
			return reply{}, invalid(c.kind.root()+path, "is not allowed")
		}
	}
	if refused := c.kind.patch(c.tx, r, change); refused != nil {
		return reply{}, refused
	}
	return getResource(c, r)
}

func createResource(c *call) (reply, *apiError) {
	r := &resource{ID: c.tx.NextID(c.kind.idPrefix), Account: c.account, Fleet: fleet{Serial: c.tx.Next("spot.fleet")}}
	r.Document = fmt.Appendf(nil, `{"id":%q,"createdAt":%q}`, r.ID, c.tx.Now.Format(documentTime))
	result, refused := c.patchFromBody(r, serverFields)
	c.kind.save(c.tx, r)
	return result, refused
}

func listResources(c *call) (reply, *apiError) {
	result := reply{kind: c.kind.itemKind}
	for _, r := range c.kind.table().List(c.tx, c.account) {
		result.items = append(result.items, r.Document)
	}
	return result, nil
}

func getResource(c *call, r *resource) (reply, *apiError) {
	return reply{c.kind.itemKind, []any{r.Document}}, nil
}

func updateResource(c *call, r *resource) (reply, *apiError) {
	return c.patchFromBody(r, slices.Concat(serverFields, c.kind.fixed))
}

func deleteResource(c *call, r *resource) (reply, *apiError) {
	c.kind.table().Delete(c.tx, r.Account, r.ID)
	return reply{}, nil
}
