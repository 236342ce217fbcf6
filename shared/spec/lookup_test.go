package spec_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/specdrop/specdrop/shared/platform"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/spec"
)

const revealed = "s3cr3t,value"

func cloud(l platform.LookUp) (spec.LookedUp, error) {
	plain := map[string]string{"/image": "ami-1", "/size": "2", "/region": "eu-north-1", "/pointer": "/image", "/cron": "0 7 * * *", "/code": "${app.id}"}
	switch {
	case l.Source == platform.ManagedSecret:
		return spec.LookedUp{Version: "v-1", Secret: true, Hash: "h1"}, nil
	case strings.HasPrefix(l.Name, "/password"):
		return spec.LookedUp{Version: "7", Secret: true, Hash: "h2"}, nil
	case l.Name == "/private":
		return spec.LookedUp{}, fmt.Errorf("outside /specdrop: %w", platform.ErrDenied)
	case plain[l.Name] == "":
		return spec.LookedUp{}, platform.ErrNotFound
	}
	return spec.LookedUp{Value: plain[l.Name], Version: "3"}, nil
}

func recording(asked *[]platform.LookUp) func(platform.LookUp) (spec.LookedUp, error) {
	return func(l platform.LookUp) (spec.LookedUp, error) {
		*asked = append(*asked, l)
		return cloud(l)
	}
}

func revealAll(s *spec.Spec) {
	for _, l := range s.SecretLookUps() {
		s.Reveal(l, revealed)
	}
}

func invoke(function, arguments, result string) string {
	return fmt.Sprintf("{fn::invoke: {function: '%s', arguments: {%s}, return: %s}}", function, arguments, result)
}

func parameter(name string) string { return invoke("aws:ssm:getParameter", "name: "+name, "value") }

var secretString = invoke("aws:secretsmanager:getSecretVersion", "secretId: db", "secretString")

func display(tb testing.TB, s *spec.Spec) string {
	tb.Helper()
	shown, err := s.Display()
	equal(tb, err, nil)
	return strings.Join(strings.Fields(string(shown)), "")
}

func TestParametersAreLookedUpOnceAndStayData(t *testing.T) {
	var asked []platform.LookUp
	s := upload{lookUp: recording(&asked), text: "config: {aws:region: '${where}', where: eu-west-1}\n" +
		"variables: {a: " + invoke("aws:ssm/getParameter:getParameter", "name: /image, withDecryption: true", "~") + "}\n" +
		fleet("image: "+parameter(parameter("/pointer")), "userData: "+parameter("/code"), "extra: ${a}",
			"minSize: "+invoke("aws:ssm:getParameter", "name: '/size:3', region: us-east-2", "insecureValue")),
	}.read(t)
	equal(t, resolve(t, s, "f", nothingYet), resource.Values{
		"image": "ami-1", "userData": "${app.id}", "minSize": 2.0,
		"extra": map[string]any{"name": "/image", "value": "ami-1", "insecureValue": "ami-1", "version": 3.0},
	})
	equal(t, asked, []platform.LookUp{
		{Source: platform.Parameter, Name: "/image", Region: "eu-west-1"},
		{Source: platform.Parameter, Name: "/pointer", Region: "eu-west-1"},
		{Source: platform.Parameter, Name: "/size", Region: "us-east-2", Version: "3"},
		{Source: platform.Parameter, Name: "/code", Region: "eu-west-1"},
	})
}

func TestASecretIsStoredAsItsVersionAndHash(t *testing.T) {
	text := "variables: {p: " + parameter("'/password:live'") + "}\noutputs: {p: '${p}'}\n" +
		fleet("userData: {fn::toBase64: 'P=${p}'}", "zones: {fn::split: [',', "+secretString+"]}", "image: a") +
		"  copy: {type: toy:deploy:App, properties: {note: '${f.userData}', fleet: '${f.image}'}}"
	stored := upload{text: text, lookUp: cloud}.normalForm(t)
	s := unmarshal(t, stored)
	equal(t, s.SecretLookUps(), []platform.LookUp{
		{Source: platform.Parameter, Name: "/password", Version: "7"}, {Source: platform.ManagedSecret, Name: "db", Version: "v-1"},
	})
	equal(t, []bool{s.UsesSecretLookUp("f", "userData"), s.UsesSecretLookUp("f", "zones"), s.UsesSecretLookUp("copy", "note"), s.IsSecret("copy", "note")}, []bool{true, true, true, true})
	equal(t, []bool{s.UsesSecretLookUp("f", "image"), s.UsesSecretLookUp("copy", "fleet"), s.UsesSecretLookUp("gone", "note")}, []bool{false, false, false})

	_, err := tryResolve(s, "f", nothingYet)
	equal(t, strings.Contains(fmt.Sprint(err), `version "7" of the parameter "/password" has not been read`), true)
	outputs, err := s.ResolveOutputs(nothingYet)
	equal(t, err, nil)
	equal(t, outputs, resource.Values{"p": spec.Mask})

	revealAll(s)
	equal(t, s.Redact("bad "+revealed), "bad [secret]")
	const encoded = "UD1zM2NyM3QsdmFsdWU="
	equal(t, resolve(t, s, "f", nothingYet), resource.Values{"userData": encoded, "zones": []any{"s3cr3t", "value"}, "image": "a"})
	equal(t, s.Redact(encoded+" s3cr3t"), "[secret] [secret]")
	equal(t, marshal(t, s), stored)
	if shown := display(t, s); strings.Contains(shown, "s3cr3t") || strings.Contains(shown, "h2") || !strings.Contains(stored, `"hash":"h2"`) {
		t.Errorf("shown %s\nstored %s", shown, stored)
	}
}

func TestOfflineLeavesWhatDependsOnALookUpUnchecked(t *testing.T) {
	u := upload{text: "variables: {n: " + parameter("/size") + ", cron: " + parameter("/cron") + "}\n" +
		"schedules: {a: {cron: '${cron}', action: scale, resource: f, min: 1, max: '${n}'}}\n" +
		"policy: {freeze: [{cron: '${cron}', duration: '${n}h'}]}\n" +
		fleet("minSize: ${n}", "labels: {'k${n}': a}", "image: {fn::select: ['${n}', [a, b, c]]}", "userData: "+secretString) +
		"  other: {type: toy:deploy:App, get: {id: '${n}'}}\n  s: {type: toy:deploy:Stack, properties: {templates: [], note: '${n}'}}"}
	s := u.read(t)
	equal(t, resolve(t, s, "f", nothingYet), resource.Values{
		"minSize": resource.Unknown{}, "labels": resource.Unknown{}, "image": resource.Unknown{}, "userData": resource.Unknown{},
	})
	equal(t, len(s.SecretLookUps()), 0)
	for _, call := range []string{
		`"minSize":{"$lookUp":{"name":"/size","result":"value","source":"parameter"}}`,
		`"userData":{"$lookUp":{"name":"db","result":"secretString","source":"secret"}}`,
		`"notLookedUp":[{"source":"parameter","name":"/cron"}`,
	} {
		if shown := display(t, s); !strings.Contains(shown, call) {
			t.Errorf("%s lacks %s", shown, call)
		}
	}
	u.lookUp = cloud
	s = u.read(t)
	equal(t, []any{s.Schedules["a"].Cron, *s.Schedules["a"].Command.Max, s.Resources["other"].Get}, []any{"0 7 * * *", 2, "2"})
}

func TestFaultsInLookUps(t *testing.T) {
	const ssm = "aws:ssm:getParameter"
	route := func(property string) string {
		return fleet("labels: {a: "+parameter("/password")+"}") + "  r: {type: toy:deploy:Route, properties: {app: a, path: b,\n    " + property + "}}"
	}
	for _, c := range [][2]string{
		{fleet("image: " + parameter("/absent")), `5:27: cannot look up the parameter "/absent": not found`},
		{fleet("image: " + parameter("/private")), `5:27: cannot look up the parameter "/private": outside /specdrop: not allowed`},
		{fleet("image: " + parameter("'${app.id}'")), "5:80: aws:ssm:getParameter.name cannot come from a resource"},
		{fleet("image: " + parameter("{fn::secret: a}")), "5:93: aws:ssm:getParameter.name cannot be secret"},
		{fleet("image: " + parameter("''")), "5:80: aws:ssm:getParameter.name must have 1 to"},
		{fleet("image: " + invoke(ssm, "name: a", "valeu")), `5:92: aws:ssm:getParameter returns only value, insecureValue, version, name (did you mean "value"?)`},
		{fleet("image: " + invoke(ssm, "name: a, region: evil.example/", "value")), "5:91: aws:ssm:getParameter.region must be an AWS region"},
		{fleet("image: " + invoke(ssm, "name: /password", "insecureValue")), `5:27: the parameter "/password" is a SecureString, so it has no insecureValue`},
		{fleet("image: " + invoke(ssm, "name: /password, withDecryption: false", "value")), `5:27: the parameter "/password" is a SecureString, and can only`},
		{fleet("image: {fn::invoke: {function: " + ssm + "}}"), "5:27: aws:ssm:getParameter needs arguments"},
		{fleet("minSize: " + parameter("/image")), "5:29: f.minSize must be a number"},
		{fleet("minSize: " + parameter("/password")), "5:29: f.minSize cannot take a looked-up secret"},
		{fleet("monitored: " + secretString), "5:31: f.monitored cannot take a looked-up secret"},
		{fleet("name: " + secretString), "5:26: f.name cannot be secret"},
		{route("weights: '${f.labels}'"), "8:14: r.weights cannot take a looked-up secret"},
		{route("weights: {a: '1${f.labels.a}'}"), "8:18: r.weights.a cannot take a looked-up secret"},
		{route("weights: {}, ports: {fn::split: [a, '${f.labels.a}']}"), "8:26: r.ports cannot take a looked-up secret"},
		{none + "config: {aws:region: " + parameter("/region") + "}", "2:81: aws:ssm:getParameter needs a region of its own here"},
	} {
		wantOneError(t, upload{text: c[0], lookUp: cloud}, c[1])
	}
}

func TestASpecWithFaultsAsksNoCloud(t *testing.T) {
	var many []string
	for i := range 101 {
		many = append(many, parameter(fmt.Sprint("/password", i)))
	}
	var asked []platform.LookUp
	for text, want := range map[string]string{
		fleet("image: "+parameter("/image"), "minSize: many"):                          "must be a number",
		fleet("image: "+parameter("/image"), "userData: {fn::readFile: files/absent}"): "missing beside the spec",
		fleet("image: "+parameter("/image"), "minSize: "+secretString):                 "cannot take a looked-up secret",
		fleet("zones: [" + strings.Join(many, ", ") + "]"):                             "at most 100 look-ups",
	} {
		if _, err := spec.Read(upload{text: text, lookUp: recording(&asked)}.input()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	equal(t, len(asked), 0)
	upload{text: fleet("zones: [" + strings.Join(many[1:], ", ") + "]"), lookUp: recording(&asked)}.read(t)
	equal(t, len(asked), 100)
}

func TestAnOutageIsNoFaultOfTheSpec(t *testing.T) {
	outage, calls := errors.New("throttled"), 0
	_, err := spec.Read(upload{
		text:   fleet("image: "+parameter("/a"), "userData: "+parameter("/b")),
		lookUp: func(platform.LookUp) (spec.LookedUp, error) { calls++; return spec.LookedUp{}, outage },
	}.input())
	equal(t, []any{errors.Is(err, outage), calls}, []any{true, 1})
}
