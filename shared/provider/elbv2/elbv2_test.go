package elbv2_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	sdk "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"go.yaml.in/yaml/v4"

	"github.com/specdrop/specdrop/shared/provider/elbv2"
	"github.com/specdrop/specdrop/shared/resource"
	"github.com/specdrop/specdrop/shared/resource/resourcetest"
	"github.com/specdrop/specdrop/shared/sandbox"
	"github.com/specdrop/specdrop/tests/expect"
	"github.com/specdrop/specdrop/tests/harness"
)

const (
	draining   = "deregistration_delay.timeout_seconds"
	toFunction = "targetType: lambda, protocol: null, port: null, vpcId: null"
)

var ireland = resource.Place{Cloud: "aws", Region: "eu-west-1"}

// web is an HTTP target group with edits, each the inside of a YAML flow map. A null removes a property.
func web(edits ...string) resource.Values {
	all := resource.Values{}
	for _, text := range append([]string{"name: web, protocol: HTTP, port: 80, vpcId: vpc-1"}, edits...) {
		var parsed any
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &parsed); err != nil {
			panic(err)
		}
		if err := json.Unmarshal(expect.Must(json.Marshal(parsed)), &all); err != nil {
			panic(err)
		}
	}
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	return all
}

// attributes takes keys and values in turn.
func attributes(pairs ...string) string {
	var items []string
	for pair := range slices.Chunk(pairs, 2) {
		items = append(items, fmt.Sprintf("{key: %s, value: %q}", pair[0], pair[1]))
	}
	return "targetGroupAttributes: [" + strings.Join(items, ", ") + "]"
}

func kindFor(config aws.Config) resource.Kind {
	return elbv2.Kinds(func(context.Context) (aws.Config, error) { return config, nil })[0]
}

func kindOver(client aws.HTTPClient) resource.Kind {
	return kindFor(aws.Config{
		BaseEndpoint: new("http://127.0.0.1"), HTTPClient: client, Credentials: credentials.NewStaticCredentialsProvider("made-up", "made-up", ""),
	})
}

func open() (*sandbox.Sandbox, resource.Kind) {
	box := expect.Must(sandbox.New(sandbox.Options{}))
	return box, kindOver(box.Client())
}

// group is a target group that a test has created.
type group struct {
	resource.Ref
	t    *testing.T
	kind resource.Kind
}

func create(t *testing.T, kind resource.Kind, properties resource.Values) *group {
	t.Helper()
	made, err := kind.Create(t.Context(), ireland, properties)
	expect.NoError(t, err)
	return &group{resource.Ref{Place: ireland, ID: made.ID, Properties: properties}, t, kind}
}

func (g *group) find() ([]resource.Live, error) {
	return g.kind.Observe(g.t.Context(), resource.Query{Place: g.Place, IDs: []string{g.ID}})
}

func (g *group) plan(desired resource.Values) resource.Update {
	u := resource.Update{Ref: g.Ref, Previous: []resource.Values{g.Properties}, Live: expect.Must(g.find())[0]}
	u.Properties, u.Changes = desired, g.kind.Declaration().Diff(desired, u.Previous, u.Live.Properties)
	return u
}

func (g *group) update(desired resource.Values) {
	g.t.Helper()
	_, err := g.kind.Update(g.t.Context(), g.plan(desired))
	expect.NoError(g.t, err)
	g.Properties = desired
	expect.Same(g.t, "drift", nil, g.plan(desired).Changes)
}

func TestTargetGroupIsWellDeclaredAndCoversTheSDK(t *testing.T) {
	d := kindOver(nil).Declaration()
	resourcetest.WellDeclared(t, d)
	resourcetest.MatchesSDK(t, d.Properties, resourcetest.SDK{
		Requests:   []any{sdk.CreateTargetGroupInput{}, sdk.ModifyTargetGroupInput{}, sdk.ModifyTargetGroupAttributesInput{}, sdk.RegisterTargetsInput{}},
		Undeclared: map[string]string{"targetGroupArn": "the id"},
	})
}

func TestTargetGroupConverges(t *testing.T) {
	resourcetest.Converges(t, resourcetest.Subject{
		Config: resource.Config{"aws:region": ireland.Region},
		Open: func(*testing.T) resourcetest.Cloud {
			box, kind := open()
			return resourcetest.Cloud{Kind: kind, Stored: func(resource.Ref) any { return box.LoadBalancing().TargetGroups()[0] }}
		},
	})
}

func TestWhatOthersSetIsKeptByAnUpdateAndNamedByAReplacement(t *testing.T) {
	box, kind := open()
	g := create(t, kind, web("healthCheckPath: /theirs, targets: [{id: i-theirs}, {id: i-old}]", attributes(draining, "30", "stickiness.enabled", "true")))
	g.Properties = web("targets: [{id: i-old}]", attributes(draining, "30"))
	expect.Same(t, "drift", nil, g.plan(g.Properties).Changes)

	g.update(web("healthyThresholdCount: 2, targets: [{id: i-new}]"))
	stored := box.LoadBalancing().TargetGroups()[0]
	expect.Same(t, "settings", []string{"/theirs", "true", "300"},
		[]string{stored.HealthCheck.Text("HealthCheckPath"), stored.Attributes["stickiness.enabled"], stored.Attributes[draining]})
	expect.Same(t, "targets", []string{"i-new 80", "i-theirs 80"}, slices.Sorted(maps.Keys(stored.Targets)))

	var lost []string
	for _, a := range expect.Must(kind.(resource.Carrier).Attachments(t.Context(), g.Ref)) {
		lost = append(lost, a.Description)
	}
	expect.Same(t, "lost", []string{
		"the setting healthCheckPath", "the attribute stickiness.enabled", "the targets that it does not list, except those of a fleet that joins the new one",
	}, lost)
}

func TestCreateNeverTakesAnothersGroupForItsOwn(t *testing.T) {
	box, kind := open()
	create(t, kind, web())
	if made, err := kind.Create(t.Context(), ireland, web()); err == nil || made.ID != "" || len(box.Writes()) != 1 {
		t.Errorf("a second create gave %q and %v, after %d writes", made.ID, err, len(box.Writes()))
	}
}

func TestAGroupThatHasGoneHidesNoOther(t *testing.T) {
	box, kind := open()
	q := resource.Query{Place: ireland, Brief: true}
	for i := range 40 {
		q.IDs = append(q.IDs, create(t, kind, web(fmt.Sprint("name: web", i))).ID)
	}
	box.ResetCalls()
	expect.Same(t, "groups and calls", []int{40, 2}, []int{len(expect.Must(kind.Observe(t.Context(), q))), len(box.Calls())})
	expect.Must(kind.Delete(t.Context(), resource.Ref{Place: ireland, ID: q.IDs[7]}))
	q.IDs, q.Names = append(q.IDs, "a-classic-load-balancer"), []string{"web1", "never-made"}
	expect.Same(t, "groups", 39, len(expect.Must(kind.Observe(t.Context(), q))))
}

func TestDerivedNameFitsAndChangesWithThePort(t *testing.T) {
	d := kindOver(nil).Declaration()
	for _, spec := range []string{"a.yaml", "prod/eu-west-1/team-payments/1234567890123456789012.yaml", "界.yaml"} {
		name := d.DeriveName(spec, "0", web())
		expect.Same(t, name, nil, d.Check(web("name: "+name)))
		expect.Same(t, "the same name for another port", false, name == d.DeriveName(spec, "0", web("port: 81")))
	}
}

// mute answers one request in the sandbox's place: the one that comes after it has passed on so many.
type mute struct {
	sandbox         *http.Client
	passing, status int
	operation       string
}

func (m *mute) Do(request *http.Request) (*http.Response, error) {
	if m.passing--; m.passing != -1 {
		return m.sandbox.Do(request)
	}
	m.operation = request.FormValue("Action")
	return &http.Response{StatusCode: m.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(""))}, nil
}

func TestNoMethodTakesARefusedOrEmptyReplyForAnAnswer(t *testing.T) {
	before := web("tags: [{key: a, value: b}], targets: [{id: i-1}]", attributes(draining, "30"))
	after := web("tags: [{key: c, value: d}], targets: [{id: i-2}], healthCheckPath: /up")
	met := map[string]bool{}
	for name, method := range map[string]func(*group, resource.Update) (any, error){
		"Observe": func(g *group, _ resource.Update) (any, error) { return g.find() },
		"Create": func(g *group, _ resource.Update) (any, error) {
			return g.kind.Create(t.Context(), ireland, before.With(web("name: other")))
		},
		"Update": func(g *group, u resource.Update) (any, error) { return g.kind.Update(t.Context(), u) },
		"Delete": func(g *group, _ resource.Update) (any, error) { return g.kind.Delete(t.Context(), g.Ref) },
	} {
		for _, status := range []int{http.StatusOK, http.StatusForbidden, http.StatusNotFound} {
			for request := 0; ; request++ {
				box, _ := open()
				m := &mute{sandbox: box.Client(), passing: -1, status: status}
				g := create(t, kindOver(m), before)
				u := g.plan(after)
				m.passing = request
				_, err := method(g, u)
				if m.operation == "" {
					break
				}
				if met[m.operation] = true; err == nil || resource.Classify(err).Class == resource.Refused {
					t.Errorf("%s gave %v after an empty %d to %s", name, err, status, m.operation)
				}
			}
		}
	}
	expect.Same(t, "operations", 12, len(met))
}

func TestTargetGroupWorksAgainstMoto(t *testing.T) {
	config := harness.StartMoto(t).Config()
	config.Region = ireland.Region
	network := expect.Must(ec2.NewFromConfig(config).CreateVpc(t.Context(), &ec2.CreateVpcInput{CidrBlock: new("10.0.0.0/16")}))
	base := "targetType: ip, vpcId: " + *network.Vpc.VpcId
	g := create(t, kindFor(config), web(base, "tags: [{key: a, value: b}], targets: [{id: 10.0.0.7}]", attributes(draining, "30")))
	expect.Same(t, "drift", nil, g.plan(g.Properties).Changes)
	g.update(web(base, "healthCheckPath: /up, matcher: {httpCode: '204'}, tags: [{key: c, value: d}], targets: [{id: 10.0.0.8, port: 8080}]", attributes(draining, "60")))
	for range 2 {
		_, err := g.kind.Delete(t.Context(), g.Ref)
		expect.NoError(t, err)
		expect.Same(t, "found after delete", 0, len(expect.Must(g.find())))
	}
}
