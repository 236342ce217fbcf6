package spot

import (
	"context"
	"maps"
	"net/url"

	"github.com/specdrop/specdrop/shared/provider/awsapi"
	"github.com/specdrop/specdrop/shared/resource"
)

var (
	_ resource.Finder = (*collection)(nil)
	_ resource.Guided = (*collection)(nil)
)

// Find goes by the tags that an object gives its instances, as it has none of its own.
func (c *collection) Find(ctx context.Context, place resource.Place, tags resource.Tags) (ids []string, err error) {
	conn, err := c.api.connect(ctx, place)
	if err != nil {
		return nil, err
	}
	listing := get(c.path)
	if place.Parent != "" {
		listing.query = url.Values{c.declaration.ParentProperty: {place.Parent}}
	}
	docs, err := conn.objects(ctx, listing)
	for _, doc := range docs {
		maps.Copy(doc, resource.AsValues(doc["config"])) // The list of managed instances nests each one's settings.
		live := c.live(doc)
		if c.foreignType(doc) == "" && (place.Parent != "" || live.Region == place.Region) && tags.AreOn(live.Properties["tags"]) {
			ids = append(ids, live.ID)
		}
	}
	return ids, err
}

func (*collection) ImportGuide() resource.ImportGuide {
	return resource.ImportGuide{
		Links: []resource.Link{
			{Path: "targetGroupArns", Type: awsapi.TargetGroupType, ByID: true},
			{Path: "loadBalancers.arn", Type: awsapi.TargetGroupType, ByID: true},
		},
		Files: []resource.File{{Path: "userData", Name: "user-data"}, {Path: "shutdownScript", Name: "shutdown"}},
	}
}
