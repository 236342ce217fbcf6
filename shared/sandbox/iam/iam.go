// Package iam simulates the reads of roles and instance profiles. It checks no permission.
package iam

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

// Role needs only its Name. Path is "/" if it is empty, and Service, which may assume it, EC2.
type Role struct {
	Name, Path, Description, Service string
	Tags                             map[string]string
}

// InstanceProfile holds the Role of that name, or none.
type InstanceProfile struct{ Name, Role string }

// These are keyed by the name in lower case, as IAM's names differ in more than case.
const (
	roles    core.Table[Role]            = "iam.role"
	profiles core.Table[InstanceProfile] = "iam.instance-profile"
)

// Every sandbox has these.
var (
	standardRoles = map[string]Role{
		"codedeploy": {Name: "codedeploy", Description: "Lets CodeDeploy deploy", Service: "codedeploy.amazonaws.com"},
		"web":        {Name: "web", Description: "What web servers act as"},
	}
	standardProfiles = map[string]InstanceProfile{"web": {Name: "web", Role: "web"}}
)

const noSuchEntity = "NoSuchEntity"

var (
	createdAt = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)
	validName = core.Pattern(`^[\w+=,.@-]+$`)
)

func Service() core.Service {
	return &query.API{
		Service: "iam", Version: "2010-05-08", Namespace: "https://iam.amazonaws.com/doc/2010-05-08/",
		Statuses: map[string]int{noSuchEntity: http.StatusNotFound},
		Actions:  map[string]query.Action{"GetRole": getRole, "GetInstanceProfile": getInstanceProfile},
	}
}

func find[T any](tx *core.Tx, table core.Table[T], standard map[string]T, name string) (T, bool) {
	object, found := table.Get(tx, strings.ToLower(name))
	if !found {
		object, found = standard[strings.ToLower(name)]
	}
	return object, found
}

func checkName(name string, longest int) *query.Error {
	return query.InvalidIf(!validName().MatchString(name) || len(name) > longest,
		"A name must have at most %d characters, which are alphanumeric or among +=,.@_-", longest)
}

func uniqueID(prefix, name string) string {
	return fmt.Sprintf("%s0%.8X", prefix, sha256.Sum256([]byte(name)))
}

func arnOf(path string) string { return "arn:aws:iam::" + query.Account + ":" + path }

func (r Role) arn() string { return arnOf("role" + cmp.Or(r.Path, "/") + r.Name) }

// summary is what a profile shows of its role.
func (r Role) summary() query.Doc {
	policy := fmt.Sprintf(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"Service":%q},"Action":"sts:AssumeRole"}]}`,
		cmp.Or(r.Service, "ec2.amazonaws.com"))
	return query.Doc{
		"RoleName": r.Name, "RoleId": uniqueID("AROA", r.Name), "Arn": r.arn(), "Path": cmp.Or(r.Path, "/"),
		"CreateDate": createdAt, "AssumeRolePolicyDocument": url.QueryEscape(policy),
	}
}

func getRole(c query.Call, in query.Doc) (query.Doc, *query.Error) {
	name := in.Text("RoleName")
	role, found := find(c.Tx, roles, standardRoles, name)
	reply := role.summary().With(query.Doc{"Description": role.Description, "MaxSessionDuration": 3600, "RoleLastUsed": query.Doc{"LastUsedDate": c.Now}})
	for _, key := range slices.Sorted(maps.Keys(role.Tags)) {
		tags, _ := reply["Tags"].([]query.Doc)
		reply["Tags"] = append(tags, query.Doc{"Key": key, "Value": role.Tags[key]})
	}
	return query.Doc{"Role": reply.WithoutEmpty()}, cmp.Or(checkName(name, 64), query.If(!found, noSuchEntity, "The role with name %s cannot be found.", name))
}

func getInstanceProfile(c query.Call, in query.Doc) (query.Doc, *query.Error) {
	name := in.Text("InstanceProfileName")
	profile, found := find(c.Tx, profiles, standardProfiles, name)
	var held []query.Doc
	if role, exists := find(c.Tx, roles, standardRoles, profile.Role); exists {
		held = append(held, role.summary())
	}
	reply := query.Doc{
		"InstanceProfileName": profile.Name, "InstanceProfileId": uniqueID("AIPA", profile.Name), "Arn": profile.arn(),
		"Path": "/", "CreateDate": createdAt, "Roles": held,
	}
	return query.Doc{"InstanceProfile": reply}, cmp.Or(checkName(name, 128), query.If(!found, noSuchEntity, "Instance Profile %s cannot be found.", name))
}

func (p InstanceProfile) arn() string { return arnOf("instance-profile/" + p.Name) }

// Setup adds objects, or replaces those of the same name. Each method gives the ARN.
type Setup struct{ Store *core.Store }

func (s Setup) AddRole(role Role) string {
	put(s, roles, role.Name, role)
	return role.arn()
}

func (s Setup) AddInstanceProfile(profile InstanceProfile) string {
	put(s, profiles, profile.Name, profile)
	return profile.arn()
}

func put[T any](s Setup, table core.Table[T], name string, object T) {
	_ = s.Store.Update(func(tx *core.Tx) error { // The store keeps a storage error, for Close to report.
		table.Put(tx, object, strings.ToLower(name))
		return nil
	})
}
