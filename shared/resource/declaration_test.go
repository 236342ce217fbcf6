package resource_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/specdrop/specdrop/shared/resource"
)

// A change to these names would make specdrop lose track of what it has created.
func TestDerivedNamesNeverChange(t *testing.T) {
	equal(t, "plain", fleet.DeriveName("shop/web.yaml", "fleet", nil), "shop-web-fleet-c8ec87e6")
	equal(t, "fixed content", fleet.DeriveName("shop/web.yaml", "fleet", values("product: windows")), "shop-web-fleet-b20a122c")
	equal(t, "odd characters", fleet.DeriveName("2 Teams/café+API.json", "my_Fleet", nil), "s-2-teams-caf-api-my-fleet-cfec6d1c")
}

func TestDerivedNamesFollowOnlyWhatIsFixed(t *testing.T) {
	plain := fleet.DeriveName("a.yaml", "fleet", nil)
	equal(t, "name", fleet.DeriveName("a.yaml", "fleet", values("product: linux, note: a, region: b, min: 1")), plain)
}

func TestDerivedNamesAreDistinctAndSuitEveryCloud(t *testing.T) {
	strictest := regexp.MustCompile(`^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)
	long := strings.Repeat("9", 200)
	seen := map[string]bool{}
	for _, spec := range []string{"a.yaml", "a.yml", "A.yaml", "a/b.yaml", "a-b.yaml", "日本.yaml", ".yaml", "-.json", long + ".yaml", "x" + long + ".yaml"} {
		for _, key := range []string{"fleet", "_", "ü", "0", long, strings.Repeat("a-", 40)} {
			name := fleet.DeriveName(spec, key, nil)
			if !strictest.MatchString(name) || seen[name] {
				t.Errorf("%q and %q give %q, which is invalid or taken", spec, key, name)
			}
			seen[name] = true
		}
	}
}

type declared struct {
	resource.Kind
	typeName string
}

func (k declared) Declaration() *resource.Declaration { return &resource.Declaration{Type: k.typeName} }

func TestCatalogFindsShortAndLongTokensInAnyCase(t *testing.T) {
	const config = "aws:codedeploy:DeploymentConfig"
	catalog := resource.NewCatalog(declared{typeName: "spotinst:aws:Ocean"}, declared{typeName: config})
	for token, want := range map[string]bool{
		config: true, "AWS:CodeDeploy:deploymentconfig": true, "aws:codedeploy/deploymentConfig:DeploymentConfig": true,
		"aws:codedeploy/application:DeploymentConfig": false, "DeploymentConfig": false, "": false,
	} {
		kind, ok := catalog.Kind(token)
		equal(t, token, ok && kind.Declaration().Type == config, want)
	}
	all := catalog.Declarations()
	equal(t, "order", []string{all[0].Type, all[1].Type}, []string{config, "spotinst:aws:Ocean"})
}

func TestSuggestOffersOnlyNearMisses(t *testing.T) {
	candidates := []string{"minSize", "maxSize", "imageId", "id"}
	for word, want := range map[string]string{
		"imageID": "imageId", "image_id": "imageId", "maxSze": "maxSize", "mxnSize": "minSize", "Size": "",
		"xy": "", "": "", "subnets": "", strings.Repeat("imageId", 100): "",
	} {
		if want != "" {
			want = ` (did you mean "` + want + `"?)`
		}
		equal(t, word, resource.Suggest(word, candidates), want)
	}
}

func TestAFaultKeepsItsClassAndWrapping(t *testing.T) {
	cause := errors.New("busy")
	fault := resource.Classify(fmt.Errorf("creating: %w", resource.Postpone(cause, time.Minute)))
	equal(t, "fault", []any{fault.Class, fault.Patience, fault.Error(), errors.Is(&fault, cause)}, []any{resource.NotYet, time.Minute, "creating: busy", true})
	equal(t, "unclassified", resource.Classify(cause).Class, resource.Uncertain)
}
