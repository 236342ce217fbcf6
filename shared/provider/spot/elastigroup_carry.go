package spot

import (
	"context"
	"net/http"

	"github.com/specdrop/specdrop/shared/resource"
)

var _ resource.Carrier = (*elastigroup)(nil)

// Attachments are the settings that the group has and its spec lacks, among those that are
// never read back as properties, such as a Route 53 integration. Spot may mask a secret, so one that holds any is lost.
func (g *elastigroup) Attachments(ctx context.Context, ref resource.Ref) ([]resource.Attachment, error) {
	group, err := g.readAt(ctx, ref)
	if err != nil {
		return nil, err
	}
	var attachments []resource.Attachment
	for i := range g.declaration.Properties {
		if p := &g.declaration.Properties[i]; p.Has(resource.Unread) && !ref.Properties.Has(p.Name) && !resource.IsEmpty(group.Get(p.Path)) {
			attachments = append(attachments, resource.Attachment{Name: p.Name, Description: "the setting " + p.Name, Lost: p.Contains(resource.Secret)})
		}
	}
	return attachments, nil
}

// Carry leaves alone what the successor's own spec sets.
func (g *elastigroup) Carry(ctx context.Context, from, to resource.Ref, attachments []resource.Attachment) error {
	group, err := g.readAt(ctx, from)
	if err != nil {
		return resource.BeforeWrite(err)
	}
	patch := resource.Document{}
	for _, attachment := range attachments {
		if p := g.declaration.Property(attachment.Name); p != nil && !attachment.Lost && !to.Properties.Has(p.Name) && group.Get(p.Path) != nil {
			patch.Set(p.Path, group.Get(p.Path))
		}
	}
	conn, path, err := g.open(ctx, to)
	if err != nil || len(patch) == 0 {
		return err
	}
	_, err = g.pastRolls(ctx, to, func() (resource.Document, error) {
		return conn.one(ctx, request{method: http.MethodPut, path: path, body: resource.Document{g.wrapper: patch}})
	}, rollSettings(to.Properties))
	return err
}

func (g *elastigroup) readAt(ctx context.Context, ref resource.Ref) (resource.Document, error) {
	conn, err := g.api.connect(ctx, ref.Place)
	if err != nil {
		return nil, err
	}
	return g.read(ctx, conn, ref.ID)
}
