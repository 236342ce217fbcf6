package cli_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/specdrop/specdrop/shared/engine"
	"github.com/specdrop/specdrop/shared/status"
	"github.com/specdrop/specdrop/tests/expect"
)

const namedByInputs = `config: {near: {type: string}, far: {type: string}, pick: a}
resources:
  app:
    type: aws:codedeploy:Application
    properties: {name: {fn::join: ["-", ["${near}", "${far}", {fn::readFile: "files/${pick}"}, {fn::readFile: files/shared}]]}}
`

func TestPlanTakesLocalValuesAndFilesWhereThereAreAnyAndElseTheBuckets(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("_values.yaml", "far: bucket")
		f.write("shop/_values.yaml", "near: bucket")
		for _, name := range []string{"a", "b", "shared"} {
			f.write("shop/files/"+name, "bucket")
		}
		f.write("shop/web.yaml", namedByInputs)
		f.apply().exits(0)
		repo := newFolder(t)
		file := repo.write("shop/web.yaml", namedByInputs)
		f.run("plan", file).exits(0).prints("0 changes")
		repo.write("shop/_values.yaml", "near: local")
		repo.write("shop/files/a", "a")
		repo.write("shop/files/b", "b")
		f.run("plan", file).exits(0).prints("local-bucket-a-bucket")
		f.run("set", "shop/web.yaml", "pick=b", "--wait").exits(0)
		f.run("plan", file).exits(0).prints("local-bucket-b-bucket")

		values := repo.write("shop/_values.yaml", "near: [1]")
		r := f.run("plan", file, "--json").exits(1).complains(values + ":1:7: ")
		answer := decode[engine.Answer](r)
		r.require(answer.Phase == status.Invalid && answer.Errors[0].File == "shop/_values.yaml", "an error in", "shop/_values.yaml")
		f.run("plan", repo.dir).exits(1).complains(values + ":1:7: ")
	})
}

func TestRunAnswersPreviewsAndAppliesNone(t *testing.T) {
	inFolder(t, func(f *folder) {
		f.write("../previews/shop/web.yaml", appSpec)
		f.apply().exits(0).omits("sandbox:")
		text, err := os.ReadFile(f.path("../plans/shop/web.yaml.json"))
		expect.NoError(t, err)
		var answer engine.Answer
		expect.NoError(t, json.Unmarshal(text, &answer))
		if answer.Phase != engine.Planned || len(answer.Changes) != 1 || answer.Changes[0].Action != status.Create {
			t.Errorf("got %s, want a plan to create", text)
		}
		f.run("status").exits(0).prints("No spec has a status yet.")
	})
}
