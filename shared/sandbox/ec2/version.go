package ec2

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	maxVersions    = 10_000
	missingVersion = "InvalidLaunchTemplateId.VersionNotFound"
)

type Version struct {
	Number      int
	Description string
	CreatedAt   time.Time
	// Data is spelled as in a request: ImageId, SecurityGroupId, BlockDeviceMapping.
	Data query.Doc
}

// Version takes a number, $Latest or $Default.
func (t Template) Version(name string) (Version, bool) {
	number, _ := strconv.Atoi(name)
	switch name {
	case "$Latest":
		number = t.LatestVersion()
	case "$Default":
		number = t.DefaultVersion
	}
	i := slices.IndexFunc(t.Versions, func(v Version) bool { return v.Number == number })
	if i < 0 {
		return Version{}, false
	}
	return t.Versions[i], true
}

func (t Template) version(name string) (Version, *refusal) {
	v, found := t.Version(name)
	return v, query.If(!found, missingVersion, "Could not find launch template version %s for template %s", name, t.ID)
}

func (t *Template) addVersion(c call, in, data doc) *refusal {
	t.VersionsMade++
	t.Versions = append(t.Versions, Version{t.VersionsMade, in.Text("VersionDescription"), c.Now, data})
	return cmp.Or(
		query.If(len(data) == 0, "MissingParameter", "The request must contain the parameter LaunchTemplateData"),
		query.If(data.Count("InstanceType", "InstanceRequirements") > 1, "InvalidParameterCombination", "InstanceType and InstanceRequirements cannot both be specified"),
		data.CheckUserData("InvalidUserData.Malformed"),
		query.InvalidIf(len([]rune(in.Text("VersionDescription"))) > 255, "VersionDescription is longer than 255 characters"),
		query.If(len(t.Versions) > maxVersions, "LaunchTemplateVersionLimitExceeded", "A launch template holds at most %d versions", maxVersions),
	)
}

func (t Template) versionInfo(v Version) doc {
	return doc{
		"launchTemplateId": t.ID, "launchTemplateName": t.Name, "createTime": v.CreatedAt.Format(time.RFC3339), "createdBy": creator,
		"versionNumber": strconv.Itoa(v.Number), "versionDescription": v.Description,
		"defaultVersion":     strconv.FormatBool(v.Number == t.DefaultVersion),
		"launchTemplateData": respell("LaunchTemplateData", v.Data),
	}.WithoutEmpty()
}

func createVersion(c call, t Template, in doc) (doc, *refusal) {
	var source Version
	var refused *refusal
	if in.Has("SourceVersion") {
		source, refused = t.version(in.Text("SourceVersion"))
	}
	if refused := cmp.Or(refused, t.addVersion(c, in, source.Data.With(in.Doc("LaunchTemplateData")))); refused != nil {
		return nil, refused
	}
	t.save(c.Tx)
	return doc{"launchTemplateVersion": t.versionInfo(t.Versions[len(t.Versions)-1])}, nil
}

// describeVersions lists the newest first.
func describeVersions(_ call, t Template, in doc) (doc, *refusal) {
	filters, refused := in.Filters("Filter", "Value", "image-id", "instance-type", "is-default-version")
	var chosen []Version
	for _, name := range in.Texts("LaunchTemplateVersion") {
		v, missing := t.version(name)
		chosen, refused = append(chosen, v), cmp.Or(refused, missing)
	}
	if refused != nil {
		return nil, refused
	}
	if chosen == nil {
		chosen = t.Versions
	}
	found := map[string]doc{}
	for _, v := range chosen {
		facets := query.Facets{
			"image-id": {v.Data.Text("ImageId")}, "instance-type": {v.Data.Text("InstanceType")},
			"is-default-version": {strconv.FormatBool(v.Number == t.DefaultVersion)},
		}
		if facets.Match(filters) && v.Number >= in.Int("MinVersion") && v.Number <= cmp.Or(in.Int("MaxVersion"), v.Number) {
			found[fmt.Sprintf("%010d", 1<<30-v.Number)] = t.versionInfo(v)
		}
	}
	return page(in, "launchTemplateVersionSet", found)
}

func deleteVersions(c call, t Template, in doc) (doc, *refusal) {
	var deleted, kept []doc
	for _, name := range in.Texts("LaunchTemplateVersion") {
		number, err := strconv.Atoi(name)
		if err != nil {
			return nil, query.Invalid("%q is not a version number", name)
		}
		item := doc{"launchTemplateId": t.ID, "launchTemplateName": t.Name, "versionNumber": number}
		switch _, found := t.Version(name); {
		case !found:
			kept = append(kept, item.With(doc{"responseError": doc{"code": "launchTemplateVersionDoesNotExist", "message": "The launch template version does not exist."}}))
		case number == t.DefaultVersion:
			kept = append(kept, item.With(doc{"responseError": doc{"code": "unexpectedError", "message": "The default version cannot be deleted."}}))
		default:
			t.Versions = slices.DeleteFunc(t.Versions, func(v Version) bool { return v.Number == number })
			deleted = append(deleted, item)
		}
	}
	t.save(c.Tx)
	return doc{"successfullyDeletedLaunchTemplateVersionSet": deleted, "unsuccessfullyDeletedLaunchTemplateVersionSet": kept}, in.Require("LaunchTemplateVersion")
}
