// Package sts tells a caller which simulated account it is in.
package sts

import (
	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

func Service() core.Service {
	return &query.API{
		Service: "sts", Version: "2011-06-15", Namespace: "https://sts.amazonaws.com/doc/2011-06-15/",
		Actions: map[string]query.Action{"GetCallerIdentity": getCallerIdentity},
	}
}

func getCallerIdentity(query.Call, query.Doc) (query.Doc, *query.Error) {
	return query.Doc{"Account": query.Account, "Arn": "arn:aws:iam::" + query.Account + ":root", "UserId": query.Account}, nil
}
