// Package sns simulates the list of topics, and their tags. Nothing can be published.
package sns

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	pageSize = 100
	notFound = "ResourceNotFound"
	// standardTopic is in every region.
	standardTopic = "alerts"
)

type topic struct {
	ARN  string
	Tags map[string]string
}

// topics are keyed by region and ARN.
const topics core.Table[topic] = "sns.topic"

func Service() core.Service {
	return &query.API{
		Service: "sns", Version: "2010-03-31", Namespace: "http://sns.amazonaws.com/doc/2010-03-31/",
		Statuses: map[string]int{notFound: http.StatusNotFound},
		Actions:  map[string]query.Action{"ListTopics": listTopics, "ListTagsForResource": listTags},
	}
}

func arnOf(region, name string) string {
	return "arn:aws:sns:" + region + ":" + query.Account + ":" + name
}

func listTopics(c query.Call, in query.Doc) (query.Doc, *query.Error) {
	all := map[string]query.Doc{}
	for _, arn := range append(topics.Names(c.Tx, c.Region), arnOf(c.Region, standardTopic)) {
		all[arn] = query.Doc{"TopicArn": arn}
	}
	page, next, refused := query.Page(all, in.Text("NextToken"), pageSize)
	return query.Doc{"Topics": page, "NextToken": next}, query.If(refused != nil, "InvalidParameter", "Invalid parameter: NextToken")
}

func listTags(c query.Call, in query.Doc) (query.Doc, *query.Error) {
	arn := in.Text("ResourceArn")
	t, found := topics.Get(c.Tx, c.Region, arn)
	var tags []query.Doc
	for _, key := range slices.Sorted(maps.Keys(t.Tags)) {
		tags = append(tags, query.Doc{"Key": key, "Value": t.Tags[key]})
	}
	return query.Doc{"Tags": tags}, cmp.Or(in.Require("ResourceArn"), query.If(!found && arn != arnOf(c.Region, standardTopic), notFound, "Resource does not exist"))
}

// Setup adds topics to a region.
type Setup struct {
	Store  *core.Store
	Region string
}

// AddTopic gives the ARN.
func (s Setup) AddTopic(name string, tags map[string]string) string {
	arn := arnOf(s.Region, name)
	_ = s.Store.Update(func(tx *core.Tx) error { // The store keeps a storage error, for Close to report.
		topics.Put(tx, topic{arn, tags}, s.Region, arn)
		return nil
	})
	return arn
}
