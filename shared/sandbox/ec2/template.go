package ec2

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/specdrop/specdrop/shared/sandbox/internal/core"
	"github.com/specdrop/specdrop/shared/sandbox/internal/query"
)

const (
	maxTemplates = 5000
	creator      = "arn:aws:iam::" + query.Account + ":root"
)

type Template struct {
	Region, ID, Name string
	CreatedAt        time.Time
	DefaultVersion   int
	// Versions are oldest first. VersionsMade counts the deleted ones too.
	Versions     []Version
	VersionsMade int
	Tags         map[string]string
}

// templates are keyed by region and id, and templateIDs by region and name.
const (
	templates   core.Table[Template] = "ec2.template"
	templateIDs core.Table[string]   = "ec2.template-id"
)

var templateName = core.Pattern(`^[a-zA-Z0-9().\-/_]{3,128}$`)

// Templates lists the present state of every region.
func Templates(tx *core.Tx) []Template { return templates.List(tx) }

// Find looks a template up by its id or, failing that, its name.
func Find(tx *core.Tx, region, id, name string) (Template, bool) {
	if id == "" {
		id, _ = templateIDs.Get(tx, region, name)
	}
	return templates.Get(tx, region, id)
}

func (t Template) save(tx *core.Tx) { templates.Put(tx, t, t.Region, t.ID) }

func (t Template) LatestVersion() int { return t.Versions[len(t.Versions)-1].Number }

func (t Template) info() doc {
	info := doc{
		"launchTemplateId": t.ID, "launchTemplateName": t.Name, "createTime": t.CreatedAt.Format(time.RFC3339), "createdBy": creator,
		"defaultVersionNumber": strconv.Itoa(t.DefaultVersion), "latestVersionNumber": strconv.Itoa(t.LatestVersion()),
	}
	if len(t.Tags) > 0 {
		info["tagSet"] = tagSet(t.Tags)
	}
	return info
}

func find(c call, id, name string) (Template, *refusal) {
	t, found := Find(c.Tx, c.Region, id, name)
	return t, cmp.Or(
		query.If(id == "" && name == "", "MissingParameter", "The request must contain a launch template id or name"),
		query.If(id != "" && name != "", "InvalidParameterCombination", "Either provide launch template ID or launch template name, not both"),
		query.If(!found && id != "", "InvalidLaunchTemplateId.NotFound", "The specified launch template, with template ID %s, does not exist.", id),
		query.If(!found, "InvalidLaunchTemplateName.NotFoundException", "The specified launch template, with template name %s, does not exist.", name),
	)
}

// onTemplate makes an action of one that needs the template which a request names.
func onTemplate(action func(c call, t Template, in doc) (doc, *refusal)) query.Action {
	return func(c call, in doc) (doc, *refusal) {
		t, refused := find(c, in.Text("LaunchTemplateId"), in.Text("LaunchTemplateName"))
		if refused != nil {
			return nil, refused
		}
		return action(c, t, in)
	}
}

func createTemplate(c call, in doc) (doc, *refusal) {
	t := Template{
		Region: c.Region, ID: fmt.Sprintf("lt-%017x", c.Next("lt-")), Name: in.Text("LaunchTemplateName"),
		CreatedAt: c.Now, DefaultVersion: 1, Tags: map[string]string{},
	}
	if refused := cmp.Or(
		query.If(!templateName().MatchString(t.Name), "InvalidLaunchTemplateName.MalformedException",
			"A launch template name must be between 3 and 128 characters, and may contain letters, numbers, and the following characters: - ( ) . / _."),
		query.If(templateIDs.Has(c.Tx, c.Region, t.Name), "InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use."),
		query.If(templates.Count(c.Tx, c.Region) >= maxTemplates, "LaunchTemplateLimitExceeded", "A region holds at most %d launch templates", maxTemplates),
		t.addVersion(c, in, in.Doc("LaunchTemplateData")),
		query.Each(in.Docs("TagSpecification"), func(spec doc) *refusal {
			return cmp.Or(spec.Require("ResourceType"), spec.OneOf("ResourceType", resourceType), t.addTags(spec.Docs("Tag")))
		}),
	); refused != nil {
		return nil, refused
	}
	t.save(c.Tx)
	templateIDs.Put(c.Tx, t.ID, c.Region, t.Name)
	return doc{"launchTemplate": t.info()}, nil
}

func describeTemplates(c call, in doc) (doc, *refusal) {
	ids, names := in.Texts("LaunchTemplateId"), in.Texts("LaunchTemplateName")
	filters, refused := in.Filters("Filter", "Value", "launch-template-name", "tag:", "tag-key")
	if refused := cmp.Or(refused,
		query.Each(ids, func(id string) *refusal { _, missing := find(c, id, ""); return missing }),
		query.Each(names, func(name string) *refusal { _, missing := find(c, "", name); return missing }),
	); refused != nil {
		return nil, refused
	}
	found := map[string]doc{}
	for _, t := range templates.List(c.Tx, c.Region) {
		facets := query.Facets{"launch-template-name": {t.Name}}
		for key, value := range t.Tags {
			facets.AddTag(key, value)
		}
		if facets.Match(filters) && (len(ids)+len(names) == 0 || slices.Contains(ids, t.ID) || slices.Contains(names, t.Name)) {
			found[t.ID] = t.info()
		}
	}
	return page(in, "launchTemplates", found)
}

func modifyTemplate(c call, t Template, in doc) (doc, *refusal) {
	if in.Has("SetDefaultVersion") {
		v, refused := t.version(in.Text("SetDefaultVersion"))
		if refused != nil {
			return nil, refused
		}
		t.DefaultVersion = v.Number
		t.save(c.Tx)
	}
	return doc{"launchTemplate": t.info()}, nil
}

// deleteTemplate does not ask whether a group uses the template, and nor does EC2.
func deleteTemplate(c call, t Template, _ doc) (doc, *refusal) {
	templates.Delete(c.Tx, c.Region, t.ID)
	templateIDs.Delete(c.Tx, c.Region, t.Name)
	return doc{"launchTemplate": t.info()}, nil
}
