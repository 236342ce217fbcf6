// Package cloudformation simulates the list of what stacks export. It has no stacks.
package cloudformation

import (
	"strings"

	"github.com/specdrop/specdrop/shared/sandbox/ec2"
	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const pageSize = 100

type export struct{ Name, Value string }

// exports are keyed by region and name.
const exports core.Table[export] = "cloudformation.export"

func Service() core.Service {
	return &query.API{
		Service: "cloudformation", Version: "2010-05-15", Namespace: "http://cloudformation.amazonaws.com/doc/2010-05-15/",
		Actions: map[string]query.Action{"ListExports": listExports},
	}
}

// standardExports describe the network that every region has.
func standardExports(region string) []export {
	return []export{
		{"network-VpcId", ec2.DefaultVPCID(region)},
		{"network-PrivateSubnetIds", strings.Join(ec2.PrivateSubnetIDs(region), ",")},
	}
}

func listExports(c query.Call, in query.Doc) (query.Doc, *query.Error) {
	stack := "arn:aws:cloudformation:" + c.Region + ":" + query.Account + ":stack/network/00000000-0000-4000-8000-000000000001"
	all := map[string]query.Doc{}
	for _, e := range append(standardExports(c.Region), exports.List(c.Tx, c.Region)...) {
		all[e.Name] = query.Doc{"Name": e.Name, "Value": e.Value, "ExportingStackId": stack}
	}
	page, next, refused := query.Page(all, in.Text("NextToken"), pageSize)
	return query.Doc{"Exports": page, "NextToken": next}, query.InvalidIf(refused != nil, "The next token is not valid")
}

// Setup adds exports to a region.
type Setup struct {
	Store  *core.Store
	Region string
}

// SetExport adds an export, or changes its value.
func (s Setup) SetExport(name, value string) {
	_ = s.Store.Update(func(tx *core.Tx) error { // The store keeps a storage error, for Close to report.
		exports.Put(tx, export{name, value}, s.Region, name)
		return nil
	})
}
