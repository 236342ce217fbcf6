package autoscaling_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/specdrop/specdrop/shared/sandbox"
)

func (a *account) versions(names ...string) []types.LaunchTemplateVersion {
	return ok(a.ec2.DescribeLaunchTemplateVersions(a.ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: web, Versions: names})).LaunchTemplateVersions
}

func TestTemplateVersionsAreNumberedAndAliased(t *testing.T) {
	inAccount(t, func(a *account) {
		numbers := func(names ...string) (all []int64) {
			for _, v := range a.versions(names...) {
				all = append(all, *v.VersionNumber)
			}
			return all
		}
		a.is("aliases", numbers("$Latest", "$Default"), []int64{3, 1})
		ok(a.ec2.ModifyLaunchTemplate(a.ctx, &ec2.ModifyLaunchTemplateInput{LaunchTemplateName: web, DefaultVersion: new("2")}))
		deleted := ok(a.ec2.DeleteLaunchTemplateVersions(a.ctx, &ec2.DeleteLaunchTemplateVersionsInput{LaunchTemplateName: web, Versions: []string{"2", "3"}}))
		a.is("the default stays", *deleted.UnsuccessfullyDeletedLaunchTemplateVersions[0].VersionNumber, int64(2))
		derived := ok(a.ec2.CreateLaunchTemplateVersion(a.ctx, &ec2.CreateLaunchTemplateVersionInput{
			LaunchTemplateName: web, SourceVersion: new("$Default"), LaunchTemplateData: &types.RequestLaunchTemplateData{KeyName: new("ops")},
		}))
		a.is("data", *derived.LaunchTemplateVersion.LaunchTemplateData, types.ResponseLaunchTemplateData{ImageId: new("ami-2"), KeyName: new("ops")})
		a.is("all", numbers(), []int64{4, 2, 1})
		a.is("missing", code(a.ec2.ModifyLaunchTemplate(a.ctx, &ec2.ModifyLaunchTemplateInput{LaunchTemplateName: web, DefaultVersion: new("3")})),
			"InvalidLaunchTemplateId.VersionNotFound")
	})
}

func TestClientTokenRecoversALostReply(t *testing.T) {
	inAccount(t, func(a *account) {
		in := &ec2.CreateLaunchTemplateInput{LaunchTemplateName: new("api"), LaunchTemplateData: image("ami-1"), ClientToken: new("first")}
		a.box.Inject(sandbox.Fault{Service: "ec2", Operation: "CreateLaunchTemplate", Kind: sandbox.LostReply})
		a.is("lost", code(a.ec2.CreateLaunchTemplate(a.ctx, in)) != "", true)
		a.is("repeated", *ok(a.ec2.CreateLaunchTemplate(a.ctx, in)).LaunchTemplate.LaunchTemplateId, a.box.AutoScaling().LaunchTemplates()[1].ID)
		in.LaunchTemplateData = image("ami-2")
		a.is("changed", code(a.ec2.CreateLaunchTemplate(a.ctx, in)), "IdempotentParameterMismatch")
		in.ClientToken = nil
		a.is("new token", code(a.ec2.CreateLaunchTemplate(a.ctx, in)), "InvalidLaunchTemplateName.AlreadyExistsException")
		in.LaunchTemplateName = new("a")
		a.is("short name", code(a.ec2.CreateLaunchTemplate(a.ctx, in)), "InvalidLaunchTemplateName.MalformedException")
		in.LaunchTemplateName, in.DryRun = new("trial"), new(true)
		a.is("dry run", code(a.ec2.CreateLaunchTemplate(a.ctx, in)), "DryRunOperation")
		in.LaunchTemplateData.UserData = new("plain text")
		a.is("user data", code(a.ec2.CreateLaunchTemplate(a.ctx, in)), "InvalidUserData.Malformed")
		a.is("templates", len(a.box.AutoScaling().LaunchTemplates()), 2)
	})
}

func TestTemplateIsFoundByTagUntilItIsDeleted(t *testing.T) {
	inAccount(t, func(a *account) {
		ids := []string{a.box.AutoScaling().LaunchTemplates()[0].ID}
		tags := []types.Tag{{Key: new("stage"), Value: new("trial")}, {Key: new("team"), Value: new("web")}}
		ok(a.ec2.CreateTags(a.ctx, &ec2.CreateTagsInput{Resources: ids, Tags: tags}))
		ok(a.ec2.DeleteTags(a.ctx, &ec2.DeleteTagsInput{Resources: ids, Tags: []types.Tag{{Key: new("stage")}, {Key: new("team"), Value: new("other")}}}))
		byTag := &ec2.DescribeLaunchTemplatesInput{Filters: []types.Filter{{Name: new("tag:team"), Values: []string{"web"}}}}
		a.is("tags", ok(a.ec2.DescribeLaunchTemplates(a.ctx, byTag)).LaunchTemplates[0].Tags, tags[1:])
		a.is("listed", ok(a.ec2.DescribeTags(a.ctx, nil)).Tags[0].ResourceId, &ids[0])

		ok(a.ec2.DeleteLaunchTemplate(a.ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &ids[0]}))
		a.is("by id", code(a.ec2.DescribeLaunchTemplates(a.ctx, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: ids})), "InvalidLaunchTemplateId.NotFound")
		a.is("by name", code(a.ec2.DescribeLaunchTemplates(a.ctx, &ec2.DescribeLaunchTemplatesInput{LaunchTemplateNames: []string{*web}})),
			"InvalidLaunchTemplateName.NotFoundException")
	})
}
