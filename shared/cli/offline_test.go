package cli_test

import (
	"strings"
	"testing"
)

func TestValidateReportsEveryFileAndFailsIfOneIsInvalid(t *testing.T) {
	f := newFolder(t)
	good, broken, absent := f.write("good.yaml", appSpec), f.write("broken.yaml", brokenSpec), f.path("absent.yaml")
	f.runWithoutDir("validate", good).exits(0).prints(good + ": valid, 1 resource\n")
	f.runWithoutDir("validate", broken, absent, good).exits(1).prints(good+": valid").
		complains(broken+`:4:18: app has no property "namme" (did you mean "name"?)`, absent+": ", "no such file")
	f.runWithoutDir("validate", f.write("empty.yaml", "")).exits(1).complains("empty.yaml:1:1: ")
	f.runWithoutDir("validate", f.write("huge.yaml", appSpec+"#"+strings.Repeat("x", 2<<20))).exits(1).complains("2 MiB")
}

func TestValidateKeepsWarningsOutOfItsJSON(t *testing.T) {
	f := newFolder(t)
	r := f.runWithoutDir("validate", "--json", f.write("a.yaml", deploymentSpec)).exits(0).complains("warning: ", "Deployment Manager")
	normal := decode[struct {
		Resources map[string]struct{ Type string }
	}](r)
	r.require(normal.Resources["assets"].Type == "gcp:deploymentmanager:Deployment", "the resource", "assets")
}

func TestValidateFindsValuesAndFilesAsTheWorkerWould(t *testing.T) {
	f := newFolder(t)
	file := f.write("shop/eu/web.yaml", `
config: {near: {type: string}, far: {type: string}}
resources: {}
outputs:
  all: {fn::join: [" ", ["${near}", "${far}", {fn::readFile: files/note}]]}
  hidden: {fn::secret: hunter2}
`)
	f.write("../_values.yaml", "[ outside specs/, and so never read")
	f.write("_values.yaml", "{near: top, far: top}")
	f.write("shop/_values.yaml", "near: shop")
	f.runWithoutDir("validate", file).exits(1).complains("files/note")
	f.write("shop/eu/files/note", "beside")
	f.runWithoutDir("validate", "--json", file).exits(0).prints(`"shop top beside"`).omits("hunter2").omits(f.dir)
}

func TestSchemaDescribesASpecOrOneType(t *testing.T) {
	f := newFolder(t)
	for title, args := range map[string][]string{
		"specdrop spec":              {"schema"},
		"aws:codedeploy:Application": {"schema", "aws:codedeploy/application:application"},
	} {
		r := f.runWithoutDir(args...).exits(0)
		r.require(decode[struct{ Title string }](r).Title == title, "the title", title)
	}
	f.runWithoutDir("schema", "aws:codedeploy:Applicatio").exits(1).complains(`did you mean "aws:codedeploy:Application"?`)
}
