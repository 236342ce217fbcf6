package codedeploy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxTags = 50

type tag struct{ Key, Value string }

func addTags(tags map[string]string, added []tag) *apiError {
	const kind = "InvalidTagsToAdd"
	for _, t := range added {
		switch {
		case t.Key == "" || utf8.RuneCountInString(t.Key) > 128 || utf8.RuneCountInString(t.Value) > 256:
			return refuse(kind, "A tag needs a key of 1 to 128 characters and a value of at most 256")
		case strings.HasPrefix(strings.ToLower(t.Key), "aws:"):
			return refuse(kind, "The tag key %q has a reserved prefix", t.Key)
		}
		tags[t.Key] = t.Value
	}
	return refuseIf(len(tags) > maxTags, kind, "A resource takes at most %d tags", maxTags)
}

// resourceArn takes any account, or none: the sandbox cannot tell a caller's account.
var resourceArn = regexp.MustCompile(`^arn:[a-z-]+:codedeploy:([a-z0-9-]+):\d*:([a-z]+):(.+)$`)

// tagged returns the tags of the resource that an ARN names, and a function that saves changes to them.
func (c call) tagged(arn string) (tags map[string]string, save func(), refused *apiError) {
	match := resourceArn.FindStringSubmatch(arn)
	switch {
	case arn == "":
		return nil, nil, refuse("ResourceArnRequired", "The resource ARN is missing")
	case match == nil || match[1] != c.region:
		return nil, nil, refuse("InvalidArn", "%q is not the ARN of a CodeDeploy resource in %s", arn, c.region)
	case match[2] == "application":
		app, refused := c.application(match[3])
		return app.Tags, func() { app.save(c.tx) }, refused
	case match[2] == "deploymentgroup":
		appName, name, _ := strings.Cut(match[3], "/")
		app, group, refused := c.group(appName, name)
		return group.Tags, func() { group.save(c.tx, app) }, refused
	default:
		return nil, nil, refuse("ArnNotSupported", "Only applications and deployment groups can be tagged")
	}
}

type tagsInput struct {
	ResourceArn string
	Tags        []tag
	TagKeys     []string
}

func tagResource(c call, in tagsInput) (output, *apiError) {
	tags, save, refused := c.tagged(in.ResourceArn)
	if refused := cmp.Or(refused, refuseIf(len(in.Tags) == 0, "TagRequired", "No tag was given")); refused != nil {
		return nil, refused
	}
	if refused := addTags(tags, in.Tags); refused != nil {
		return nil, refused
	}
	save()
	return output{}, nil
}

func untagResource(c call, in tagsInput) (output, *apiError) {
	tags, save, refused := c.tagged(in.ResourceArn)
	if refused := cmp.Or(refused, refuseIf(len(in.TagKeys) == 0, "TagRequired", "No tag key was given")); refused != nil {
		return nil, refused
	}
	for _, key := range in.TagKeys {
		delete(tags, key)
	}
	save()
	return output{}, nil
}

func listTags(c call, in tagsInput) (output, *apiError) {
	tags, _, refused := c.tagged(in.ResourceArn)
	list := []tag{}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		list = append(list, tag{key, tags[key]})
	}
	return output{"Tags": list}, refused
}
